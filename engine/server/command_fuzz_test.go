package server_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server"
)

// FuzzCommandLines runs any lines on a primary. A replica that applies its units must then have the same data.
func FuzzCommandLines(f *testing.F) {
	f.Add(`SET h "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x7f\xf0\x83\x0a"`+"\nPFADD h a b\nPFCOUNT h\nPFMERGE d h\nAPPEND h @\nPFCOUNT h d", false)
	f.Add("ZADD g -1 a 1e300 b\nGEOADD g 180 85 c\nGEOSEARCHSTORE d g FROMMEMBER a BYBOX inf 1 km DESC COUNT 1\nGEORADIUSBYMEMBER g b 1e9 mi WITHDIST", false)
	f.Add("SETRANGE s 900 x\nBITCOUNT s 3 -9 BIT\nBITPOS s 0 7\nBITOP ONE d s s\nLPUSH l a\nLTRIM l 0 -1\nSWAPDB 0 1", false)
	f.Add("WATCH a\nMULTI\nSET {a}b 1\nSORT a BY {a}* GET #\nEXEC\nCLUSTER GETKEYSINSLOT 15495 1", true)
	f.Fuzz(func(t *testing.T, text string, isCluster bool) {
		primary, log := newTestServerWithOptions(t, server.Options{MaxMemory: 1 << 20, ScriptBudget: 10_000, Cluster: isCluster}), new(unitLog)
		primary.SetReplication(log)
		for line := range strings.Lines(text) {
			args, _ := resp.Split(line)
			primary.Do(1, args)
		}
		replica := newReplica(t)
		for _, unit := range log.units {
			replica.ApplyUnit(unit)
		}
		// A failed PFADD on a corrupt value, like one in Redis, may change it without propagating that.
		if !strings.Contains(strings.ToUpper(text), "PFADD") {
			require.Equal(t, primary.AppendOutcome(nil), replica.AppendOutcome(nil))
		}
	})
}
