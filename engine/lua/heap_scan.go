package lua

import (
	"maps"
	"strings"
	"sync/atomic"
	"unsafe"
)

// What things take in memory, roughly, and the same on every platform.
const (
	tableBytes       = 96
	slotBytes        = 24 // with the number that it may point to
	entryBytes       = 56
	stringBytes      = 16
	closureBytes     = 64
	upvalueBytes     = 56
	registerBytes    = 16
	frameBytes       = 80
	threadBytes      = initialRegisters*registerBytes + initialFrames*frameBytes
	addressBytes     = 64
	prototypeBytes   = 512
	instructionBytes = 96
)

// minDeduplicatedLength is the length from which a string counts once, however many
// values refer to it.
const minDeduplicatedLength = 64

var scanCounter atomic.Uint64

// heapScan adds up what a task can reach.
type heapScan struct {
	id         uint64
	bytes      int
	visitCount int
	pending    []Value
	seen       map[any]struct{} // all but tables, which carry a mark

	sweeping bool
	weak     []*Table
}

type stringIdentity struct {
	data   *byte
	length int
}

func getStringIdentity(s string) stringIdentity { return stringIdentity{unsafe.StringData(s), len(s)} }

func newHeapScan() *heapScan { return &heapScan{id: scanCounter.Add(1), seen: map[any]struct{}{}} }

// SizeOf returns the bytes that values and all they reach would count against a budget.
func SizeOf(values ...Value) int64 {
	s := newHeapScan()
	s.visit(values...)
	s.drain()
	return int64(s.bytes)
}

// MeasureHeap estimates the bytes that a waiting task keeps alive. It counts anew only once the task has
// allocated half as much again, so it can be asked at every step, and it has no effect on the task.
func (t *Task) MeasureHeap() int64 {
	const slack = 32 << 10
	if t.chargedBytes-t.chargedAtMeasurement > t.measuredBytes/2+slack {
		t.measuredBytes, t.chargedAtMeasurement = int64(t.scanHeap(false).bytes), t.chargedBytes
	}
	return t.measuredBytes
}

func (t *Task) scanHeap(sweep bool) *heapScan {
	s := newHeapScan()
	s.sweeping = sweep
	s.visit(&t.globals)
	for running := t.current; running != nil; running = running.resumer {
		s.scanStack(running)
	}
	s.drain()
	return s
}

// rescanHeap replaces the task's running total with what is reachable. To sweep
// is also to remove from weak tables what only they hold.
func (c *Call) rescanHeap(sweep bool) {
	t, s := c.task, c.task.scanHeap(sweep)
	for _, weak := range s.weak {
		for key, v := range weak.All() {
			if !s.isReachable(key) || !s.isReachable(v) {
				weak.Set(key, Nil)
			}
		}
	}
	maps.DeleteFunc(t.addresses, func(v Value, _ int) bool { return !s.isReachable(v) })
	t.allocatedBytes = int64(s.bytes + len(t.addresses)*addressBytes)
	c.ChargeSteps(s.visitCount / 4)
}

func (s *heapScan) drain() {
	for len(s.pending) > 0 {
		last := len(s.pending) - 1
		object := s.pending[last]
		s.pending = s.pending[:last]
		s.scanObject(object)
	}
}

// isReachable is false only for an object that the heap scan has not visited.
func (s *heapScan) isReachable(v Value) bool {
	if !isOwnObject(v) {
		return true
	}
	if t, ok := v.(*Table); ok {
		return t.lastScanID == s.id
	}
	_, seen := s.seen[v]
	return seen
}

func (s *heapScan) markVisited(identity any) bool {
	before := len(s.seen)
	s.seen[identity] = struct{}{}
	return len(s.seen) > before
}

func (s *heapScan) visit(values ...Value) {
	s.visitCount += len(values)
	for _, value := range values {
		switch v := value.(type) {
		case String:
			if len(v) < minDeduplicatedLength || s.markVisited(getStringIdentity(string(v))) {
				s.bytes += stringBytes + len(v)
			}
		case *Table:
			if v != nil && v.sharedID == 0 && v.lastScanID != s.id {
				v.lastScanID = s.id
				s.pending = append(s.pending, v)
			}
		case *Function, *Coroutine:
			if getSharedID(v) == 0 && s.markVisited(v) {
				s.pending = append(s.pending, v)
			}
		}
	}
}

func (s *heapScan) scanObject(object Value) {
	switch v := object.(type) {
	case *Table:
		s.scanTable(v)
	case *Function:
		s.bytes += closureBytes + len(v.Upvalues)*upvalueBytes
		if v.IsG {
			s.visit(asBuiltin(v).state...)
		} else if chunk := getPrototype(v).chunk; s.markVisited(chunk) {
			s.bytes += chunk.bytes
		}
		for _, u := range v.Upvalues {
			s.visit(u.Value())
			// An open upvalue keeps the whole stack of an abandoned coroutine.
			if u := asUpvalue(u); u.isOpen() {
				s.scanRegisters(u.reg)
			}
		}
	case *Coroutine:
		s.bytes += closureBytes
		s.visit(v.body)
		if v.stack != nil {
			s.scanStack(v.stack)
		}
	}
}

func (s *heapScan) scanTable(t *Table) {
	s.bytes += tableBytes + len(t.array)*slotBytes + cap(t.entries)*entryBytes
	s.visit(t.metatable)
	mode := ""
	if s.sweeping && t.metatable != nil {
		mode, _ = ToString(t.metatable.GetString("__mode"))
	}
	if mode != "" {
		s.weak = append(s.weak, t)
	}
	weakKeys, weakValues := strings.Contains(mode, "k"), strings.Contains(mode, "v")
	visitReference := func(v Value, isWeak bool) {
		if !isWeak || !isOwnObject(v) {
			s.visit(v)
		}
	}
	for _, v := range t.array {
		visitReference(v, weakValues)
	}
	for _, e := range t.entries {
		visitReference(e.key, weakKeys || s.sweeping && e.value == nil)
		visitReference(e.value, weakValues)
	}
}

func (s *heapScan) scanStack(c *Call) {
	s.bytes += c.chargedFrames * frameBytes
	s.scanRegisters(c.reg)
}

func (s *heapScan) scanRegisters(r *registers) {
	if s.markVisited(r) {
		s.bytes += len(r.array) * registerBytes
		s.visit(r.array[:r.top]...)
	}
}
