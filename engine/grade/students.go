package grade

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"txlab/engine/message"
)

// MaxStudents catches a wrong directory, such as a whole home directory.
const MaxStudents = 5000

// File is read only when its student is graded, so that a class is never in memory all at once.
type File struct {
	// Path has forward slashes. That of an entry of a zip file starts with the zip file's.
	Path     string
	Modified time.Time
	Open     func() (io.ReadCloser, error)
}

// NewFile returns a file with the given content.
func NewFile(path string, content []byte) File {
	return File{Path: path, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
}

// NewUnreadableFile returns a file that fails to open with cause.
func NewUnreadableFile(path string, cause error) File {
	return File{Path: path, Open: func() (io.ReadCloser, error) { return nil, cause }}
}

func (f File) read(maxBytes int64) ([]byte, error) {
	reader, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(io.LimitReader(reader, maxBytes))
	if err != nil {
		return nil, message.New("grade.fileUnreadable", "cause", err)
	}
	return content, nil
}

// IsHiddenName matches what version control, file managers and archivers leave in a directory.
func IsHiddenName(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "Thumbs.db" || name == "desktop.ini"
}

// System is the course system that named a student's files.
type System uint8

// The course systems. With NoSystem, each file is a student of its own.
const (
	NoSystem System = iota
	Canvas
	Moodle
)

// Student is one row of the marks.
type Student struct {
	// Name is the file's path if the student has NoSystem.
	Name   string
	System System
	// ID is Canvas's user id, or Moodle's participant number.
	ID     string
	IsLate bool
	// Files are in the order in which they were uploaded.
	Files []File
	// AllowsOneAnswer makes it an error that two files answer one lab, where their order means nothing.
	AllowsOneAnswer bool
}

var (
	canvasFileName = regexp.MustCompile(`^(.*?)_((?i:LATE)_)?(\d+)_(?:(\d+)_.+|(?:text|link)\.html)$`)
	moodlePath     = regexp.MustCompile(`(?:^|/)([^/]+?)_(\d+)_assignsubmission_[a-z]+(?:[_/]|$)`)
)

// identifyStudent returns the student whom a file's name identifies, and Canvas's id of the file.
func identifyStudent(file File) (student Student, fileID string) {
	if match := moodlePath.FindStringSubmatch(file.Path); match != nil {
		return Student{Name: match[1], System: Moodle, ID: match[2]}, ""
	}
	if match := canvasFileName.FindStringSubmatch(path.Base(file.Path)); match != nil {
		return Student{Name: match[1], System: Canvas, ID: match[3], IsLate: match[2] != ""}, match[4]
	}
	return Student{Name: file.Path}, ""
}

// HasStudentName reports whether Canvas or Moodle has named the file.
func (f File) HasStudentName() bool {
	student, _ := identifyStudent(f)
	return student.System != NoSystem
}

// GroupByStudent returns the students in the order of their first files.
func GroupByStudent(files []File) (students []Student, _ error) {
	type studentKey struct {
		system System
		id     string
	}
	falseIDs, indexes := findFalseCanvasIDs(files), map[studentKey]int{}
	for _, file := range files {
		student, _ := identifyStudent(file)
		if student.System == Canvas && falseIDs[student.ID] {
			student = Student{Name: file.Path}
		}
		key := studentKey{student.System, student.ID}
		index, isKnown := indexes[key]
		if !isKnown || student.System == NoSystem {
			index, indexes[key], students = len(students), len(students), append(students, student)
		}
		students[index].Files, students[index].IsLate = append(students[index].Files, file), students[index].IsLate || student.IsLate
	}
	if len(students) > MaxStudents {
		return nil, message.New("grade.tooManyStudents", "limit", MaxStudents)
	}
	for _, student := range students {
		slices.SortStableFunc(student.Files, compareUploadTimes)
	}
	return students, nil
}

// findFalseCanvasIDs finds the numbers that only look like user ids, as in hw_1_2_ana.md beside hw_1_2_ben.md. In Canvas a
// user has one name, and so does a file.
func findFalseCanvasIDs(files []File) map[string]bool {
	falseIDs, userNames, fileNames := map[string]bool{}, map[string]string{}, map[[2]string]string{}
	for _, file := range files {
		student, fileID := identifyStudent(file)
		if student.System != Canvas {
			continue
		}
		ids, fileName := [2]string{student.ID, fileID}, strings.Replace(path.Base(file.Path), "_LATE_", "_", 1)
		userNames[student.ID], fileNames[ids] = cmp.Or(userNames[student.ID], student.Name), cmp.Or(fileNames[ids], fileName)
		if userNames[student.ID] != student.Name || fileID != "" && fileNames[ids] != fileName {
			falseIDs[student.ID] = true
		}
	}
	return falseIDs
}

// compareUploadTimes goes by Canvas's file ids, which only grow, or else by the times of modification. Where those are
// equal, it puts "lab.md" before "lab (1).md", and "lab9.md" before "lab10.md".
func compareUploadTimes(a, b File) int {
	_, idA := identifyStudent(a)
	_, idB := identifyStudent(b)
	return cmp.Or(len(idA)-len(idB), strings.Compare(idA, idB), a.Modified.Compare(b.Modified), len(a.Path)-len(b.Path), strings.Compare(a.Path, b.Path))
}
