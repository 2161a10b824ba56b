package playground

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"txlab/engine/grade"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
)

// maxUploadBytes bounds the files of one class together, since they are held in memory.
const maxUploadBytes = 512 << 20

// class is the files that a teacher has dropped on the page, and their grading.
type class struct {
	uploads       []uploadedFile
	uploadedBytes int
	progress      protocol.ClassProgress
	job           slicedJob[grade.Gradebook]
}

type uploadedFile struct {
	name     string
	isKey    bool
	modified time.Time
	content  []byte
}

// UploadFile implements protocol.Calls.
func (p *Playground) UploadFile(request protocol.UploadRequest) (_ protocol.None, err error) {
	c := &p.class
	if request.Offset == 0 {
		maxBytes := maxUploadBytes
		if p.MemoryCap > 0 {
			maxBytes = int(p.MemoryCap / 4)
		}
		if request.Size < 0 || request.Size > maxBytes-c.uploadedBytes {
			return protocol.None{}, message.New("grade.uploadTooLarge", "megabytes", maxBytes>>20)
		}
		c.uploadedBytes += request.Size
		c.uploads = append(c.uploads, uploadedFile{request.Name, request.IsKey, time.UnixMilli(int64(request.ModifiedMs)), make([]byte, 0, request.Size)})
	}
	if len(c.uploads) == 0 || len(c.uploads[len(c.uploads)-1].content) != request.Offset {
		return protocol.None{}, message.New("grade.filesLost")
	}
	file := &c.uploads[len(c.uploads)-1]
	file.content, err = base64.StdEncoding.AppendDecode(file.content, []byte(request.Base64))
	return protocol.None{}, err
}

// DiscardClass implements protocol.Calls.
func (p *Playground) DiscardClass(protocol.None) (protocol.None, error) {
	p.class.job.discard()
	p.class = class{}
	return protocol.None{}, nil
}

// GradeClass implements protocol.Calls.
func (p *Playground) GradeClass(protocol.None) (protocol.ClassProgress, error) {
	c := &p.class
	c.job.advance(p, [2]string{}, p.gradeUploads)
	progress := c.progress
	progress.Done = c.job.isDone
	for _, r := range c.job.result.Results {
		progress.HasMoodleIDs = progress.HasMoodleIDs || r.Student.System == grade.Moodle
		progress.Rows = append(progress.Rows, protocol.GradeRow{
			Student: r.Student.DisplayName(), Score: r.FormatScore(), Status: r.Status.String(), NeedsReview: r.NeedsReview(), Reason: formatParagraph(r.SummarizeForTeacher()),
		})
	}
	return progress, c.job.err
}

func (p *Playground) gradeUploads(ctx context.Context, yield func()) (grade.Gradebook, error) {
	keys, students, err := p.readUploads()
	if err != nil {
		return grade.Gradebook{}, err
	}
	var warnings []grade.Warning
	grader, err := grade.New(keys, grade.Options{Yield: yield})
	if err == nil {
		warnings, err = grader.ValidateKeys(ctx)
	}
	if keyError, ok := errors.AsType[grade.KeyError](err); ok {
		err = newFileError(keyError.KeyName, keyError.Cause)
	}
	if err != nil {
		return grade.Gradebook{}, err
	}
	gradebook := grade.Gradebook{Exercises: grader.Exercises, Warnings: warnings, GradedAt: p.now()}
	p.class.progress = protocol.ClassProgress{StudentCount: len(students), Warnings: convertWarnings(warnings)}
	for i := 0; i < len(students) && ctx.Err() == nil; i++ {
		gradebook.Results = append(gradebook.Results, grader.Grade(ctx, students[i]))
		p.class.progress.GradedCount++
		yield()
	}
	return gradebook, nil
}

func newFileError(name string, cause error) error {
	return message.New("grade.errorInFile", "file", formatLine(name), "cause", cause)
}

func (p *Playground) readUploads() (keys []grade.Key, students []grade.Student, err error) {
	submissions := slices.DeleteFunc(slices.Clone(p.class.uploads), func(u uploadedFile) bool { return u.isKey })
	var files []grade.File
	for _, upload := range p.class.uploads {
		file := grade.NewFile(upload.name, upload.content)
		file.Modified = upload.modified
		entries := []grade.File{file}
		switch {
		case upload.isKey:
			var key grade.Key
			key, err = p.parseKey(strings.TrimSuffix(upload.name, path.Ext(upload.name)), string(upload.content))
			key.IsUnordered = true
			keys, entries = append(keys, key), nil
		case file.IsClassArchive(len(submissions)):
			entries, err = grade.ListArchive(upload.name, bytes.NewReader(upload.content), int64(len(upload.content)))
		}
		if files = append(files, entries...); err != nil {
			return nil, nil, newFileError(upload.name, err)
		}
	}
	if keys == nil || files == nil {
		return nil, nil, message.New("grade.filesLost")
	}
	students, err = grade.GroupByStudent(files)
	return keys, students, err
}

// ExportGrades implements protocol.Calls.
func (p *Playground) ExportGrades(request protocol.ExportGradesRequest) (protocol.Base64, error) {
	gradebook := p.class.job.result
	gradebook.Assignment, gradebook.OutOf, gradebook.PageURL = request.Assignment, request.OutOf, request.PageURL
	format := map[protocol.GradesFormat]func() string{
		protocol.CSVFormat: gradebook.FormatCSV, protocol.CanvasFormat: gradebook.FormatCanvas, protocol.MoodleFormat: gradebook.FormatMoodle,
		protocol.ReportFormat: gradebook.RenderReport, protocol.FeedbackFormat: gradebook.PackFeedbackFiles,
	}[request.Format]
	if format == nil || gradebook.Results == nil {
		return protocol.Base64{}, message.New("grade.filesLost")
	}
	return protocol.Base64{Base64: base64.StdEncoding.EncodeToString([]byte(format()))}, nil
}
