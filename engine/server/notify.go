package server

import (
	"strconv"
	"strings"

	"txlab/engine/keyspace"
)

// The letters of notify-keyspace-events, in the order that CONFIG GET shows them.
const (
	classFlagsInA       = "g$lshzxetda"
	classFlagsHiddenByA = "noc" // Redis keeps these, but does not show them together with A
	classFlagsOutsideA  = "KEmSTIV"
)

var classByFlag = map[rune]keyspace.Class{
	'g': keyspace.ClassGeneric, '$': keyspace.ClassString, 'l': keyspace.ClassList, 's': keyspace.ClassSet,
	'h': keyspace.ClassHash, 'z': keyspace.ClassSortedSet, 'x': keyspace.ClassExpired, 'e': keyspace.ClassEvicted, 't': keyspace.ClassStream,
	'n': keyspace.ClassNew, 'o': keyspace.ClassOverwritten, 'c': keyspace.ClassTypeChanged, 'm': keyspace.ClassKeyMiss,
}

type notifySettings struct {
	classes keyspace.Class
	flags   string
}

// validateEventClasses checks notify-keyspace-events, and stores it with A expanded.
func validateEventClasses(value, _ string) (string, string) {
	const allFlags = classFlagsInA + classFlagsHiddenByA + classFlagsOutsideA
	value = strings.ReplaceAll(value, "A", classFlagsInA)
	if strings.Trim(value, allFlags) != "" {
		return "", "Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'."
	}
	return filterFlags(value, allFlags), ""
}

// filterFlags returns those of the letters that the text has.
func filterFlags(text, letters string) string {
	return strings.Map(func(letter rune) rune {
		if strings.ContainsRune(text, letter) {
			return letter
		}
		return -1
	}, letters)
}

func parseNotifySettings(letters string) notifySettings {
	settings := notifySettings{flags: letters}
	for _, letter := range letters {
		settings.classes |= classByFlag[letter]
	}
	return settings
}

func (n notifySettings) String() string {
	if strings.HasPrefix(n.flags, classFlagsInA) {
		return "A" + filterFlags(n.flags, classFlagsOutsideA)
	}
	return n.flags
}

func (n notifySettings) hasFlag(letter byte) bool { return strings.IndexByte(n.flags, letter) >= 0 }

// notify publishes a keyspace notification on each kind of channel that is turned on.
func (s *Server) notify(change keyspace.Change) {
	settings, db := s.config.notify, "@"+strconv.Itoa(change.DB)+"__:"
	if settings.hasFlag('K') {
		s.handlePublish("__keyspace"+db+change.Key, change.Event)
	}
	if settings.hasFlag('E') {
		s.handlePublish("__keyevent"+db+change.Event, change.Key)
	}
}

// notifySubkeys publishes which fields of a hash have changed, on each kind of channel that is turned on.
func (s *Server) notifySubkeys(change keyspace.Change, subkeys []string) {
	settings := s.config.notify
	if len(subkeys) == 0 || !strings.ContainsAny(settings.flags, "STIV") {
		return
	}
	prependLength := func(name string) string { return strconv.Itoa(len(name)) + ":" + name }
	prefixed := make([]string, len(subkeys))
	for i, subkey := range subkeys {
		prefixed[i] = prependLength(subkey)
	}
	db, list := "@"+strconv.Itoa(change.DB)+"__:", strings.Join(prefixed, ",")
	if settings.hasFlag('S') {
		s.handlePublish("__subkeyspace"+db+change.Key, change.Event+"|"+list)
	}
	if settings.hasFlag('T') {
		s.handlePublish("__subkeyevent"+db+change.Event, prependLength(change.Key)+"|"+list)
	}
	if settings.hasFlag('I') && !strings.Contains(change.Key, "\n") {
		for _, subkey := range subkeys {
			s.handlePublish("__subkeyspaceitem"+db+change.Key+"\n"+subkey, change.Event)
		}
	}
	if settings.hasFlag('V') {
		s.handlePublish("__subkeyspaceevent"+db+change.Event+"|"+change.Key, list)
	}
}
