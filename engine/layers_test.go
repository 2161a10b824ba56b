//go:build !js

package engine_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each layer imports only those before it. A package belongs to the layer whose directory holds it.
var layers = []string{
	"engine/message", "engine/choice",
	"engine/resp", "engine/keyspace", "engine/lua", "engine/redislua", "engine/server", "engine/transcript", "engine/lab",
	"engine/meter", "engine/chunked", "engine/client", "engine/session", "engine/python", "engine/sim", "engine/property", "engine/history", "engine/explain",
	"engine/explore", "engine/grade", "engine/playground", "web/lessons", "wasm", "web", "cmd",
}

// soleImporters keep a library behind one layer.
var soleImporters = map[string]string{
	"github.com/google/btree":    "engine/keyspace",
	"github.com/yuin/gopher-lua": "engine/lua",
	"github.com/yuin/goldmark":   "engine/lab",
}

func isInDirectory(path, directory string) bool { return strings.HasPrefix(path+"/", directory+"/") }

func findLayer(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return isInDirectory(path, "txlab/"+layer) })
}

func TestPackagesImportOnlyEarlierLayers(t *testing.T) {
	for _, target := range [][]string{nil, {"GOOS=js", "GOARCH=wasm"}} {
		list := exec.Command("go", "list", "-e", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "txlab/...")
		list.Env = append(list.Environ(), target...)
		listing, err := list.Output()
		require.NoError(t, err)
		require.Contains(t, string(listing), "txlab/engine/sim")
		for line := range strings.Lines(string(listing)) {
			paths := strings.Fields(line)
			require.GreaterOrEqual(t, findLayer(paths[0]), 0, "%s is in no layer", paths[0])
			for _, imported := range paths[1:] {
				assert.LessOrEqual(t, findLayer(imported), findLayer(paths[0]), "%s imports %s", paths[0], imported)
				for library, layer := range soleImporters {
					assert.False(t, isInDirectory(imported, library) && !isInDirectory(paths[0], "txlab/"+layer), "%s imports %s", paths[0], imported)
				}
			}
		}
	}
}
