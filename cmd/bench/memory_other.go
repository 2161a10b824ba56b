//go:build !unix

package main

import (
	"math"
	"os"
)

// measurePeakMegabytes has no measurement on this system.
func measurePeakMegabytes(*os.ProcessState) float64 { return math.NaN() }
