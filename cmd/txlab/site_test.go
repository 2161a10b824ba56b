//go:build !js

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/web"
)

func TestSiteLeavesSolutionsOutUnlessAsked(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "labs/queue.md", correctCustomer+"\n~~~Lua Solution customer\r\nreturn 'secret'\r\n~~~\r\n")
	command := newRootCommand()
	command.SetContext(t.Context())
	site, err := buildSite(command, []string{"payroll", "labs"}, false)
	require.NoError(t, err)
	assert.Equal(t, "Payroll: money from nowhere", site.Labs[0].Title)
	assert.Equal(t, web.Lab{Name: "queue", Title: "queue", Source: correctCustomer}, site.Labs[1])

	site, err = buildSite(command, []string{"labs"}, true)
	require.NoError(t, err)
	assert.Contains(t, site.Labs[0].Source, "secret")

	site, err = buildSite(command, nil, false)
	require.NoError(t, err)
	require.Len(t, site.Labs, len(web.Course(false).Labs))
	for _, l := range site.Labs {
		assert.NotContains(t, l.Source, " solution ", l.Name)
	}
}

func TestSiteRejectsALabWhoseSetupOrScheduleFails(t *testing.T) {
	t.Chdir(t.TempDir())
	for source, expected := range map[string]string{
		"```lua soluton a\n```":                           `did you mean "solution"?`,
		"```redis setup\nSET a\n```":                      "line 2: setup failed",
		correctCustomer + "```text schedule\nnobody\n```": "line 5: this schedule cannot be played",
	} {
		writeFile(t, "lab.md", source)
		out, status := runCommandLine("site", "--out", "public", "lab.md")
		assert.Equal(t, exitBadInput, status)
		assert.Contains(t, out, expected)
		assert.NoDirExists(t, "public")
	}
}

func createReleaseFiles(version string) web.Files {
	return web.Files{web.Page: "page " + version, web.SingleFile: version, "sw.js": version, "app-" + version + ".js": version}
}

func listPublishedFiles(t *testing.T) string {
	entries, err := os.ReadDir("public")
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestPublishReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "public/CNAME", "mine")
	require.NoError(t, publishSite("public", createReleaseFiles("1")))
	require.NoError(t, publishSite("public", createReleaseFiles("2")))
	assert.Equal(t, ".txlab-site CNAME app-2.js index.html sw.js txlab.html", listPublishedFiles(t))

	writeFile(t, "public/app-2.js", "edited")
	require.NoError(t, publishSite("public", createReleaseFiles("3")))
	assert.Equal(t, ".txlab-site CNAME app-2.js app-3.js index.html sw.js txlab.html", listPublishedFiles(t))

	writeFile(t, "public/index.html", "edited")
	require.ErrorContains(t, publishSite("public", createReleaseFiles("4")), "index.html was not written by txlab, or has been changed since")
	assert.Equal(t, ".txlab-site CNAME app-2.js app-3.js index.html sw.js txlab.html", listPublishedFiles(t))
	assert.Equal(t, "edited", readFile(t, "public/index.html"))
}

func TestPublishNeverWritesOutsideItsDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "outside", "mine")
	writeFile(t, "public/"+manifestName, formatManifestLine("../outside", []byte("mine")))
	require.NoError(t, publishSite("public", createReleaseFiles("1")))
	for _, name := range []string{web.Page, manifestName} {
		require.NoError(t, os.Remove("public/"+name))
		require.NoError(t, os.Symlink("../outside", "public/"+name))
		require.ErrorContains(t, publishSite("public", createReleaseFiles("2")), name+" was not written by txlab")
	}
	assert.Equal(t, "mine", readFile(t, "outside"))
}
