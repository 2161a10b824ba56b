package sim

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"txlab/engine/client"
	"txlab/engine/keyspace"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// maxSummaryKeys is how many keys an outcome's summary shows.
const maxSummaryKeys = 12

// GroupResults is how the copies of one client block have ended so far.
type GroupResults struct {
	Name string
	// Results are sorted by value.
	Results                                 []*client.Result
	CrashedCount, FailedCount, RunningCount int
}

// CollectResults has one entry for each client block.
func (s *State) CollectResults() (groups []GroupResults) {
	for i := range s.programs {
		if c := &s.model.Clients[i]; c.Copy == 1 {
			groups = append(groups, GroupResults{Name: c.Block.Name})
		}
		switch group, p := &groups[len(groups)-1], &s.programs[i]; p.status {
		case Done:
			group.Results = append(group.Results, p.state.Result)
		case Crashed:
			group.CrashedCount++
		case Failed:
			group.FailedCount++
		default:
			group.RunningCount++
		}
	}
	for _, group := range groups {
		slices.SortFunc(group.Results, client.CompareResults)
	}
	return groups
}

// listPrimaries yields the servers by index, with the current primary as server 1, and then any other node that follows none.
func (s *State) listPrimaries() iter.Seq2[int, *server.Server] {
	return func(yield func(int, *server.Server) bool) {
		for index, srv := range s.servers {
			if index == 0 {
				srv = s.servers[s.primary]
			} else if srv.IsReplica() || index == s.primary {
				continue
			}
			if !yield(index, srv) {
				return
			}
		}
	}
}

// AppendData adds the keys and values of every primary.
func (s *State) AppendData(b []byte) []byte {
	for _, srv := range s.listPrimaries() {
		b = delimit(srv.AppendOutcome(b))
	}
	return b
}

// OutcomeKey is equal for two states just when they have the same keys and values, and each client block has the
// same results and number of crashes.
func (s *State) OutcomeKey() xxh3.Uint128 {
	b := s.AppendData(nil)
	for _, group := range s.CollectResults() {
		b = appendInts(b, int64(group.CrashedCount), int64(len(group.Results)))
		for _, result := range group.Results {
			b = keyspace.AppendString(b, result.String())
		}
	}
	s.model.Meter.ChargeBytes(len(b))
	return xxh3.Hash128(b)
}

// Summarize is the outcome in one line.
func (s *State) Summarize() string {
	var parts, keys []string
	for _, group := range s.CollectResults() {
		parts = append(parts, group.Name+": "+group.String())
	}
	for key, value := range s.PreviewKeys() {
		keys = append(keys, key+" = "+value)
	}
	switch len(keys) {
	case 0:
		keys = []string{message.Format("sim.noKeys")}
	case maxSummaryKeys + 1:
		keys[maxSummaryKeys] = "…"
	}
	return strings.Join(append(parts, strings.Join(keys, ", ")), "; ")
}

func (g GroupResults) String() string {
	var items []string
	addItem := func(count int, text string) {
		if count > 1 {
			items = append(items, fmt.Sprintf("%s ×%d", text, count))
		} else if count == 1 {
			items = append(items, text)
		}
	}
	for first, i := 0, 1; i <= len(g.Results); i++ {
		if i == len(g.Results) || g.Results[i].String() != g.Results[first].String() {
			addItem(i-first, resp.Truncate(g.Results[first].String(), BriefLength))
			first = i
		}
	}
	addItem(g.CrashedCount, message.Format("sim.outcomeCrashed"))
	addItem(g.FailedCount, message.Format("sim.outcomeRaised"))
	addItem(g.RunningCount, message.Format("sim.outcomeRunning"))
	return strings.Join(items, ", ")
}

// PreviewKeys yields the first few keys, each with the start of its value.
func (s *State) PreviewKeys() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		count := 0
		for serverIndex, srv := range s.listPrimaries() {
			for db := range keyspace.Databases {
				for entry := range srv.Keyspace().DB(db).EntriesFrom("") {
					if count++; count > maxSummaryKeys+1 || !yield(s.model.FormatKeyRef(serverIndex, db, entry.Key), formatValue(entry.Value)) {
						return
					}
				}
			}
		}
	}
}
