package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"txlab/engine/message"
	"txlab/web"
)

// manifestName is the file in a site's directory that lists what txlab wrote there, as sha256sum would.
const manifestName = ".txlab-site"

// publishSite puts a site's files into a directory, and removes those of an earlier site. It touches a file only if the
// manifest shows that txlab wrote it and it is unchanged.
func publishSite(dir string, files web.Files) error {
	manifestPath := filepath.Join(dir, manifestName)
	if info, err := os.Lstat(manifestPath); err == nil && !info.Mode().IsRegular() {
		return newForeignFileError(manifestPath)
	}
	oldManifest, err := os.ReadFile(manifestPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var manifest string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		manifest += formatManifestLine(name, []byte(files[name]))
	}
	stalePaths, err := findStaleFiles(dir, files, string(oldManifest)+manifest)
	if err != nil {
		return err
	}
	// Until the last line the manifest covers both sites, so that an interrupted run can be repeated.
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(manifestPath, append(oldManifest, manifest...), 0o644); err != nil {
		return err
	}
	if err := files.Write(dir); err != nil {
		return err
	}
	for _, path := range stalePaths {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.WriteFile(manifestPath, []byte(manifest), 0o644)
}

func newForeignFileError(path string) error {
	return message.New("site.foreignFile", "path", path)
}

func formatManifestLine(name string, content []byte) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name)
}

// findStaleFiles lists txlab's own files that the new site does not have. It fails if the site would overwrite any other file.
func findStaleFiles(dir string, files web.Files, manifest string) (stalePaths []string, err error) {
	names := slices.Collect(maps.Keys(files))
	for line := range strings.Lines(manifest) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && name == filepath.Base(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		isGenerated := false
		if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			isGenerated = err == nil && strings.Contains(manifest, formatManifestLine(name, content))
		}
		if _, needed := files[name]; needed && !isGenerated {
			return nil, newForeignFileError(path)
		} else if !needed && isGenerated {
			stalePaths = append(stalePaths, path)
		}
	}
	return stalePaths, nil
}
