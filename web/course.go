package web

import (
	"txlab/engine/lab"
	"txlab/web/lessons"
)

// Course is the site with the built-in lessons. It never has their variants.
func Course(withSolutions bool) Site {
	site := Site{Title: "txlab", Course: true}
	for _, lesson := range lessons.ListByTrack() {
		l, _ := lab.Parse([]byte(lesson.Source)) // the lessons' tests find any error
		source := l.FormatForStudents(withSolutions)
		site.Labs = append(site.Labs, Lab{Name: lesson.Name, Title: lesson.Title, Number: lesson.Number, Track: string(lesson.Track), Source: source})
	}
	return site
}
