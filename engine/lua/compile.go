package lua

import (
	"maps"
	"slices"
	"strconv"

	glua "github.com/yuin/gopher-lua"
	"github.com/zeebo/xxh3"

	"txlab/engine/lua/syntax"
)

// SyntaxError is the error of Compile.
type SyntaxError = syntax.Error

// Chunk is compiled source. It never changes, and suits any VM.
type Chunk struct {
	main          *prototype
	name          string // as messages show it
	source        string // as Error.Source gives it
	identity      [16]byte
	globals       map[string]struct{}
	functionCount int
	bytes         int
}

// Compile compiles source whose first line has the given number.
func Compile(source, chunkName string, firstLine int) (*Chunk, error) {
	chunk, err := compile(source, chunkName, "@"+chunkName, firstLine)
	if err != nil {
		err.Chunk = chunkName
		return nil, err
	}
	return chunk, nil
}

func compile(text, name, source string, firstLine int) (chunk *Chunk, err *SyntaxError) {
	main, err := syntax.Parse(text, firstLine)
	if err != nil {
		return nil, err
	}
	defer syntax.RecoverError(&err)
	chunk = &Chunk{name: name, source: source, globals: map[string]struct{}{}, bytes: len(text) + len(source)}
	locationHash := xxh3.HashString(source + ":" + strconv.Itoa(firstLine))
	chunk.identity = xxh3.HashString128Seed(text, locationHash).Bytes()
	chunk.main = generate(chunk, main, firstLine)
	return chunk, nil
}

// Function returns the chunk as a function, to run in a task.
func (c *Chunk) Function() *Function { return &Function{Proto: &c.main.FunctionProto} }

// Globals lists, sorted, every global name that the chunk mentions. Through
// _G, load or loadstring it can reach others.
func (c *Chunk) Globals() []string { return slices.Sorted(maps.Keys(c.globals)) }

// generator turns one function into instructions. It stands in for gopher-lua's
// compiler, which gets several constructs wrong. Locals take the lowest
// registers, and intermediate values are stacked above them.
type generator struct {
	*prototype
	constants    map[Value]int
	line         int
	freeRegister int // the first register not in use
	active       []activeLocal
	loop         *loop
}

type activeLocal struct {
	*syntax.Variable
	entry int // in prototype.locals
}

func generate(chunk *Chunk, f *syntax.Function, line int) *prototype {
	p := &prototype{chunk: chunk, id: chunk.functionCount, names: map[int]operandNames{}}
	chunk.functionCount++
	p.SourceName = chunk.name
	p.NumParameters = uint8(len(f.Params))
	p.NumUpvalues = uint8(len(f.Captures))
	for _, capture := range f.Captures {
		p.DbgUpvalues = append(p.DbgUpvalues, findOrigin(capture).name)
	}
	g := &generator{prototype: p, constants: map[Value]int{}, line: line}
	g.reserve(len(f.Params))
	g.activate(f.Params...)
	if f.IsVararg {
		p.IsVarArg = glua.VarArgIsVarArg
	}
	if f.Arg != nil {
		if f.Arg.Used && !f.UsesVararg {
			g.emit(opPackArgs, g.reserve(1), 0, 0)
		} else {
			g.push(syntax.Nil{})
		}
		if f.Arg.Used {
			g.activate(f.Arg)
		}
	}
	g.compileStatements(f.Body)
	g.emit(opReturn, 0, 0, 0)
	g.deactivate(0)

	p.Code = make([]uint32, len(p.code))
	for pc, in := range p.code {
		p.Code[pc] = in.encode()
	}
	chunk.bytes += prototypeBytes + len(p.code)*instructionBytes
	return p
}

func (g *generator) fail(message string) { panic(&SyntaxError{Line: g.line, Message: message}) }

// emit adds an instruction and returns its position.
func (g *generator) emit(op opcode, a, b, c int) int {
	g.code = append(g.code, instruction{op: op, a: uint8(a), b: int32(b), c: int32(c)})
	g.DbgSourcePositions = append(g.DbgSourcePositions, g.line)
	return len(g.code) - 1
}

func (g *generator) lastInstruction() *instruction { return &g.code[len(g.code)-1] }

// reserve takes n registers and returns the first.
func (g *generator) reserve(n int) int {
	if g.freeRegister += n; g.freeRegister >= syntax.MaxRegisters {
		g.fail(syntax.TooComplex)
	}
	// One more for a result that is stored before it is reserved, and one
	// because gopher-lua's tail call loses the callee's last register.
	g.NumUsedRegisters = max(g.NumUsedRegisters, uint8(g.freeRegister+2))
	return g.freeRegister - n
}

func (g *generator) addConstant(v Value) int {
	index, ok := g.constants[v]
	if !ok {
		if index = len(g.Constants); index >= maxOperand {
			g.fail("constant table overflow")
		}
		g.constants[v] = index
		g.Constants = append(g.Constants, v)
	}
	return index
}

func (g *generator) emitJump() int { return g.emit(opJump, 0, 0, 0) }

// patchJumps points jumps at a target.
func (g *generator) patchJumps(target int, jumps ...int) {
	for _, pc := range jumps {
		if distance := target - (pc + 1); max(distance, -distance) > maxJump {
			g.fail("control structure too long")
		}
		g.code[pc].b = int32(target)
	}
}

// patchJumpsToHere points jumps at the next instruction.
func (g *generator) patchJumpsToHere(jumps ...int) { g.patchJumps(len(g.code), jumps...) }

func (g *generator) activate(variables ...*syntax.Variable) {
	for _, variable := range variables {
		g.active = append(g.active, activeLocal{variable, len(g.locals)})
		g.locals = append(g.locals, localRange{name: variable.Name, register: variable.Slot, start: len(g.code)})
	}
}

// deactivate ends the scope of the locals in register and above.
func (g *generator) deactivate(register int) {
	for len(g.active) > 0 && g.active[len(g.active)-1].Slot >= register {
		g.locals[g.active[len(g.active)-1].entry].end = len(g.code)
		g.active = g.active[:len(g.active)-1]
	}
	g.freeRegister = register
}

// isCaptured reports whether a closure captures a local in register or above.
func (g *generator) isCaptured(register int) bool {
	return slices.ContainsFunc(g.active, func(l activeLocal) bool { return l.Captured && l.Slot >= register })
}

func (g *generator) closeUpvalues(register int) {
	if g.isCaptured(register) {
		g.emit(opClose, register, 0, 0)
	}
}
