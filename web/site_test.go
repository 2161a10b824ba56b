package web

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assembleSite(t *testing.T, site Site) Files {
	files, err := site.assemble(fstest.MapFS{
		".gitkeep":     {},
		"index.html":   {Data: []byte("<head><!--txlab:head--></head><body><!--txlab:scripts--></body>")},
		"app-1.js":     {Data: []byte(`run("<!--<script>")`)},
		"app-2.css":    {Data: []byte("body{}")},
		noticesFile:    {Data: []byte("Copyright <a@b>")},
		"boot-4.js":    {Data: []byte("boot();")},
		"engine-3.bin": {Data: []byte(compressGzip("decoder").body + "engine")},
		"sw.js":        {Data: []byte("keep()")},
	})
	require.NoError(t, err)
	return files
}

func TestABinaryWithoutThePageSaysHowToBuildIt(t *testing.T) {
	_, err := Site{}.assemble(fstest.MapFS{".gitkeep": {}})
	assert.Equal(t, ErrNotBuilt, err)
}

func TestALabCannotLeaveItsScriptElement(t *testing.T) {
	files := assembleSite(t, Site{Labs: []Lab{{Source: "</script><img src=x><!--txlab:head-->"}}})
	for _, name := range []string{Page, SingleFile} {
		assert.NotContains(t, files[name], "<img")
		assert.Equal(t, 1, strings.Count(files[name], "Content-Security-Policy"))
	}
}

func TestTheSingleFileAllowsItsOwnScriptAndNamesNoOtherFile(t *testing.T) {
	singleFile := assembleSite(t, Site{})[SingleFile]
	const script = `boot();run("\x3C!--<script>")`
	hash := sha256.Sum256([]byte(script))
	assert.Contains(t, singleFile, "<script>"+script+"</script>")
	assert.Contains(t, singleFile, "script-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"' ")
	assert.NotContains(t, singleFile, "'self'")
	assert.NotContains(t, singleFile, "app-")
	assert.Contains(t, singleFile, "Copyright &lt;a@b&gt;")
}

func TestAChangedLabMakesANewRelease(t *testing.T) {
	first, second := assembleSite(t, Site{Labs: []Lab{{Source: "a"}}}), assembleSite(t, Site{Labs: []Lab{{Source: "b"}}})
	assert.NotEqual(t, first[serviceWorkerFile], second[serviceWorkerFile])
	assert.Contains(t, first[serviceWorkerFile], `"files":["app-1.js","app-2.css","boot-4.js","engine-3.bin"]`)
	assert.Equal(t, first, assembleSite(t, Site{Labs: []Lab{{Source: "a"}}}))
}

func TestTheHandlerServesTheSiteAndNothingElse(t *testing.T) {
	files := assembleSite(t, Site{})
	sendRequest := func(method, path, encodings string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
		r.Header.Set("Accept-Encoding", encodings)
		files.Handler().ServeHTTP(w, r)
		return w
	}
	page := sendRequest("GET", "/", "")
	assert.Equal(t, files[Page], page.Body.String())
	assert.Equal(t, "no-cache", page.Header().Get("Cache-Control"))

	script := sendRequest("GET", "/app-1.js", "br, gzip")
	assert.Contains(t, script.Header().Get("Cache-Control"), "immutable")
	gzipReader, err := gzip.NewReader(script.Body)
	require.NoError(t, err)
	text, err := io.ReadAll(gzipReader)
	require.NoError(t, err)
	assert.Equal(t, files["app-1.js"], string(text))

	engine := sendRequest("GET", "/engine-3.bin", "gzip, br")
	assert.Equal(t, []string{"br", "engine"}, []string{engine.Header().Get("Content-Encoding"), engine.Body.String()})
	assert.Equal(t, files["engine-3.bin"], sendRequest("GET", "/engine-3.bin", "gzip").Body.String())

	assert.Equal(t, http.StatusNotFound, sendRequest("GET", "/.gitkeep", "").Code)
	assert.Equal(t, http.StatusMethodNotAllowed, sendRequest("POST", "/", "").Code)
}
