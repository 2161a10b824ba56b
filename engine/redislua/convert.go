package redislua

import (
	"math"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
	"txlab/engine/lua/stdlib"
	"txlab/engine/resp"
)

const (
	// MaxReplyDepth is how deep the tables that a script returns may nest. Deeper ones become an error in place.
	MaxReplyDepth = 1000
	// MaxReplyBytes bounds a script's reply, which can be far larger than its tables when they share parts.
	MaxReplyBytes = 128 << 20
	// replyItemBytes is what each item of a reply counts for.
	replyItemBytes = 64
)

// Errors in the arguments of a command.
const (
	errNoCommand    ReplyError = "Please specify at least one argument for this redis lib call"
	errArgumentType ReplyError = "Lua redis lib command arguments must be strings or integers"
)

// AppendArgs adds Lua values to a command as redis.call does. A command may not be empty.
func AppendArgs(args []string, values []lua.Value) ([]string, error) {
	for _, value := range values {
		switch value := value.(type) {
		case lua.String:
			args = append(args, string(value))
		case lua.Number:
			if value == 0 {
				args = append(args, "0") // -0 too
			} else if math.IsNaN(float64(value)) && libm.IsNegative(float64(value)) {
				args = append(args, "-nan")
			} else {
				args = append(args, resp.FormatDouble(float64(value)))
			}
		default:
			return nil, errArgumentType
		}
	}
	if len(args) == 0 {
		return nil, errNoCommand
	}
	return args, nil
}

// ToLua is a reply as redis.call returns it under a protocol. An error is a table with an err field.
func ToLua(c *lua.Call, reply resp.Value, protocol int) lua.Value {
	if protocol == 2 && reply.Kind >= resp.KindArray {
		reply = resp.Downgrade(reply)
	}
	builder := stdlib.Builder{Call: c}
	return toLua(&builder, &reply, protocol)
}

func toLua(builder *stdlib.Builder, reply *resp.Value, protocol int) lua.Value {
	builder.ChargeValue(len(reply.Str))
	switch reply.Kind {
	case resp.KindNull, resp.KindNullArray:
		if protocol == 2 {
			return lua.False
		}
		return lua.Nil
	case resp.KindInt:
		return lua.Number(reply.Int)
	case resp.KindBulk:
		return lua.String(reply.Str)
	case resp.KindBool:
		return lua.Bool(reply.Int != 0)
	case resp.KindStatus:
		return newTaggedTable(builder, "ok", lua.String(reply.Str))
	case resp.KindError:
		failure := newTaggedTable(builder, "err", lua.String(reply.Str))
		failure.SetString(countedField, lua.True)
		return failure
	case resp.KindDouble:
		return newTaggedTable(builder, "double", lua.Number(reply.Float()))
	case resp.KindBigNumber:
		return newTaggedTable(builder, "big_number", lua.String(reply.Str))
	case resp.KindVerbatim:
		format, text, _ := strings.Cut(reply.Str, ":")
		verbatim := newTaggedTable(builder, "string", lua.String(text))
		verbatim.SetString("format", lua.String(format))
		return newTaggedTable(builder, "verbatim_string", verbatim)
	case resp.KindMap:
		entries := builder.NewTable(0, len(reply.Items)/2)
		for i := 0; i+1 < len(reply.Items); i += 2 {
			entries.Set(toLua(builder, &reply.Items[i], protocol), toLua(builder, &reply.Items[i+1], protocol))
		}
		return newTaggedTable(builder, "map", entries)
	case resp.KindSet:
		members := builder.NewTable(0, len(reply.Items))
		for i := range reply.Items {
			members.Set(toLua(builder, &reply.Items[i], protocol), lua.True)
		}
		return newTaggedTable(builder, "set", members)
	}
	list := builder.NewTable(len(reply.Items), 0)
	for i := range reply.Items {
		list.SetInt(i+1, toLua(builder, &reply.Items[i], protocol))
	}
	return list
}

// countedField marks the error of a command, which the error statistics have counted already.
const countedField = "ignore_error_stats_update"

func newTaggedTable(builder *stdlib.Builder, tag string, value lua.Value) *lua.Table {
	t := builder.NewTable(0, 1)
	t.SetString(tag, value)
	return t
}

// toReply is the reply to a script that returns value, having chosen a protocol with redis.setresp.
func toReply(task *lua.Task, value lua.Value, protocol int) (reply resp.Value, isWithinLimit bool) {
	r := replyConverter{task: task, protocol: protocol, remainingBytes: MaxReplyBytes}
	if reply := r.convertValue(value, 0); r.remainingBytes >= 0 {
		return reply, true
	}
	return resp.Error("ERR the script's reply is too large: txlab allows " + formatMegabytes(MaxReplyBytes)), false
}

type replyConverter struct {
	task                     *lua.Task
	protocol, remainingBytes int
}

func (r *replyConverter) convertValue(value lua.Value, depth int) (reply resp.Value) {
	switch value := value.(type) {
	case lua.String:
		reply = resp.Bulk(string(value))
	case lua.Number:
		reply = resp.Int(libm.Int64(float64(value)))
	case lua.Bool:
		if r.protocol == 3 {
			reply = resp.Bool(bool(value))
		} else if value {
			reply = resp.Int(1)
		}
	case *lua.Table:
		reply = r.convertTable(value, depth+1)
	}
	r.remainingBytes -= replyItemBytes + len(reply.Str)
	return reply
}

var lineBreaksToSpaces = strings.NewReplacer("\r", " ", "\n", " ")

func newErrorReply(text string) resp.Value {
	return resp.Error(lineBreaksToSpaces.Replace(strings.TrimRight(libm.CString(text), "\r\n")))
}

func (r *replyConverter) convertTable(t *lua.Table, depth int) resp.Value {
	if depth > MaxReplyDepth {
		return resp.Error("ERR reached lua stack limit")
	}
	if reply, ok := convertTaggedScalar(t); ok {
		return reply
	}
	var items []resp.Value
	if entries, ok := t.GetString("map").(*lua.Table); ok {
		r.remainingBytes -= entries.SlotCount()
		for key, value := range r.task.Pairs(entries) {
			if items = append(items, r.convertValue(key, depth), r.convertValue(value, depth)); r.remainingBytes < 0 {
				break
			}
		}
		return resp.Map(items...)
	}
	if members, ok := t.GetString("set").(*lua.Table); ok {
		r.remainingBytes -= members.SlotCount()
		for member := range r.task.Pairs(members) {
			if items = append(items, r.convertValue(member, depth)); r.remainingBytes < 0 {
				break
			}
		}
		return resp.Set(items...)
	}
	for r.remainingBytes >= 0 && !lua.IsNil(t.GetInt(len(items)+1)) {
		items = append(items, r.convertValue(t.GetInt(len(items)+1), depth))
	}
	return resp.Array(items...)
}

// convertTaggedScalar is the reply that a table such as {ok="OK"} stands for.
func convertTaggedScalar(t *lua.Table) (reply resp.Value, ok bool) {
	if text, ok := t.GetString("err").(lua.String); ok {
		return newErrorReply(string(text)), true
	}
	if text, ok := t.GetString("ok").(lua.String); ok {
		return resp.Status(lineBreaksToSpaces.Replace(libm.CString(string(text)))), true
	}
	if number, ok := t.GetString("double").(lua.Number); ok {
		return resp.Double(float64(number)), true
	}
	if digits, ok := t.GetString("big_number").(lua.String); ok {
		return resp.Value{Kind: resp.KindBigNumber, Str: lineBreaksToSpaces.Replace(string(digits))}, true
	}
	if verbatim, ok := t.GetString("verbatim_string").(*lua.Table); ok {
		format, hasFormat := verbatim.GetString("format").(lua.String)
		text, hasText := verbatim.GetString("string").(lua.String)
		return resp.Value{Kind: resp.KindVerbatim, Str: (libm.CString(string(format)) + "   ")[:3] + ":" + string(text)}, hasFormat && hasText
	}
	return reply, false
}
