package server

import (
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// baseMemory stands for what an empty Redis uses, so that a tiny maxmemory refuses writes here as it does there.
const baseMemory = 1 << 20

func (s *Server) usedMemory() int64 {
	s.keys.LogReadOfAll()
	return baseMemory + s.keys.Size()
}

// exceedsMaxMemory reports whether the maxmemory parameter is exceeded. A replica ignores it.
func (s *Server) exceedsMaxMemory() bool {
	return s.config.maxMemory > 0 && s.usedMemory() > s.config.maxMemory && !s.IsReplica()
}

const oomError = "OOM command not allowed when used memory > 'maxmemory'."

func (s *Server) hasCapacity(bytes int64) bool {
	return bytes <= s.options.MaxMemory-s.keys.Size()-s.ScriptBytes()
}

func (s *Server) errDataLimit() resp.Value {
	return s.raiseUnsupported("OOM txlab holds at most %s of data, and this command would need more", formatBytes(s.options.MaxMemory))
}

func estimateArgsSize(args []string) int64 {
	size := int64(len(args)) * commands.ArgumentOverhead
	for _, arg := range args {
		size += int64(len(arg))
	}
	return size
}

func (s *Server) errReplyLimit() resp.Value {
	return s.raiseUnsupported("OOM txlab gives replies of at most %s, and this one would be larger", formatBytes(s.options.MaxMemory))
}
