package lua

import (
	"sync"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// opcode names an instruction. Below, R(x) is a register, K(x) a constant, and
// RK(x) is K(x-firstConstant) if x is that large and R(x) otherwise.
type opcode uint8

const (
	// gopher-lua executes these.
	opNil            opcode = iota // R(a) to R(b) = nil
	opNot                          // R(a) = not R(b)
	opClose                        // close the upvalues of R(a) and above
	opCaptureLocal                 // after opClosure: its next upvalue is R(b)
	opCaptureUpvalue               // after opClosure: its next upvalue is upvalue b

	// gopher-lua executes these after the hook has checked and charged them, except for the cases in tryFastPath.
	opReturn    // return b values from R(a)
	opCall      // call R(a) with b arguments, for c results (allResults: any number)
	opTailCall  // return the call of R(a) with b arguments
	opClosure   // R(a) = a closure of child b
	opVararg    // R(a) and above = c of the extra arguments, or allResults
	opEqual     // skip the jump that follows unless the truth of RK(b) == RK(c) is a
	opLess      // the same for <
	opLessEqual // the same for <=

	// The hook executes these, and gopher-lua sees a no-op. docs/lua.md gives the reason for each.
	opGetGlobal  // R(a) = the global named K(b)
	opMove       // R(a) = R(b)
	opConstant   // R(a) = K(b)
	opBool       // R(a) = b != 0, and skip the next if c != 0
	opGetUpvalue // R(a) = upvalue b
	opSetUpvalue // upvalue b = R(a)
	opTest       // skip the next unless the truth of R(a) is c
	opJump       // go to b
	opForLoop    // step the loop in R(a), and go to b unless it has ended
	opSetGlobal  // the global named K(b) = R(a)
	opGetIndex   // R(a) = R(b)[RK(c)]
	opSetIndex   // R(a)[RK(b)] = RK(c)
	opMethod     // R(a+1) = R(b); R(a) = R(b)[RK(c)]
	opNewTable   // R(a) = a table with capacity for b items and c fields
	opSetList    // R(a)[c+1] and on = b values from R(a+1)
	opLength     // R(a) = #R(b)
	opConcat     // R(a) = R(b) .. to .. R(c)
	opIterate    // c values from R(a+3) = R(a)(R(a+1), R(a+2)), and go to b unless the first is nil
	opChooseCall // skip the opTailCall that follows unless R(a) is written in Lua
	opPackArgs   // R(a) = the extra arguments as a table
	opForPrepare // initialise the loop in R(a), and go to b
	opNegate     // R(a) = -R(b)
	opAdd        // R(a) = RK(b) + RK(c)
	opSubtract   // R(a) = RK(b) - RK(c)
	opMultiply   // R(a) = RK(b) * RK(c)
	opDivide     // R(a) = RK(b) / RK(c)
	opModulo     // R(a) = RK(b) % RK(c)
	opPower      // R(a) = RK(b) ^ RK(c)

	firstChecked    = opReturn
	firstOverridden = opGetGlobal
)

const (
	firstConstant = 256
	allResults    = glua.MultRet
	maxOperand    = 1<<18 - 1 // of a constant's or a child's index
	maxJump       = maxOperand / 2
)

type instruction struct {
	op      opcode
	open    bool // after its counted values come all results of the previous instruction
	a       uint8
	b, c    int32
	keyHash uint32 // of its key, if that is a constant
}

// prototype is a compiled function: gopher-lua's form of it, and ours in step.
type prototype struct {
	glua.FunctionProto // first, so that getPrototype can cast

	chunk  *Chunk
	id     int // within the chunk
	code   []instruction
	locals []localRange
	names  map[int]operandNames // by position in code

	livenessOnce sync.Once
	live         []registerSet // before each instruction
}

// localRange records which instructions see a local.
type localRange struct {
	name       string
	register   int
	start, end int
}

// origin records where a value came from, for messages: "local" and "x".
type origin struct{ kind, name string }

type operandNames []origin

func getPrototype(f *Function) *prototype { return (*prototype)(unsafe.Pointer(f.Proto)) }

var gopherOpcodes = [firstOverridden]int{
	opNil: glua.OP_LOADNIL, opNot: glua.OP_NOT,
	opEqual: glua.OP_EQ, opLess: glua.OP_LT, opLessEqual: glua.OP_LE,
	opReturn: glua.OP_RETURN, opClose: glua.OP_CLOSE,
	opCaptureLocal: glua.OP_MOVE, opCaptureUpvalue: glua.OP_GETUPVAL,
	opCall: glua.OP_CALL, opTailCall: glua.OP_TAILCALL,
	opClosure: glua.OP_CLOSURE, opVararg: glua.OP_VARARG,
}

// encode returns gopher-lua's word for the instruction.
func (in instruction) encode() uint32 {
	if in.op >= firstOverridden {
		return uint32(glua.OP_NOP) << 26
	}
	b, c := in.b, in.c
	switch in.op {
	case opVararg:
		b, c = c+1, 0
	case opCall, opTailCall, opReturn:
		if b, c = b+1, c+1; in.open {
			b = 0
		}
	}
	return uint32(gopherOpcodes[in.op])<<26 | uint32(in.a)<<18 | uint32(c)<<9 | uint32(b)
}
