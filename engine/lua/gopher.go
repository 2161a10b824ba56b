package lua

import (
	"context"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// gopher-lua keeps a thread's registers, frames and open upvalues private. These
// types mirror its layout, field for field, so that the hook can reach them.
// TestMirrorsMatchGopherLua fails if a new version moves anything.

type gopherState struct {
	G       *glua.Global
	Parent  *glua.LState
	Env     *glua.LTable
	Panic   func(*glua.LState)
	Dead    bool
	Options glua.Options

	stop         int32
	reg          *registers
	stack        struct{ _, data unsafe.Pointer } // an interface that holds a *frameStack
	alloc        unsafe.Pointer
	currentFrame *frame
	wrapped      bool
	uvcache      *upvalue // the open ones, by rising index
	hasErrorFunc bool
	mainLoop     func(*glua.LState, *frame)
	ctx          context.Context
}

type gopherGlobal struct {
	MainThread, CurrentThread *glua.LState
	Registry, Global          *glua.LTable

	builtinMts map[int]Value // metatables by type
}

type registers struct {
	array  []Value // from top on, and in dead registers, values may be Go's nil
	top    int
	growBy int
}

type frame struct {
	Idx        int
	Fn         *Function
	Parent     *frame
	Pc         int // of the instruction after the one in progress
	Base       int // the register of Fn; extra arguments follow the parameters' registers
	LocalBase  int
	ReturnBase int
	NArgs      int
	NRet       int
	TailCall   int
}

type segment [glua.FramesPerSegment]frame

type frameStack struct {
	segments []*segment
	segIdx   uint16
	segSp    uint8
}

type upvalue struct {
	next   *upvalue
	reg    *registers
	index  int
	value  Value
	closed bool
}

// newRootState replaces glua.NewState, which would link gopher-lua's unused compiler and libraries: a tenth of the
// page's download. The root only creates threads, and never runs.
func newRootState() *glua.LState {
	root := &glua.LState{Options: threadOptions}
	root.G = &glua.Global{MainThread: root}
	(*gopherGlobal)(unsafe.Pointer(root.G)).builtinMts = map[int]Value{}
	return root
}

func asGopherState(l *glua.LState) *gopherState { return (*gopherState)(unsafe.Pointer(l)) }
func asUpvalue(u *glua.Upvalue) *upvalue        { return (*upvalue)(unsafe.Pointer(u)) }

func (u *upvalue) isOpen() bool { return !u.closed && u.reg != nil }

// getSlot returns the location of the upvalue's value.
func (u *upvalue) getSlot() *Value {
	if u.isOpen() {
		return &u.reg.array[u.index]
	}
	return &u.value
}

func (s *frameStack) depth() int { return int(s.segIdx)*glua.FramesPerSegment + int(s.segSp) }

// truncate drops frames. gopher-lua takes a new segment whenever it needs one.
func (s *frameStack) truncate(depth int) {
	last := max(depth-1, 0) / glua.FramesPerSegment
	clear(s.segments[last+1 : int(s.segIdx)+1])
	s.segIdx, s.segSp = uint16(last), uint8(depth-last*glua.FramesPerSegment)
}

// closeUpvalues closes the open upvalues of the given register and above.
func (s *gopherState) closeUpvalues(register int) {
	pointer := &s.uvcache
	for *pointer != nil && (*pointer).index < register {
		pointer = &(*pointer).next
	}
	for u := *pointer; u != nil; u = u.next {
		u.value, u.closed = s.reg.array[u.index], true
	}
	*pointer = nil
}

// set writes a register of the running frame. Calls start above top, so top
// must cover every live register.
func (r *registers) set(index int, v Value) {
	r.array[index] = v
	r.top = max(r.top, index+1)
}

// instruction returns what a Lua frame is executing.
func (f *frame) instruction() *instruction { return &getPrototype(f.Fn).code[f.Pc-1] }

func (f *frame) line() int { return f.Fn.Proto.DbgSourcePositions[max(f.Pc-1, 0)] }

// extraArgs returns the `...` of a Lua frame.
func (f *frame) extraArgs(r *registers) []Value {
	if f.Fn.Proto.IsVarArg == 0 {
		return nil
	}
	return r.array[f.Base+1+int(f.Fn.Proto.NumParameters) : f.LocalBase]
}
