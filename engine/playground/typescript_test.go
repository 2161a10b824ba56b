package playground

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/lab"
	"txlab/engine/playground/protocol"
)

var update = flag.Bool("update", false, "rewrite the generated TypeScript")

const typeScriptPath = "../../web/src/engine/protocol.ts"

func TestTypeScriptTypesAreCurrent(t *testing.T) {
	paths, err := filepath.Glob("protocol/*.go")
	require.NoError(t, err)
	g := generator{values: map[string][]string{}}
	for _, path := range paths {
		g.parseFile(t, path, func(string) bool { return true })
	}
	g.parseFile(t, "../lab/handout.go", func(name string) bool { return name == "Node" })

	if *update {
		require.NoError(t, os.WriteFile(typeScriptPath, []byte(g.generateTypeScript()), 0o644))
	}
	committed, err := os.ReadFile(typeScriptPath)
	require.NoError(t, err)
	require.Equal(t, g.generateTypeScript(), string(committed), "run: go test ./engine/playground -run TestTypeScript -update")
}

// generator turns Go declarations into TypeScript, comments included.
type generator struct {
	types  []*ast.TypeSpec
	values map[string][]string // of each string type
}

func (g *generator) parseFile(t *testing.T, path string, isIncluded func(name string) bool) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	require.NoError(t, err)
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				if spec.Doc = group.Doc; isIncluded(spec.Name.Name) {
					g.types = append(g.types, spec)
				}
			case *ast.ValueSpec:
				if kind, ok := spec.Type.(*ast.Ident); ok && isIncluded(kind.Name) {
					value := formatDocComment("  ", spec.Comment) + "  | " + spec.Values[0].(*ast.BasicLit).Value
					g.values[kind.Name] = append(g.values[kind.Name], value)
				}
			}
		}
	}
}

func (g *generator) generateTypeScript() string {
	var out strings.Builder
	fmt.Fprintf(&out, "// Generated from engine/playground/protocol. Do not edit.\n\nexport const FORMAT = %d;\nexport const MAX_WINDOW = %d;\n", Format, protocol.MaxWindow)
	fmt.Fprintf(&out, "export const MAX_SOURCE_BYTES = %d;\nexport const MAX_TYPED_BYTES = %d;\n", lab.MaxSourceBytes, MaxTypedBytes)
	for _, spec := range g.types {
		name := formatTypeName(spec.Name)
		out.WriteString("\n" + formatDocComment("", spec.Doc))
		switch typeExpr := spec.Type.(type) {
		case *ast.Ident:
			fmt.Fprintf(&out, "export type %s =\n%s;\n", name, strings.Join(g.values[name], "\n"))
		case *ast.InterfaceType:
			fmt.Fprintf(&out, "export interface %s {\n%s}\n", name, formatMembers(typeExpr.Methods, formatMethod))
		case *ast.StructType:
			if len(typeExpr.Fields.List) == 0 {
				fmt.Fprintf(&out, "export type %s = void;\n", name)
			} else {
				fmt.Fprintf(&out, "export interface %s {\n%s}\n", name, formatMembers(typeExpr.Fields, formatProperty))
			}
		}
	}
	return out.String()
}

func formatMembers(list *ast.FieldList, declare func(*ast.Field) string) (text string) {
	for _, field := range list.List {
		text += formatDocComment("  ", field.Doc) + formatDocComment("  ", field.Comment) + "  " + declare(field) + ";\n"
	}
	return text
}

func formatMethod(field *ast.Field) string {
	name, signature := field.Names[0].Name, field.Type.(*ast.FuncType)
	return fmt.Sprintf("%s(request: %s): %s", strings.ToLower(name[:1])+name[1:],
		formatTypeName(signature.Params.List[0].Type), formatTypeName(signature.Results.List[0].Type))
}

func formatProperty(field *ast.Field) string {
	name, option, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
	if option == "omitempty" {
		name += "?"
	}
	return name + ": " + formatTypeName(field.Type)
}

var typeScriptNames = map[string]string{
	"int": "number", "int64": "number", "uint32": "number", "float64": "number", "bool": "boolean",
	// The DOM has types of these names.
	"Node": "HandoutNode", "Text": "TextValue", "Window": "ListWindow",
}

func formatTypeName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return formatTypeName(expr.X)
	case *ast.SelectorExpr:
		return formatTypeName(expr.Sel)
	case *ast.ArrayType:
		return formatTypeName(expr.Elt) + "[]"
	}
	name := expr.(*ast.Ident).Name
	if renamed, ok := typeScriptNames[name]; ok {
		return renamed
	}
	return name
}

func formatDocComment(indent string, comment *ast.CommentGroup) string {
	if comment == nil {
		return ""
	}
	return indent + "/** " + strings.Join(strings.Fields(comment.Text()), " ") + " */\n"
}
