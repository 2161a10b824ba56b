package grade

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"txlab/engine/message"
)

// archiveLimits are checked against the zip's directory, before anything is unpacked. archive/zip fails an entry that is
// larger than the directory says.
type archiveLimits struct {
	maxEntries       int
	maxUnpackedBytes uint64
}

var (
	classLimits   = archiveLimits{maxEntries: 20_000, maxUnpackedBytes: 1 << 30}
	studentLimits = archiveLimits{maxEntries: 1000, maxUnpackedBytes: maxStudentArchiveBytes}
)

// maxStudentArchiveBytes bounds a student's own zip file, which is held in memory.
const maxStudentArchiveBytes = 32 << 20

// IsArchive reports whether a path names a zip file.
func IsArchive(filePath string) bool { return strings.EqualFold(path.Ext(filePath), ".zip") }

// IsClassArchive reports whether a file, one of fileCount that were named for grading, is a zip file of a class. Among
// several, one that a course system has named is one student's.
func (f File) IsClassArchive(fileCount int) bool {
	return IsArchive(f.Path) && (fileCount == 1 || !f.HasStudentName())
}

// PackFeedbackFiles returns a zip file with those of RenderFeedbackFiles.
func (g Gradebook) PackFeedbackFiles() string {
	var packed strings.Builder
	writer, files := zip.NewWriter(&packed), g.RenderFeedbackFiles()
	for _, name := range slices.Sorted(maps.Keys(files)) { // the names are short, and a builder takes all
		entry, _ := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: g.GradedAt})
		_, _ = io.WriteString(entry, files[name])
	}
	_ = writer.Close()
	return packed.String()
}

// ListArchive returns the files in the zip file of a class. They are unpacked in memory, each when it is read.
func ListArchive(archivePath string, content io.ReaderAt, size int64) ([]File, error) {
	return listArchive(archivePath, content, size, classLimits)
}

func listArchive(archivePath string, content io.ReaderAt, size int64, limits archiveLimits) (files []File, _ error) {
	archive, err := zip.NewReader(content, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // an entry's name is only ever shown
		return nil, message.New("grade.archiveDamaged", "cause", err)
	}
	if len(archive.File) > limits.maxEntries {
		return nil, message.New("grade.archiveHasTooManyEntries", "total", len(archive.File), "limit", limits.maxEntries)
	}
	remainingBytes := limits.maxUnpackedBytes
	for _, entry := range archive.File {
		if entry.UncompressedSize64 > remainingBytes {
			return nil, message.New("grade.archiveTooLarge", "megabytes", limits.maxUnpackedBytes>>20)
		}
		remainingBytes -= entry.UncompressedSize64
		name := strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(entry.Name, `\`, "/")), "/")
		if entry.FileInfo().IsDir() || slices.ContainsFunc(strings.Split(name, "/"), IsHiddenName) {
			continue
		}
		file := File{Path: archivePath + "/" + name, Modified: entry.Modified, Open: entry.Open}
		if isEncrypted := entry.Flags&1 != 0; isEncrypted {
			file = NewUnreadableFile(file.Path, message.New("grade.entryEncrypted"))
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, message.New("grade.archiveEmpty")
	}
	return files, nil
}

// expandArchives replaces each zip file of one student with its files. A zip file inside one of those stays closed.
func expandArchives(files []File) (expanded []File) {
	for _, file := range files {
		if !IsArchive(file.Path) {
			expanded = append(expanded, file)
			continue
		}
		entries, err := listStudentArchive(file)
		if err != nil {
			entries = []File{NewUnreadableFile(file.Path, err)}
		}
		slices.SortStableFunc(entries, compareUploadTimes)
		expanded = append(expanded, entries...)
	}
	return expanded
}

func listStudentArchive(file File) ([]File, error) {
	content, err := file.read(maxStudentArchiveBytes + 1)
	if err != nil {
		return nil, err
	}
	if len(content) > maxStudentArchiveBytes {
		return nil, message.New("grade.archiveTooLarge", "megabytes", maxStudentArchiveBytes>>20)
	}
	return listArchive(file.Path, bytes.NewReader(content), int64(len(content)), studentLimits)
}
