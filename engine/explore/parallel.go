package explore

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// The other cores expand the next states of the queue ahead of their visits, with read-only expanders. A visit gets from them
// exactly what it would have computed itself, at the same cost, so a report does not depend on the number of cores.

const (
	minBatchSize, maxBatchSize, chunkSize = 256, 4096, 32
	// A batch in which fewer than one state in minHitOdds could be expanded is followed by a pause of so many batches.
	minHitOdds, pauseBatchCount = 3, 4
)

type earlyExpansion struct {
	expansion
	owner *expander
}

type batch struct {
	workers []*expander
	// results are for the states from queueIndex on, of the queue at depth.
	results    []earlyExpansion
	depth      uint32
	queueIndex int
	// footprintVersion is what partial-order reduction had learned by then.
	footprintVersion int
	pauseLength      int
}

// findEarlyExpansion is nil if the state at the head of the queue must be expanded now.
func (g *graph) findEarlyExpansion() *earlyExpansion {
	b := &g.batch
	if b.depth != g.depth || g.queueIndex-b.queueIndex >= len(b.results) {
		ids := g.getQueue(g.depth)[g.queueIndex:]
		if b.pauseLength--; b.pauseLength > 0 || len(ids) < minBatchSize || len(b.workers) == 0 {
			return nil
		}
		g.expandBatch(ids[:min(len(ids), maxBatchSize)])
	}
	if result := &b.results[g.queueIndex-b.queueIndex]; result.isComplete && b.footprintVersion == g.space.footprints.getVersion() {
		return result
	}
	return nil
}

func newBatch(s *space) (b batch) {
	if count := runtime.GOMAXPROCS(0); count > 1 {
		for range count {
			b.workers = append(b.workers, &expander{stepper: newStepper(s, true)})
		}
	}
	return b
}

func (g *graph) expandBatch(ids []uint32) {
	b := &g.batch
	b.depth, b.queueIndex, b.footprintVersion = g.depth, g.queueIndex, g.space.footprints.getVersion()
	b.results = append(b.results[:0], make([]earlyExpansion, len(ids))...)
	var nextIndex, hitCount atomic.Int64
	var group sync.WaitGroup
	for _, x := range b.workers {
		group.Go(func() {
			x.reset()
			for start := int(nextIndex.Add(chunkSize)) - chunkSize; start < len(ids); start = int(nextIndex.Add(chunkSize)) - chunkSize {
				end := min(start+chunkSize, len(ids))
				hitCount.Add(g.expandChunk(x, ids[start:end], b.results[start:end]))
			}
		})
	}
	if group.Wait(); int(hitCount.Load())*minHitOdds < len(ids) {
		b.pauseLength = pauseBatchCount * maxBatchSize
	}
}

func (g *graph) expandChunk(x *expander, ids []uint32, results []earlyExpansion) (hitCount int64) {
	for i, id := range ids {
		e := x.expand(g.vectors.get(id), g.depth, allClients)
		if results[i] = (earlyExpansion{e, x}); !e.isComplete {
			continue
		}
		hitCount++
		g.vectors.prefetch(x.transitions[e.first:e.end], &x.prefetchSum)
		for j := e.first; j < e.end; j++ {
			if target, found := g.vectors.find(x.getVector(j), x.transitions[j].hash); found {
				x.transitions[j].target = target + 1
			}
		}
	}
	return hitCount
}
