package lua

import (
	"strings"

	"txlab/engine/lua/libm"
)

// How long Lua lets a chunk's name be in a message.
const (
	runtimeNameLimit = 60
	syntaxNameLimit  = 80
)

// compileBytesPerSourceByte is about the most that compiling takes for a byte of source.
const compileBytesPerSourceByte = 64

func baseLoad(c *Call) int {
	name, reader := c.OptString(2, "=(load)"), c.CheckFunction(1)
	var text strings.Builder
	failure := c.protect(c.reg.top, func() {
		for {
			result := c.Call1(reader)
			fragment, ok := ToString(result)
			if !ok && !IsNil(result) {
				c.Errorf("reader function must return a string")
			}
			if fragment == "" {
				return
			}
			c.ReserveBytes(text.Len() + len(fragment))
			c.ChargeSteps(1 + len(fragment)/bytesPerStep)
			text.WriteString(fragment)
		}
	})
	if failure != nil {
		return c.Return(Nil, failure.Value)
	}
	return c.load(text.String(), name)
}

// load pushes source as a function, or nil and a message.
func (c *Call) load(text, source string) int {
	c.ReserveBytes(len(text) * compileBytesPerSourceByte)
	c.ChargeSteps(2*len(text) + len(source)/bytesPerStep + raiseSteps)
	source = libm.CString(source)
	chunk, err := compile(text, shortenChunkName(source, runtimeNameLimit), source, 1)
	if err != nil {
		err.Chunk = shortenChunkName(source, syntaxNameLimit)
		c.ChargeBytes(stringBytes + len(err.Error()))
		return c.Return(Nil, String(err.Error()))
	}
	c.ChargeBytes(chunk.bytes)
	return c.Return(chunk.Function())
}

// shortenChunkName returns a chunk's name for messages: "=name" as it is, the end of
// "@path", and otherwise the start of the source.
func shortenChunkName(source string, limit int) string {
	if name, ok := strings.CutPrefix(source, "="); ok {
		return name[:min(len(name), limit-1)]
	}
	if path, ok := strings.CutPrefix(source, "@"); ok {
		if maxLength := limit - 8; len(path) > maxLength {
			return "..." + path[len(path)-maxLength:]
		}
		return path
	}
	displayed := source[:min(len(source), limit-17)]
	if end := strings.IndexAny(displayed, "\n\r"); end >= 0 {
		displayed = displayed[:end]
	}
	if len(displayed) < len(source) {
		displayed += "..."
	}
	return `[string "` + displayed + `"]`
}
