package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// progressLine rewrites one line of a terminal, or adds a line to a log every two seconds.
type progressLine struct {
	out        io.Writer
	isTerminal bool
	lastUpdate time.Time
}

func newProgressLine(command *cobra.Command) *progressLine {
	file, isFile := command.ErrOrStderr().(*os.File)
	return &progressLine{out: command.ErrOrStderr(), isTerminal: isFile && term.IsTerminal(int(file.Fd())), lastUpdate: time.Now()}
}

// update calls formatText only when the line is due.
func (p *progressLine) update(formatText func() string) {
	interval, format := 2*time.Second, "%s\n"
	if p.isTerminal {
		interval, format = 200*time.Millisecond, "\r%s\x1b[K"
	}
	if time.Since(p.lastUpdate) >= interval {
		p.lastUpdate = time.Now()
		fmt.Fprintf(p.out, format, formatText())
	}
}

func (p *progressLine) clear() {
	if p.isTerminal {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
