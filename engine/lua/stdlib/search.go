package stdlib

import (
	"strings"
	"sync"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
	"txlab/engine/lua/stdlib/pattern"
)

const (
	// matchCostPerStep is how many bytes or pattern items the matcher looks at per charged instruction.
	matchCostPerStep = 4
	// MaxPatternBytes bounds a pattern, whose compiled form is many times its size.
	MaxPatternBytes = 16 << 10
)

// search is one pattern applied to one subject.
type search struct {
	pattern.Matcher
	call    *lua.Call
	subject string
	match   pattern.Span

	source     string // what Matcher was last compiled from: a loop uses one pattern again and again
	anchorable bool
}

var searchPool = sync.Pool{New: func() any { return new(search) }}

func newSearch(c *lua.Call, subject, source string, anchorable bool) *search {
	if c.Task().ExceedsLimit(len(source), MaxPatternBytes) {
		c.Errorf("pattern too complex (txlab allows %d bytes)", MaxPatternBytes)
	}
	c.ChargeSteps(len(source) / matchCostPerStep)
	s := searchPool.Get().(*search)
	if s.source != source || s.anchorable != anchorable {
		s.source, s.anchorable = source, anchorable
		s.Compile(source, anchorable)
	}
	s.call, s.subject = c, subject
	return s
}

func (s *search) release() {
	s.call, s.subject = nil, ""
	searchPool.Put(s)
}

func (s *search) find(from int) bool {
	match, found, err := s.Find(s.subject, from, func(cost int) { s.call.ChargeSteps(1 + cost/matchCostPerStep) })
	if err != nil {
		s.call.Errorf("%s", err)
	}
	s.match = match
	return found
}

// getCapture is the whole match when the pattern has no captures.
func (s *search) getCapture(index int) lua.Value {
	span, isPosition, err := s.Capture(index)
	switch {
	case index == 0 && s.CaptureCount() == 0:
		span = s.match
	case err != nil:
		s.call.Errorf("%s", err)
	case isPosition:
		return lua.Number(span.Start + 1)
	}
	return sliceString(s.call, s.subject, span.Start, span.End)
}

func (s *search) pushCaptures(minCount int) int {
	count := max(s.CaptureCount(), minCount)
	for i := range count {
		s.call.Push(s.getCapture(i))
	}
	return count
}

func checkSearchArguments(c *lua.Call) (subject, source string, from int) {
	subject, source = c.CheckString(1), c.CheckString(2)
	from, _ = toSliceBounds(subject, c.OptInt64(3, 1), -1)
	return subject, source, from
}

func stringFind(c *lua.Call) int {
	subject, source, from := checkSearchArguments(c)
	if lua.IsTruthy(c.Arg(4)) || !strings.ContainsAny(libm.CString(source), "^$*+?.([%-") {
		at := strings.Index(subject[from:], source)
		if at < 0 {
			c.ChargeSteps((len(subject) - from + len(source)) / BytesPerStep)
			return c.Return(lua.Nil)
		}
		c.ChargeSteps((at + len(source)) / BytesPerStep)
		return c.Return(lua.Number(from+at+1), lua.Number(from+at+len(source)))
	}
	s := newSearch(c, subject, source, true)
	defer s.release()
	if !s.find(from) {
		return c.Return(lua.Nil)
	}
	c.Push(lua.Number(s.match.Start + 1))
	c.Push(lua.Number(s.match.End))
	return 2 + s.pushCaptures(0)
}

func stringMatch(c *lua.Call) int {
	subject, source, from := checkSearchArguments(c)
	s := newSearch(c, subject, source, true)
	defer s.release()
	if !s.find(from) {
		return c.Return(lua.Nil)
	}
	return s.pushCaptures(1)
}

// computeNextStart is where the next match may start: an empty match must not be found twice.
func computeNextStart(match pattern.Span) int { return max(match.End, match.Start+1) }

func stringGmatch(c *lua.Call) int {
	c.ChargeBytes(tableBytes)
	return c.Return(lua.NewFunction("string.gmatch.next", nextMatch, lua.String(c.CheckString(1)), lua.String(c.CheckString(2)), lua.Number(0)))
}

// nextMatch keeps the subject, the pattern and its offset as function state, where a fingerprint sees them.
func nextMatch(c *lua.Call) int {
	state := c.State()
	s := newSearch(c, string(state[0].(lua.String)), string(state[1].(lua.String)), false)
	defer s.release()
	if !s.find(int(state[2].(lua.Number))) {
		return 0
	}
	state[2] = lua.Number(computeNextStart(s.match))
	return s.pushCaptures(1)
}

func stringGsub(c *lua.Call) int {
	subject, source, limit := c.CheckString(1), c.CheckString(2), c.OptInt(4, len(c.CheckString(1))+1)
	replacement := c.Arg(3)
	switch replacement.(type) {
	case lua.Number:
		replacement = lua.String(c.CheckString(3))
	case lua.String, *lua.Table, *lua.Function:
	default:
		c.ArgError(3, "string/function/table expected")
	}
	s, out := newSearch(c, subject, source, true), buffer{call: c}
	defer s.release()
	if s.IsAnchored() {
		limit = min(limit, 1)
	}
	count, copied := 0, 0
	for from := 0; count < limit && s.find(from); from = computeNextStart(s.match) {
		out.write(subject[copied:s.match.Start])
		s.replace(&out, replacement)
		count, copied = count+1, s.match.End
	}
	out.write(subject[copied:])
	return c.Return(out.buildString(), lua.Number(count))
}

func (s *search) replace(out *buffer, replacement lua.Value) {
	var value lua.Value
	switch replacement := replacement.(type) {
	case lua.String:
		s.expand(out, string(replacement))
		return
	case *lua.Table:
		value = s.call.Index(replacement, s.getCapture(0))
	default:
		captures := make([]lua.Value, max(s.CaptureCount(), 1))
		for i := range captures {
			captures[i] = s.getCapture(i)
		}
		value = s.call.Call1(replacement, captures...)
	}
	if text, ok := lua.ToString(value); ok {
		out.write(text)
	} else if lua.IsTruthy(value) {
		s.call.Errorf("invalid replacement value (a %s)", lua.TypeName(value))
	} else {
		out.write(s.subject[s.match.Start:s.match.End])
	}
}

func (s *search) expand(out *buffer, template string) {
	for {
		literal, escape, found := strings.Cut(template, "%")
		out.write(literal)
		if !found {
			return
		}
		s.call.ChargeSteps(1)
		switch {
		case escape == "": // Lua reads the zero that ends its strings
			out.write("\x00")
			return
		case escape[0] == '0':
			out.write(s.subject[s.match.Start:s.match.End])
		case isDigit(escape[0]):
			text, _ := lua.ToString(s.getCapture(int(escape[0] - '1')))
			out.write(text)
		default:
			out.write(escape[:1])
		}
		template = escape[1:]
	}
}
