package client

import (
	"encoding/binary"

	"txlab/engine/lab"
	"txlab/engine/lua"
)

// CommandList is a program that sends fixed commands, whatever the replies.
type CommandList []lab.Command

// Start implements Program.
func (list CommandList) Start(Environment) Execution { return &listExecution{remaining: list} }

// MayReadIdentity implements Program.
func (CommandList) MayReadIdentity() bool { return false }

// MayDrawRandom implements Program.
func (CommandList) MayDrawRandom() bool { return false }

type listExecution struct{ remaining []lab.Command }

func (e *listExecution) Resume(_ *Input, out *Output) {
	if len(e.remaining) == 0 {
		out.SetResult(&Result{scalar: lua.True, key: "true"})
		return
	}
	out.Op, out.Line = Op{Args: e.remaining[0].Args, ReplyUnused: true, ErrorUnused: true}, e.remaining[0].Line
	e.remaining = e.remaining[1:]
}

func (e *listExecution) AppendFingerprint(b []byte) ([]byte, bool) {
	return binary.AppendUvarint(b, uint64(len(e.remaining))), true
}

func (*listExecution) Size() int64 { return 0 }

func (*listExecution) Close() {}
