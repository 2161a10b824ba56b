package playground

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

// lane indexes one client's entries and spans.
type lane struct {
	label     string
	openIndex int // the index at which a console opened, or -1
	entries   []entryRef
	tracks    []track
}

// entryRef locates one entry of a client's transcript.
type entryRef struct {
	index int32
	// part is the number of one of the action's events, or one of the constants below.
	part int32
	// promptState is the connection's state after this entry.
	promptState promptState
}

const (
	commandPart = -1 - iota
	replyPart
	abortPart
	// serverReplyPart is the reply as the server sent it, whether or not the client got it. No transcript has it.
	serverReplyPart
	// hintPart is the hint that goes with the reply.
	hintPart
)

// promptState is what redis-cli's prompt shows.
type promptState struct {
	db      uint8
	inMulti bool
}

// track is the spans of one kind on one server, which cannot overlap.
type track struct {
	kind   protocol.SpanKind
	server int
	spans  []interval
}

type interval struct{ from, to int32 }

func (l *lane) addAction(a *sim.Step, index int32) {
	switch {
	case a.Kind == sim.Deliver: // on an old connection, so the client's own state is unchanged
		l.entries = append(l.entries, entryRef{index, replyPart, l.getPromptState(len(l.entries))})
	case a.Kind == sim.Wake:
		l.setSpanOpen(protocol.SleepSpan, 0, index, false)
	case a.Kind.Has(sim.SendsCommand):
		state := l.getPromptState(len(l.entries))
		l.entries = append(l.entries, entryRef{index, commandPart, state})
		if a.Replied || a.ConnectionLost {
			l.entries = append(l.entries, entryRef{index, replyPart, state.applyStep(a)})
		}
		if a.Conflict != nil {
			l.entries = append(l.entries, entryRef{index, abortPart, state.applyStep(a)})
		}
		l.setSpanOpen(protocol.WatchSpan, a.Server, index, a.Watching)
		l.setSpanOpen(protocol.MultiSpan, a.Server, index, a.InMulti)
		l.setSpanOpen(protocol.BlockedSpan, 0, index, !a.Replied && !a.ConnectionLost)
	case a.Kind == sim.Stall, a.Kind.Has(sim.EndsStall):
		l.setSpanOpen(protocol.StallSpan, 0, index, a.Kind == sim.Stall)
	case a.Kind == sim.RenameConsole:
		l.label = a.Args[0]
	}
	if a.Kind.Has(sim.EndsClient|sim.RestartsClient) || a.Kind == sim.CloseConsole {
		l.endSpans(index)
	}
}

func (l *lane) addEvent(event sim.Event, index int32, part int) {
	switch event.Kind {
	case sim.Served, sim.Message:
		l.entries = append(l.entries, entryRef{index, int32(part), promptState{db: l.getPromptState(len(l.entries)).db}})
		l.setSpanOpen(protocol.BlockedSpan, 0, index, false)
	case sim.Disconnected:
		l.entries = append(l.entries, entryRef{index: index, part: int32(part)})
		l.endSpans(index)
	case sim.Sleeps:
		l.setSpanOpen(protocol.SleepSpan, 0, index, true)
	case sim.Listens:
		l.setSpanOpen(protocol.BlockedSpan, 0, index, true)
	case sim.Woke:
		l.setSpanOpen(protocol.SleepSpan, 0, index, false)
		l.setSpanOpen(protocol.BlockedSpan, 0, index, false)
	case sim.Returned, sim.Raised:
		l.endSpans(index)
	}
}

// setSpanOpen opens or closes a span. It does nothing if the span is already in that state.
func (l *lane) setSpanOpen(kind protocol.SpanKind, server int, index int32, open bool) {
	i := slices.IndexFunc(l.tracks, func(t track) bool { return t.kind == kind && t.server == server })
	if i < 0 && !open {
		return
	}
	if i < 0 {
		i, l.tracks = len(l.tracks), append(l.tracks, track{kind: kind, server: server})
	}
	t := &l.tracks[i]
	last := len(t.spans) - 1
	if isOpen := last >= 0 && t.spans[last].to == openEnd; isOpen && !open {
		t.spans[last].to = index
	} else if open && !isOpen {
		t.spans = append(t.spans, interval{index, openEnd})
	}
}

// endSpans spares a request in flight, which outlives its connection and its client.
func (l *lane) endSpans(index int32) {
	for _, t := range l.tracks {
		if t.kind != protocol.InFlightSpan {
			l.setSpanOpen(t.kind, t.server, index, false)
		}
	}
}

// countEntriesBefore counts the entries of the actions before index.
func (l *lane) countEntriesBefore(index int) int {
	return sort.Search(len(l.entries), func(i int) bool { return int(l.entries[i].index) >= index })
}

// findLastCommand is the index of the last command among the first actions. There must be one.
func (l *lane) findLastCommand(position int) int {
	i := l.countEntriesBefore(position) - 1
	for l.entries[i].part != commandPart {
		i--
	}
	return int(l.entries[i].index)
}

func (l *lane) getPromptState(entryCount int) promptState {
	if entryCount == 0 {
		return promptState{}
	}
	return l.entries[entryCount-1].promptState
}

func (s promptState) applyStep(a *sim.Step) promptState {
	if a.ConnectionLost {
		return promptState{}
	}
	s.inMulti = a.InMulti
	s.applyCommand(a.Args, a.Reply)
	if len(a.Inner) > 0 && strings.EqualFold(a.Args[0], "exec") {
		for _, call := range a.Inner {
			if call.Depth == 1 {
				s.applyCommand(call.Args, call.Reply)
			}
		}
	}
	return s
}

func (s *promptState) applyCommand(args []string, reply resp.Value) {
	switch {
	case reply.Kind != resp.KindStatus:
	case reply.Str == "OK" && strings.EqualFold(args[0], "select"):
		db, _ := strconv.Atoi(args[1]) // the server has accepted it
		s.db = uint8(db)
	case reply.Str == "RESET" && strings.EqualFold(args[0], "reset"):
		s.db = 0
	}
}
