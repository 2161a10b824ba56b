package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"txlab/engine/grade"
	"txlab/engine/message"
)

// maxSubmittedFiles stops the walk of a wrong directory, such as a whole home directory.
const maxSubmittedFiles = 4 * grade.MaxStudents

// submissionFinder lists every file, whatever its type, so that nobody's work is skipped silently. One that cannot be read
// becomes a file that says so, as does a path for which nothing was handed in.
type submissionFinder struct {
	files []grade.File
	// archives stay open until their entries have been graded.
	archives []*os.File
}

func (f *submissionFinder) close() {
	for _, archive := range f.archives {
		_ = archive.Close() // it was only read
	}
}

func newDiskFile(path string) grade.File {
	file := grade.File{Path: filepath.ToSlash(path), Open: func() (io.ReadCloser, error) {
		opened, err := os.Open(path)
		if err != nil {
			return nil, stripPath(err)
		}
		return opened, nil
	}}
	if info, err := os.Stat(path); err == nil {
		file.Modified = info.ModTime()
	}
	return file
}

func (f *submissionFinder) addPaths(paths []string) error {
	if !slices.ContainsFunc(paths, pathExists) {
		return message.New("grade.pathMissing", "path", paths[0])
	}
	for _, path := range paths {
		var err error
		if isDirectory(path) {
			err = f.addDirectory(path)
		} else {
			err = f.addFile(path, newDiskFile(path).IsClassArchive(len(paths)))
		}
		if err != nil {
			return err
		}
		if len(f.files) > maxSubmittedFiles {
			return message.New("grade.tooManyFiles", "limit", maxSubmittedFiles)
		}
	}
	return nil
}

// addFile opens a zip file as a class if isClass is set or a course system has named its entries. Any other is one student's.
func (f *submissionFinder) addFile(path string, isClass bool) error {
	file := newDiskFile(path)
	if !grade.IsArchive(path) || !isClass && file.HasStudentName() {
		f.files = append(f.files, file)
		return nil
	}
	archive, entries, err := openArchive(path)
	switch {
	case err != nil && isClass:
		return prefixWithPath(path, err)
	case err == nil && (isClass || slices.ContainsFunc(entries, grade.File.HasStudentName)):
		f.files, f.archives = append(f.files, entries...), append(f.archives, archive)
		return nil
	case err == nil:
		_ = archive.Close() // it was only read
	}
	f.files = append(f.files, file)
	return nil
}

func openArchive(path string) (archive *os.File, entries []grade.File, err error) {
	info, err := os.Stat(path)
	if err == nil {
		archive, err = os.Open(path)
	}
	if err != nil {
		return nil, nil, stripPath(err)
	}
	if entries, err = grade.ListArchive(filepath.ToSlash(path), archive, info.Size()); err != nil {
		return nil, nil, errors.Join(err, archive.Close())
	}
	return archive, entries, nil
}

// addDirectory stops once there are more than maxSubmittedFiles.
func (f *submissionFinder) addDirectory(directory string) error {
	return fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(directory, name)
		switch {
		case len(f.files) > maxSubmittedFiles:
			return fs.SkipAll
		case err != nil:
			err = stripPath(err)
		case name != "." && grade.IsHiddenName(entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			return f.addFile(path, false)
		case !entry.IsDir():
			err = message.New("grade.notRegularFile")
		case isEmptyDirectory(path):
			err = message.New("grade.directoryEmpty")
		}
		if err != nil {
			f.files = append(f.files, grade.NewUnreadableFile(filepath.ToSlash(path), err))
		}
		return nil
	})
}

func isEmptyDirectory(directory string) bool {
	entries, err := os.ReadDir(directory)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !grade.IsHiddenName(entry.Name()) })
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
