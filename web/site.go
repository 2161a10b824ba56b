// Package web holds the built page, and makes a static site of it and a list of labs.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
)

//go:embed all:built
var builtAssets embed.FS

// The files of a site that are not named by their content.
const (
	Page              = "index.html"
	SingleFile        = "txlab.html" // the whole site in one file
	serviceWorkerFile = "sw.js"
	noticesFile       = "THIRD-PARTY-NOTICES.txt"
	nodeScriptFile    = "node.cjs" // runs the Python interpreter for the command line, and is part of no site
)

// bootPrefix starts the name of the script that loads the engine, which runs before all else.
const bootPrefix = "boot-"

// pythonPrefix starts the name of the Python interpreter's file.
const pythonPrefix = "python."

// ErrNotBuilt is the error of a binary that was compiled before the page was.
var ErrNotBuilt = message.New("site.notBuilt")

// Site is the page and the labs that it offers.
type Site struct {
	Title  string `json:"title"`
	Course bool   `json:"course"` // the labs are the built-in lessons
	Labs   []Lab  `json:"labs"`
	// HasPython includes the Python interpreter, as any lab with Python does. The course's single file never has it.
	HasPython bool `json:"-"`
}

// Lab is one entry of a site's menu. The address index.html#lesson=NAME opens it.
type Lab struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Number string `json:"number,omitempty"` // of a lesson, such as "5a": its topic and its part
	Track  string `json:"track,omitempty"`  // of a lesson: the catalog id of its track's title
	Source string `json:"source"`
	// ExerciseHash changes when a solved lab must be checked again. Files sets it.
	ExerciseHash string `json:"exerciseHash"`
}

// Files are a site's contents by name, all in one directory.
type Files map[string]string

// Files makes the site.
func (s Site) Files() (Files, error) {
	assetFS, err := fs.Sub(builtAssets, "built")
	if err != nil {
		return nil, err
	}
	return s.assemble(assetFS)
}

// ReadPython returns the Python interpreter, and the script that runs it under Node.
func ReadPython() (script string, interpreter []byte, _ error) {
	names, _ := fs.Glob(builtAssets, "built/"+pythonPrefix+"*")
	code, err := builtAssets.ReadFile("built/" + nodeScriptFile)
	if err != nil || len(names) == 0 {
		return "", nil, ErrNotBuilt
	}
	interpreter, err = builtAssets.ReadFile(names[0])
	return string(code), interpreter, err
}

// Write puts the site into an existing directory. The page goes last, so that it never names a file that is not there yet.
func (f Files) Write(dir string) error {
	finalNames := slices.DeleteFunc([]string{serviceWorkerFile, Page}, func(name string) bool { return f[name] == "" })
	initialNames := slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return slices.Contains(finalNames, name) })
	for _, name := range append(initialNames, finalNames...) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(f[name]), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// assetNames are the files that every visit loads.
func (f Files) assetNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool {
		return name == Page || name == SingleFile || name == serviceWorkerFile || name == noticesFile || isPythonFile(name)
	})
}

func isPythonFile(name string) bool { return strings.HasPrefix(name, pythonPrefix) }

func (s Site) assemble(assetFS fs.FS) (Files, error) {
	names, _ := fs.Glob(assetFS, "[^.]*")
	if !slices.Contains(names, Page) {
		return nil, ErrNotBuilt
	}
	s.Labs = append([]Lab{}, s.Labs...)
	for i, entry := range s.Labs {
		parsed, _ := lab.Parse([]byte(entry.Source)) // the page shows its errors
		s.Labs[i].ExerciseHash = parsed.ComputeExerciseHash()
		s.HasPython = s.HasPython || parsed.UsesLanguage(lab.Python)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == nodeScriptFile || isPythonFile(name) && !s.HasPython })
	pythonNames := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isPythonFile(name) })
	files, releaseHash := Files{}, sha256.New()
	for _, name := range names {
		content, err := fs.ReadFile(assetFS, name)
		if err != nil {
			return nil, err
		}
		files[name] = string(content)
		releaseHash.Write(content)
	}
	releaseHash.Write([]byte(toJSON(s)))
	version := fmt.Sprintf("%x", releaseHash.Sum(nil)[:8])

	dataElements := `<script type="application/json" id="txlab-site">` + toJSON(struct {
		Site
		Version string `json:"version"`
	}{s, version}) + "</script>"
	var pythonMarker, embeddedPython string
	for _, name := range pythonNames {
		if pythonMarker = `<template id="txlab-python"></template>`; !s.Course {
			embeddedPython = renderBase64Element("txlab-python", files[name])
		}
	}
	files[SingleFile], files[Page] = files.renderSingleFile(dataElements+embeddedPython), files.renderPage(dataElements+pythonMarker)
	files[serviceWorkerFile] = fmt.Sprintf("const RELEASE = %s;\n%s",
		toJSON(map[string]any{"version": version, "files": slices.DeleteFunc(files.assetNames(), isLanguagePack),
			"optionalFiles": append(slices.DeleteFunc(files.assetNames(), func(name string) bool { return !isLanguagePack(name) }), pythonNames...)}), files[serviceWorkerFile])
	return files, nil
}

// toJSON is safe inside a script element, since encoding/json escapes "<".
func toJSON(value any) string {
	text, _ := json.Marshal(value) // marshalling strings cannot fail
	return string(text)
}

// renderPage preloads its assets, because a policy in a meta element disables the browser's preload scanner.
func (f Files) renderPage(dataElements string) string {
	var preloads, bootScript, styles string
	for _, name := range f.assetNames() {
		switch script := `<script src="` + name + `"></script>`; {
		case strings.HasPrefix(name, bootPrefix):
			bootScript = script
		case path.Ext(name) == ".css":
			preloads += `<link rel="preload" as="style" href="` + name + `">`
			styles += `<link rel="stylesheet" href="` + name + `">`
		case path.Ext(name) == ".js":
			preloads += `<link rel="preload" as="script" href="` + name + `">`
			dataElements += script
		}
	}
	return fillTemplate(f[Page], buildSecurityPolicy("'self'", "'self'")+preloads+bootScript+styles, dataElements)
}

func (f Files) renderSingleFile(dataElements string) string {
	var styles, script string
	for _, name := range f.assetNames() {
		switch path.Ext(name) {
		case ".css":
			styles += "<style>" + f[name] + "</style>"
		case ".js":
			// esbuild has escaped "</script". After "<!--", though, a "<script" would hide the closing tag.
			code := strings.ReplaceAll(f[name], "<!--", `\x3C!--`)
			if strings.HasPrefix(name, bootPrefix) {
				script = code + script
			} else {
				script += code
			}
		case ".json":
			dataElements += `<script type="application/json" id="` + name + `">` + strings.ReplaceAll(f[name], "<", `\u003c`) + "</script>"
		case ".bin":
			dataElements += renderBase64Element("txlab-engine", f[name])
		}
	}
	licences := `<template id="txlab-notices">` + html.EscapeString(f[noticesFile]) + "</template>"
	hash := sha256.Sum256([]byte(script))
	head := buildSecurityPolicy("'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'", "data:") + styles
	return fillTemplate(f[Page], head, dataElements+"<script>"+script+"</script>"+licences)
}

func renderBase64Element(id, content string) string {
	return `<script type="text/plain" id="` + id + `">` + base64.StdEncoding.EncodeToString([]byte(content)) + "</script>"
}

// buildSecurityPolicy lets the page run its own script and reach its own files, and nothing else. CodeMirror makes style elements.
func buildSecurityPolicy(script, files string) string {
	workers := "blob:"
	if files == "'self'" {
		workers += " 'self'"
	}
	return fmt.Sprintf(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src %s 'wasm-unsafe-eval'; `+
		`worker-src %s; connect-src %s; style-src %[3]s 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'">`,
		script, workers, files)
}

func fillTemplate(template, head, scripts string) string {
	return strings.NewReplacer("<!--txlab:head-->", head, "<!--txlab:scripts-->", scripts).Replace(template)
}
