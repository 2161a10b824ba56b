package server_test

import (
	"testing"

	"txlab/engine/transcript"
)

const (
	transcripts        = "testdata/*.jsonl"
	clusterTranscripts = "testdata/cluster/*.jsonl"
	replicaTranscripts = "testdata/replicas/*.jsonl"
)

func TestTranscripts(t *testing.T) {
	transcript.Check(t, transcripts, func(*testing.T) transcript.Target { return transcript.NewEngine() })
}

func TestTranscriptsOfACluster(t *testing.T) {
	transcript.Check(t, clusterTranscripts, func(*testing.T) transcript.Target { return transcript.NewClusterEngine() })
}

func TestTranscriptsWithReplicas(t *testing.T) {
	transcript.Check(t, replicaTranscripts, func(*testing.T) transcript.Target { return transcript.NewReplicatedEngine() })
}
