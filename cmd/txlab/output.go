package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/spf13/cobra"

	"txlab/engine/message"
	"txlab/engine/resp"
)

// printLine prints one line with control characters escaped, since labs and file names are untrusted.
func printLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, strings.TrimRight(resp.EscapeControls(fmt.Sprintf(format, args...)), " "))
}

// printMessage prints a catalog message after indent spaces.
func printMessage(out io.Writer, indent int, text message.Message) {
	printLine(out, "%*s%s", indent, "", text)
}

func printFormattedWarning(command *cobra.Command, format string, args ...any) {
	printLine(command.ErrOrStderr(), "%s", message.Format("cli.warningLine", "text", fmt.Sprintf(format, args...)))
}

// padToWidth counts terminal columns, of which a Chinese character takes two.
func padToWidth(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
