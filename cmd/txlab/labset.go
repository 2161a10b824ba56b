package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"txlab/engine/grade"
	"txlab/engine/lab"
	"txlab/engine/message"
)

// namedLab is one of several labs given on a command line.
type namedLab struct {
	*lab.Lab
	path string
	name string // the file's name with no extension
}

// readNamedLabs reads files, lessons, and the Markdown files in directories. No two may have the same name.
func readNamedLabs(command *cobra.Command, args []string) ([]namedLab, error) {
	var labs []namedLab
	pathsByName := map[string]string{}
	for _, arg := range args {
		paths, err := listLabPaths(arg)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			l, err := readLab(command, path)
			if err != nil {
				return nil, err
			}
			name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			if otherPath, ok := pathsByName[name]; ok {
				return nil, message.New("site.duplicateName", "first", otherPath, "second", path, "name", name)
			}
			pathsByName[name] = path
			labs = append(labs, namedLab{l, path, name})
		}
	}
	return labs, nil
}

// listLabPaths lists a directory's Markdown files by name. Any other path is returned as it is.
func listLabPaths(path string) ([]string, error) {
	if !isDirectory(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".md") && !entry.IsDir() && !grade.IsHiddenName(entry.Name()) {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, message.New("site.emptyDirectory", "path", path)
	}
	return paths, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
