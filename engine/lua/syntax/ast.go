// Package syntax parses Lua 5.1, with the messages and limits of the Lua in
// Redis. Names are resolved and constants folded as the tree is built.
package syntax

// Function is a function's body, or a whole chunk.
type Function struct {
	Params   []*Variable
	IsVararg bool
	// Arg is the implicit local `arg` of a vararg function. It holds the extra
	// arguments only if the body never says `...`.
	Arg        *Variable
	UsesVararg bool
	Captures   []Expr // a *Local or an *Upvalue of the enclosing function for each upvalue
	Body       []Stmt
	Line       int // 0 for a chunk
}

// Variable is one declaration of a local.
type Variable struct {
	Name     string
	Slot     int // its position among the locals in scope
	Captured bool
	Used     bool
}

// Expr is an expression. A Line in a node is where Lua reports its failure,
// which is often the line of its last token.
type Expr interface{ expr() }

// The expressions. Binary, Index and Call may nest to any depth on their left;
// every other nesting is bounded by MaxDepth.
type (
	Nil    struct{}
	Bool   bool
	Number float64
	String string
	Vararg struct{}
	Local  struct{ *Variable }

	Upvalue struct {
		Name  string
		Index int
	}
	Global struct {
		Name string
		Line int
	}
	Index struct {
		Object, Key Expr
		Line        int
	}
	Call struct {
		Callee     Expr // the object, if there is a Method
		Method     string
		MethodLine int
		Args       []Expr
		Line       int
	}
	// Parenthesized is a call, `...`, global or field in parentheses: one value, read there.
	Parenthesized struct{ Inner Expr }

	Unary struct {
		Op      Operator
		Operand Expr
		Line    int
	}
	Binary struct {
		Op          Operator
		Left, Right Expr
		Line        int
	}
	Concat struct {
		Operands []Expr
		Line     int
	}
	Logical struct {
		Op       Operator
		Operands []Expr
	}
	Table struct{ Fields []Field }
)

// Field is one entry of a table constructor. Key is nil for a list item.
type Field struct {
	Key, Value Expr
	Line       int
}

// Operator is a unary or binary operator.
type Operator uint8

// The operators, arithmetic first and comparisons next.
const (
	Add Operator = iota
	Subtract
	Multiply
	Divide
	Modulo
	Power
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	Concatenate
	And
	Or
	Negate
	Not
	Length
)

// IsComparison reports whether the operator is a comparison.
func (op Operator) IsComparison() bool { return op >= Equal && op <= GreaterEqual }

// Stmt is a statement and the line on which it starts.
type Stmt struct {
	Node Node
	Line int
}

// Node is what a statement does: one of the types below, or a *Call.
type Node interface{ stmt() }

// The statements.
type (
	Declare struct {
		Variables []*Variable
		Values    []Expr
	}
	Assign struct {
		Targets, Values []Expr
		Line            int
	}
	Do struct{ Body []Stmt }
	If struct {
		Branches []Branch
		Else     []Stmt
	}
	While  Branch
	Repeat Branch

	NumericFor struct {
		Variable           *Variable
		Start, Limit, Step Expr
		Body               []Stmt
		Line               int
	}
	GenericFor struct {
		Variables []*Variable
		Values    []Expr
		Body      []Stmt
		Line      int
	}
	Return struct{ Values []Expr }
	Break  struct{}
)

// Branch is a condition and the block that it governs.
type Branch struct {
	Condition Expr
	Body      []Stmt
}

// LoopSlots is the number of hidden locals in which a for loop keeps its state.
const LoopSlots = 3

func (Nil) expr()            {}
func (Bool) expr()           {}
func (Number) expr()         {}
func (String) expr()         {}
func (Vararg) expr()         {}
func (*Local) expr()         {}
func (*Upvalue) expr()       {}
func (*Global) expr()        {}
func (*Index) expr()         {}
func (*Call) expr()          {}
func (*Parenthesized) expr() {}
func (*Unary) expr()         {}
func (*Binary) expr()        {}
func (*Concat) expr()        {}
func (*Logical) expr()       {}
func (*Table) expr()         {}
func (*Function) expr()      {}

func (*Call) stmt()       {}
func (*Declare) stmt()    {}
func (*Assign) stmt()     {}
func (*Do) stmt()         {}
func (*If) stmt()         {}
func (*While) stmt()      {}
func (*Repeat) stmt()     {}
func (*NumericFor) stmt() {}
func (*GenericFor) stmt() {}
func (*Return) stmt()     {}
func (Break) stmt()       {}
