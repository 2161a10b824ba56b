package lua

import (
	"slices"

	"txlab/engine/lua/syntax"
)

// registerSet is a set of a frame's registers.
type registerSet [4]uint64

// extraArgsBit stands for a frame's `...` in a registerSet. No register is so high.
const extraArgsBit = 255

func (s *registerSet) has(register int) bool { return s[register/64]&(1<<(register%64)) != 0 }

// add adds count registers from first. Constants are left out.
func (s *registerSet) add(first, count int32) {
	for r := first; r < min(first+count, firstConstant); r++ {
		s[r/64] |= 1 << (r % 64)
	}
}

func (s registerSet) union(other registerSet) registerSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s registerSet) subtract(other registerSet) registerSet {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// getEffects returns the registers that an instruction reads, and those whose old
// value is of no use once it has ended. Open results are in neither: they are
// consumed at once, with no call between.
func (in instruction) getEffects() (reads, writes registerSet) {
	a := int32(in.a)
	switch in.op {
	case opConstant, opBool, opGetUpvalue, opClosure, opGetGlobal, opNewTable:
		writes.add(a, 1)
	case opNil:
		writes.add(a, in.b-a+1)
	case opMove, opNegate, opNot, opLength:
		reads.add(in.b, 1)
		writes.add(a, 1)
	case opAdd, opSubtract, opMultiply, opDivide, opModulo, opPower, opGetIndex, opMethod:
		reads.add(in.b, 1)
		reads.add(in.c, 1)
		writes.add(a, 1+int32(boolToInt(in.op == opMethod)))
	case opEqual, opLess, opLessEqual, opSetIndex:
		reads.add(a, int32(boolToInt(in.op == opSetIndex)))
		reads.add(in.b, 1)
		reads.add(in.c, 1)
	case opSetUpvalue, opSetGlobal, opTest, opChooseCall:
		reads.add(a, 1)
	case opCaptureLocal:
		reads.add(in.b, 1)
	case opConcat:
		reads.add(in.b, in.c-in.b+1)
		writes.add(a, 1)
	case opReturn:
		reads.add(a, in.b)
	case opSetList:
		reads.add(a, 1+in.b)
	case opCall, opTailCall:
		reads.add(a, 1+in.b)
		writes.add(a, in.c)
	case opVararg:
		reads.add(extraArgsBit, 1)
		writes.add(a, in.c)
	case opPackArgs:
		reads.add(extraArgsBit, 1)
		writes.add(a, 1)
	case opForPrepare:
		reads.add(a, syntax.LoopSlots)
	case opForLoop:
		reads.add(a, syntax.LoopSlots)
		writes.add(a+syntax.LoopSlots, 1)
	case opIterate:
		reads.add(a, syntax.LoopSlots)
		writes.add(a+syntax.LoopSlots-1, 1+in.c)
	case opJump, opClose, opCaptureUpvalue:
		// What closures hold is found from the closures.
	}
	return reads, writes
}

// getLiveAfter returns the registers that some path from the end of an instruction reads.
func (p *prototype) getLiveAfter(pc int) registerSet {
	switch in := p.code[pc]; in.op {
	case opReturn, opTailCall:
		return registerSet{}
	case opJump, opForPrepare:
		return p.live[in.b]
	case opForLoop, opIterate:
		return p.live[pc+1].union(p.live[in.b])
	case opTest, opEqual, opLess, opLessEqual, opChooseCall:
		return p.live[pc+1].union(p.live[pc+2])
	case opBool:
		return p.live[pc+1+int(in.c)]
	}
	return p.live[pc+1]
}

func (p *prototype) computeLiveness() {
	p.live = make([]registerSet, len(p.code))
	for changed := true; changed; {
		changed = false
		for pc, in := range slices.Backward(p.code) {
			reads, writes := in.getEffects()
			if live := p.getLiveAfter(pc).subtract(writes).union(reads); live != p.live[pc] {
				p.live[pc], changed = live, true
			}
		}
	}
}

// getLiveDuring returns the registers that still matter while the instruction at pc
// waits for a function that it has called.
func (p *prototype) getLiveDuring(pc int) registerSet {
	p.livenessOnce.Do(p.computeLiveness)
	in := p.code[pc]
	_, writes := in.getEffects()
	live := p.getLiveAfter(pc).subtract(writes)
	if in.op == opMethod {
		live.add(int32(in.a)+1, 1) // written before __index is called
	}
	return live
}
