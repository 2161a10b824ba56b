package lessons

import "slices"

// Track is a part of the course. Its value is the id of its title in the catalog.
type Track string

// CorePath is what every student takes first. The other tracks are optional, and need only it.
const CorePath Track = "course.corePath"

var coreLessons = []string{"lost-update", "transfer", "no-rollback", "overdraft", "flash-sale", "optimistic", "pessimistic", "script"}

// optionalTracks share out the other lessons by topic.
var optionalTracks = []struct {
	firstTopic int
	track      Track
}{
	{1, "course.transactionsTrack"}, {8, "course.scriptsTrack"}, {12, "course.locksTrack"}, {14, "course.productionTrack"}, {17, "course.replicasTrack"},
}

func findTrack(name string, topic int) (track Track) {
	if slices.Contains(coreLessons, name) {
		return CorePath
	}
	for _, candidate := range optionalTracks {
		if topic >= candidate.firstTopic {
			track = candidate.track
		}
	}
	return track
}

// ListByTrack lists the core path, and then each optional track.
func ListByTrack() []Lesson {
	var core, optional []Lesson
	for _, lesson := range All() {
		if lesson.Track == CorePath {
			core = append(core, lesson)
		} else {
			optional = append(optional, lesson)
		}
	}
	return append(core, optional...)
}
