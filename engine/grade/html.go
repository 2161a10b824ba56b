package grade

import (
	"fmt"
	"html"
	"strings"

	"txlab/engine/message"
)

// A document starts with documentStart, its language and generatorTags.
const (
	documentStart = `<!doctype html><html lang="`
	generatorTags = `"><meta charset="utf-8"><meta name="generator" content="txlab grade">`
)

const documentStyle = `:root{color-scheme:light dark}body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse;width:100%}th,td{text-align:left;vertical-align:top;padding:.3rem .6rem;border-bottom:1px solid #8884}
td,li,p,pre{overflow-wrap:anywhere}td:first-child{white-space:nowrap}pre{white-space:pre-wrap}meter{width:20rem;max-width:40vw}
h3{margin-bottom:0}summary{cursor:pointer}`

// markup is HTML. A string becomes markup only through escaping.
type markup string

// element escapes each child that is not markup. The tag may have attributes, which must be constant or escaped.
func element(tag string, children ...any) markup {
	var content strings.Builder
	for _, child := range children {
		switch child := child.(type) {
		case markup:
			content.WriteString(string(child))
		case []markup:
			for _, item := range child {
				content.WriteString(string(item))
			}
		default:
			content.WriteString(html.EscapeString(fmt.Sprint(child)))
		}
	}
	name, _, _ := strings.Cut(tag, " ")
	return markup("<" + tag + ">" + content.String() + "</" + name + ">")
}

func renderLink(url, text string) markup { return element(`a href="`+html.EscapeString(url)+`"`, text) }

func renderList(items []string) markup {
	if len(items) == 0 {
		return ""
	}
	return element("ul", wrapEach("li", items...))
}

func wrapEach[T any](tag string, items ...T) (elements []markup) {
	for _, item := range items {
		elements = append(elements, element(tag, item))
	}
	return elements
}

func renderRow(cells ...any) markup { return element("tr", wrapEach("td", cells...)) + "\n" }

func renderTable(headings []string, rows []markup) markup {
	return element("table", element("thead", element("tr", wrapEach("th", headings...))), element("tbody", rows))
}

// renderDocument returns a page that needs no other file, and can run no script.
func renderDocument(title string, body []markup) string {
	return documentStart + message.GetLanguage() + generatorTags + `<meta name="viewport" content="width=device-width">` +
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">` +
		string(element("title", title)+element("style", markup(documentStyle))+element("body", element("h1", title), body)) + "</html>\n"
}

// IsReport reports whether a file's content was written by the grader, so that it may be replaced.
func IsReport(content []byte) bool {
	rest, hasStart := strings.CutPrefix(string(content), documentStart)
	return hasStart && strings.HasPrefix(rest[max(0, strings.IndexByte(rest, '"')):], generatorTags)
}
