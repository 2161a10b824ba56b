package server_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/server"
	"txlab/engine/transcript"
)

func TestEveryCommandHasARecordedTranscript(t *testing.T) {
	paths, err := filepath.Glob(transcripts)
	require.NoError(t, err)
	clusterPaths, err := filepath.Glob(clusterTranscripts)
	require.NoError(t, err)
	recorded := map[string]bool{}
	for _, path := range append(paths, clusterPaths...) {
		cases, err := transcript.Load(path)
		require.NoError(t, err)
		for _, c := range cases {
			for _, args := range c.Commands() {
				recorded[server.ResolveCommandName(args)] = true
			}
		}
	}
	missing := map[string][]string{}
	for _, command := range server.ListCommands() {
		if !recorded[command.Name] {
			missing[command.Group] = append(missing[command.Group], command.Name)
		}
	}
	assert.Empty(t, missing, "record these from real Redis, as docs/transcripts.md describes")
}
