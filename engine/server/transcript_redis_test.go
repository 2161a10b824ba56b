//go:build redis

package server_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/transcript"
)

func TestRedisMatchesRecordedReplies(t *testing.T) {
	transcript.Check(t, transcripts, func(t *testing.T) transcript.Target { return transcript.StartRedis(t) })
}

func TestRedisMatchesRecordedRepliesOfACluster(t *testing.T) {
	transcript.Check(t, clusterTranscripts, func(t *testing.T) transcript.Target {
		t.Parallel() // a node refuses commands for its first two seconds
		redis, err := transcript.LaunchClusterNode()
		require.NoError(t, err)
		return redis
	})
}

func TestRedisMatchesRecordedRepliesWithReplicas(t *testing.T) {
	transcript.Check(t, replicaTranscripts, func(t *testing.T) transcript.Target {
		redis, err := transcript.LaunchReplicatedRedis()
		require.NoError(t, err)
		return redis
	})
}
