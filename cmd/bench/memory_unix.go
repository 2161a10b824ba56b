//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// measurePeakMegabytes returns the largest resident set of a process that has ended.
func measurePeakMegabytes(state *os.ProcessState) float64 {
	kilobytes := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		kilobytes /= 1024 // macOS counts bytes
	}
	return kilobytes / 1024
}
