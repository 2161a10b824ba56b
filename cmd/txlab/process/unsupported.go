//go:build !unix

package process

import "txlab/engine/message"

// New fails, since a program is controlled through process groups and named pipes.
func New(Options) (Program, error) { return nil, message.New("process.needsUnix") }
