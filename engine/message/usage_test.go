//go:build !js

package message

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

// listParameters maps each id in the catalog to the parameters that it needs.
func listParameters(t *testing.T) map[string][]string {
	files, err := catalogFiles.ReadDir("catalog/en")
	require.NoError(t, err)
	parameters := map[string][]string{}
	for _, file := range files {
		area := strings.TrimSuffix(file.Name(), ".json")
		for name, entry := range loadArea(area) {
			var names []string
			if forms, isPlural := entry.(map[string]any); isPlural {
				assert.ElementsMatch(t, []string{"one", "other"}, slices.Collect(maps.Keys(forms)), name)
				names = append(names, "count")
			}
			for _, match := range placeholder.FindAllStringSubmatch(fmt.Sprint(entry), -1) {
				names = append(names, match[1])
			}
			parameters[area+"."+name] = names
		}
	}
	return parameters
}

func unquote(node ast.Node) string {
	if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return ""
}

// Every string in the source that has the form of an id must be in the catalog, and every id must be in the source.
func TestCatalogMatchesSource(t *testing.T) {
	parameters := listParameters(t)
	unused, areaNames := maps.Clone(parameters), map[string]bool{}
	for id := range parameters {
		areaNames[strings.Split(id, ".")[0]] = true
	}
	idForm := regexp.MustCompile(`^(\w+)\.[a-z]+[A-Z]\w*$`)
	inspect := func(path string, node ast.Node) {
		text := unquote(node)
		delete(unused, text)
		if match := idForm.FindStringSubmatch(text); match != nil && areaNames[match[1]] {
			_, found := parameters[text]
			assert.True(t, found, "%s: %s is not in the catalog", path, text)
		}
		call, isCall := node.(*ast.CallExpr)
		if !isCall || len(call.Args) == 0 || unquote(call.Args[0]) == "" {
			return
		}
		if selector, ok := call.Fun.(*ast.SelectorExpr); !ok || fmt.Sprint(selector.X) != "message" {
			return
		}
		id := unquote(call.Args[0])
		expected, found := parameters[id]
		assert.True(t, found, "%s: %s is not in the catalog", path, id)
		var given []string
		for i := 1; i < len(call.Args); i += 2 {
			given = append(given, unquote(call.Args[i]))
		}
		if !call.Ellipsis.IsValid() {
			assert.Subset(t, given, expected, "%s: the arguments of %s", path, id)
		}
	}
	require.NoError(t, filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "node_modules" || entry.Name() == ".tools") && entry.IsDir() {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			inspect(path, node)
		}
		return err
	}))
	assert.Empty(t, slices.Sorted(maps.Keys(unused)), "unused ids")
}
