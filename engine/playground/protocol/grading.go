package protocol

// WorkGrade is the grader's verdict on the open lab.
type WorkGrade struct {
	Done   bool   `json:"done"`
	Passed bool   `json:"passed"`
	Reason string `json:"reason"` // the first one for which it did not pass
}

// WeakChecks are the warnings about the open lab as an exercise.
type WeakChecks struct {
	Done     bool         `json:"done"`
	Warnings []KeyWarning `json:"warnings"`
}

// KeyWarning says why marks under a key may not mean what they seem to.
type KeyWarning struct {
	Key     string `json:"key"`
	Message string `json:"message"`
	Program string `json:"program"` // the Markdown of trivial programs that pass, or ""
}

// UploadRequest is one part of a file.
type UploadRequest struct {
	Name       string  `json:"name"`
	IsKey      bool    `json:"isKey"`
	ModifiedMs float64 `json:"modifiedMs"`
	Size       int     `json:"size"` // of the whole file
	Offset     int     `json:"offset"`
	Base64     string  `json:"base64"`
}

// ClassProgress has rows only once it is done.
type ClassProgress struct {
	Done         bool         `json:"done"`
	GradedCount  int          `json:"gradedCount"`
	StudentCount int          `json:"studentCount"` // 0 while the keys are checked
	Warnings     []KeyWarning `json:"warnings"`
	Rows         []GradeRow   `json:"rows"`
	HasMoodleIDs bool         `json:"hasMoodleIds"`
}

// GradeRow is one student's mark.
type GradeRow struct {
	Student     string `json:"student"`
	Score       string `json:"score"`
	Status      string `json:"status"`
	NeedsReview bool   `json:"needsReview"`
	Reason      string `json:"reason"`
}

// GradesFormat is a file that ExportGrades writes.
type GradesFormat string

// The formats. FeedbackFormat is a zip file with a page for each student.
const (
	CSVFormat      GradesFormat = "csv"
	CanvasFormat   GradesFormat = "canvas"
	MoodleFormat   GradesFormat = "moodle"
	FeedbackFormat GradesFormat = "feedback"
	ReportFormat   GradesFormat = "report"
)

// ExportGradesRequest has the options of txlab grade.
type ExportGradesRequest struct {
	Format     GradesFormat `json:"format"`
	Assignment string       `json:"assignment"`
	OutOf      float64      `json:"outOf"`
	PageURL    string       `json:"pageUrl"`
}

// Base64 is a file's content.
type Base64 struct {
	Base64 string `json:"base64"`
}
