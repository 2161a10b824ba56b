//go:build redis

package fuzz

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/transcript"
)

// startTime is off a whole second, as a real clock mostly is.
const startTime = transcript.StartTime + 250

// clock is the time of day of a real Redis, which stands still until it is set.
type clock struct{ file *os.File }

// frequentPasses make a server's background passes as frequent as they can be.
var frequentPasses = splitValues("--hz 500")

// startClock makes a clock for every server that the test starts afterwards.
func startClock(t *testing.T) (c clock) {
	dir := t.TempDir()
	library := filepath.Join(dir, "clock.so")
	output, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, "testdata/clock.c").CombinedOutput()
	require.NoError(t, err, "this needs a C compiler: %s", output)
	c.file, err = os.Create(filepath.Join(dir, "clock"))
	require.NoError(t, err)
	t.Cleanup(func() { c.file.Close() })
	require.NoError(t, c.set(startTime))
	t.Setenv("TXLAB_CLOCK", c.file.Name())
	t.Setenv("LD_PRELOAD", library)
	return c
}

func (c clock) set(now int64) error {
	_, err := c.file.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(now)), 0)
	return err
}
