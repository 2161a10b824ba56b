package web

import (
	"cmp"
	"compress/gzip"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// Handler serves the files with gzip for text, and immutable caching for content-hashed names.
func (f Files) Handler() http.Handler {
	assetNames, compressed := f.assetNames(), map[string]encodedBody{}
	for name, content := range f {
		switch {
		case isPythonFile(name):
			assetNames = append(assetNames, name) // it is gzipped already
		case path.Ext(name) == ".bin":
			compressed[name] = stripDecoder(content)
		case name != SingleFile:
			compressed[name] = compressGzip(content)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{name...}", func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(r.PathValue("name"), Page)
		content, ok := f[name]
		if !ok {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"))
		header.Set("Vary", "Accept-Encoding")
		header.Set("Cache-Control", "no-cache")
		if slices.Contains(assetNames, name) {
			header.Set("Cache-Control", "max-age=31536000, immutable")
		}
		if variant, ok := compressed[name]; ok && strings.Contains(r.Header.Get("Accept-Encoding"), variant.encoding) {
			header.Set("Content-Encoding", variant.encoding)
			if variant.encoding == "br" {
				header.Set("Content-Type", "application/wasm")
			}
			_, _ = io.WriteString(w, variant.body) // the client may disconnect at any time
			return
		}
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(content))
	})
	return mux
}

type encodedBody struct{ encoding, body string }

func compressGzip(content string) encodedBody {
	var body strings.Builder
	writer := gzip.NewWriter(&body)
	_, _ = io.WriteString(writer, content) // a strings.Builder cannot fail
	_ = writer.Close()
	return encodedBody{"gzip", body.String()}
}

// stripDecoder returns the Brotli stream that follows the gzipped decoder in the engine's file. A browser's own decoder is quicker.
func stripDecoder(engine string) encodedBody {
	reader := strings.NewReader(engine)
	if decoder, err := gzip.NewReader(reader); err == nil {
		decoder.Multistream(false)
		_, _ = io.Copy(io.Discard, decoder) // the file is embedded, so it is valid
	}
	return encodedBody{"br", engine[len(engine)-reader.Len():]}
}
