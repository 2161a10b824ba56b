package client

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/resp"
)

// A client keeps this many printed lines, each of this many characters.
const maxPrintedLines, maxPrintedLength = 100_000, 1000

// Variable is a name in a program, and its value as the program's language would write it.
type Variable struct {
	Name, Value string
}

// Variables is a snapshot of a program's locals, formatted only when someone looks at it.
type Variables []lua.Variable

// NewVariables keeps values that another language has formatted.
func NewVariables(formatted []Variable) (variables Variables) {
	for _, variable := range formatted {
		variables = append(variables, lua.Variable{Name: variable.Name, Value: &lua.Userdata{Name: variable.Value}})
	}
	return variables
}

// snapshotLocals replaces each value that is mutable or large by its preview.
func snapshotLocals(locals []lua.Variable) Variables {
	const maxKeptLength = 64
	locals = slices.DeleteFunc(locals, func(v lua.Variable) bool { return strings.HasPrefix(v.Name, "(") })
	for i, local := range locals {
		switch value := local.Value.(type) {
		case lua.Number, lua.Bool:
			continue
		case lua.String:
			if len(value) <= maxKeptLength {
				continue
			}
		}
		locals[i].Value = &lua.Userdata{Name: formatPreview(local.Value, 2)}
	}
	return locals
}

// Format writes each value.
func (locals Variables) Format() (formatted []Variable) {
	for _, local := range locals {
		if preview, ok := local.Value.(*lua.Userdata); ok {
			formatted = append(formatted, Variable{local.Name, preview.Name})
		} else {
			formatted = append(formatted, Variable{local.Name, formatPreview(local.Value, 0)})
		}
	}
	return formatted
}

// PrintedLine is a linked list from the last line back, so that states share their earlier output.
type PrintedLine struct {
	text     string
	previous *PrintedLine
	number   int
}

// Append is the list with one more line, unless it is full. The receiver may be nil.
func (line *PrintedLine) Append(text string) *PrintedLine {
	next := &PrintedLine{text: strings.Clone(resp.Truncate(text, maxPrintedLength)), previous: line, number: 1}
	if line != nil {
		next.number += line.number
	}
	if next.number > maxPrintedLines {
		return line
	}
	if next.number == maxPrintedLines {
		next.text = message.Format("client.outputTruncated", "count", maxPrintedLines)
	}
	return next
}

// Tail lists the last lineCount lines in order.
func (line *PrintedLine) Tail(lineCount int) (lines []string) {
	for ; line != nil && len(lines) < lineCount; line = line.previous {
		lines = append(lines, line.text)
	}
	slices.Reverse(lines)
	return lines
}

// DescribeError is a Lua error's message without its position.
func DescribeError(e *lua.Error) string {
	switch e.Kind {
	case lua.OutOfSteps:
		return message.Format("client.outOfInstructions", "count", MaxInstructions)
	case lua.OutOfMemory:
		return message.Format("client.outOfMemory")
	}
	if table, ok := e.Value.(*lua.Table); ok {
		if text, ok := table.GetString("err").(lua.String); ok {
			return string(text)
		}
		return formatPreview(table, 2)
	}
	return resp.Truncate(strings.TrimPrefix(e.Message, chunkName+":"+strconv.Itoa(e.Line)+": "), maxPrintedLength)
}

// formatPreview writes any value briefly, at a cost that does not depend on its size.
func formatPreview(value lua.Value, depth int) string {
	const maxFields, maxTextLength = 8, 120
	switch value := value.(type) {
	case lua.String:
		return strconv.Quote(resp.Truncate(string(value), maxTextLength))
	case *lua.Table:
		if meta := value.Metatable(); meta != nil {
			if name, ok := meta.GetString("__name").(lua.String); ok {
				return resp.Truncate(string(name), maxTextLength)
			}
		}
		if depth == 0 {
			return "{…}"
		}
		var fields []string
		for k, v := range value.All() {
			if len(fields) == maxFields {
				fields = append(fields, "…")
				break
			}
			fields = append(fields, formatField(len(fields), k, formatPreview(k, 0), formatPreview(v, depth-1)))
		}
		if len(fields) > maxFields && value.Len() > maxFields {
			fields[maxFields] = message.Format("client.totalCount", "count", value.Len())
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	text, _ := formatScalar(value)
	return text
}
