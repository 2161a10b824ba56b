package pattern

import "strings"

// costPerReport is how much work may pass between two calls of a Meter.
const costPerReport = 4096

// CostReporter receives the cost so far, in bytes and items examined. It may panic to stop the match.
type CostReporter func(cost int)

// Span is subject[Start:End].
type Span struct{ Start, End int }

// Matcher is a compiled pattern and its last match. Compiling another pattern reuses its memory.
type Matcher struct {
	items        []item
	anchored     bool
	syntaxError  Error
	captureCount int
	// Patterns have no alternation, so which captures stay open and which are positions is known in advance.
	unclosedCaptures, positionCaptures uint32

	captures       [MaxCaptures]Span
	backtrackStack []backtrackPoint // at most one for each item
	cost           int
}

// backtrackPoint is a repetition that can still be tried at another length.
type backtrackPoint struct{ item, shortest, current int }

// IsAnchored reports whether the pattern starts with an anchor.
func (m *Matcher) IsAnchored() bool { return m.anchored }

// CaptureCount is the number of captures in the pattern.
func (m *Matcher) CaptureCount() int { return m.captureCount }

// Capture is a capture of the last match, counted from 0. A position capture has only a Start.
func (m *Matcher) Capture(index int) (span Span, isPosition bool, err error) {
	switch {
	case index >= m.captureCount:
		return span, false, ErrCaptureIndex
	case m.unclosedCaptures&(1<<index) != 0:
		return span, false, Error("unfinished capture")
	}
	return m.captures[index], m.positionCaptures&(1<<index) != 0, nil
}

// Find looks for the first match that starts at from or later, or only at from if the pattern is anchored.
func (m *Matcher) Find(subject string, from int, reportCost CostReporter) (match Span, found bool, err error) {
	m.cost = 0
	for start := from; start <= len(subject); start++ {
		match.Start = start
		if match.End, found, err = m.matchAt(subject, start, reportCost); found || err != nil || m.anchored {
			break
		}
	}
	reportCost(m.cost)
	return match, found, err
}

func (m *Matcher) matchAt(subject string, at int, reportCost CostReporter) (end int, found bool, err error) {
	m.backtrackStack = m.backtrackStack[:0]
	for index := 0; index < len(m.items); index++ {
		if m.cost++; m.cost > costPerReport {
			reportCost(m.cost)
			m.cost = 0
		}
		item, matched := &m.items[index], true
		switch item.opcode {
		case opByte:
			matched = at < len(subject) && item.set.has(subject[at])
			at++
		case opOptional, opStar, opPlus:
			at, matched = m.matchGreedy(index, subject, at)
		case opLazy:
			m.backtrackStack = append(m.backtrackStack, backtrackPoint{item: index, current: at})
		case opOpen, opPosition:
			m.captures[item.capture] = Span{at, at}
		case opClose:
			m.captures[item.capture].End = at
		case opBackReference:
			captured := m.captures[item.capture]
			matched = m.positionCaptures&(1<<item.capture) == 0 && strings.HasPrefix(subject[at:], subject[captured.Start:captured.End])
			at += captured.End - captured.Start
			m.cost += captured.End - captured.Start
		case opBalanced:
			at, matched = m.matchBalanced(item, subject, at)
		case opFrontier:
			matched = !item.set.has(byteAt(subject, at-1)) && item.set.has(byteAt(subject, at))
		case opEnd:
			matched = at == len(subject)
		case opError:
			return 0, false, m.syntaxError
		}
		if !matched {
			if index, at, matched = m.backtrack(subject); !matched {
				return 0, false, nil
			}
		}
	}
	return at, true, nil
}

func (m *Matcher) matchGreedy(index int, subject string, at int) (end int, matched bool) {
	item := &m.items[index]
	shortest, longest := at, len(subject)
	switch item.opcode {
	case opPlus:
		shortest++
	case opOptional:
		longest = min(at+1, longest)
	}
	end = at
	for end < longest && item.set.has(subject[end]) {
		end++
	}
	m.cost += end - at
	if end > shortest {
		m.backtrackStack = append(m.backtrackStack, backtrackPoint{index, shortest, end})
	}
	return end, end >= shortest
}

func (m *Matcher) matchBalanced(item *item, subject string, at int) (end int, matched bool) {
	if at == len(subject) || subject[at] != item.open {
		return at, false
	}
	depth := 1
	for end = at + 1; end < len(subject) && depth > 0; end++ {
		switch subject[end] {
		case item.close:
			depth--
		case item.open:
			depth++
		}
	}
	m.cost += end - at
	return end, depth == 0
}

// backtrack changes the length of the latest repetition that allows it, and returns where it now ends.
func (m *Matcher) backtrack(subject string) (index, at int, ok bool) {
	for ; len(m.backtrackStack) > 0; m.backtrackStack = m.backtrackStack[:len(m.backtrackStack)-1] {
		point := &m.backtrackStack[len(m.backtrackStack)-1]
		item := &m.items[point.item]
		switch {
		case item.opcode != opLazy && point.current > point.shortest:
			point.current--
		case item.opcode == opLazy && point.current < len(subject) && item.set.has(subject[point.current]):
			point.current++
		default:
			continue
		}
		return point.item, point.current, true
	}
	return 0, 0, false
}

// byteAt is zero outside the subject.
func byteAt(subject string, at int) byte {
	if at < 0 || at >= len(subject) {
		return 0
	}
	return subject[at]
}
