package playground

import (
	"iter"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// previewItems and previewLength bound a value on one line.
	previewItems, previewLength = 10, 120
)

// keyRef identifies a key. Servers count from 0.
type keyRef struct {
	server, db int
	key        string
}

// scanPrefix yields a database's entries whose keys start with a prefix.
func scanPrefix(db keyspace.DB, prefix string) iter.Seq[*keyspace.Entry] {
	return func(yield func(*keyspace.Entry) bool) {
		for entry := range db.EntriesFrom(prefix) {
			if !strings.HasPrefix(entry.Key, prefix) || !yield(entry) {
				return
			}
		}
	}
}

// listDatabases yields the viewport's non-empty databases, each with its server's index.
func (p *Playground) listDatabases() iter.Seq2[int, keyspace.DB] {
	return func(yield func(int, keyspace.DB) bool) {
		for server := range p.run.Model().Lab.Settings.NodeCount() {
			for index := range keyspace.Databases {
				db := p.run.State().Server(server).Keyspace().DB(index)
				if db.Len() > 0 && (p.viewport.Server == 0 || p.viewport.Server == server+1) && !yield(server, db) {
					return
				}
			}
		}
	}
}

func (p *Playground) countKeys(db keyspace.DB) (count int) {
	if p.viewport.Filter == "" {
		return db.Len()
	}
	for range scanPrefix(db, p.viewport.Filter) {
		count++
	}
	return count
}

func (p *Playground) buildKeysView(now int64, clients []sim.ClientView) *protocol.KeysView {
	view := &protocol.KeysView{}
	keyCounts := map[int]int{}
	for server, db := range p.listDatabases() {
		count := p.countKeys(db)
		keyCounts[server] += count
		view.Total, view.RowCount = view.Total+count, max(view.RowCount, keyCounts[server])
	}
	// When keys are deleted, the window moves back to stay full.
	window := p.viewport.Keys
	window.Offset = min(window.Offset, view.RowCount-min(window.Count, protocol.MaxWindow))
	from, to := window.Clamp(view.RowCount)
	view.Offset = from
	rows, scannedCounts := map[keyRef]int{}, map[int]int{}
	for server, db := range p.listDatabases() {
		for entry := range scanPrefix(db, p.viewport.Filter) {
			if scannedCounts[server] == to {
				break
			}
			if scannedCounts[server]++; scannedCounts[server] > from {
				rows[keyRef{server, db.Index(), entry.Key}] = len(view.Keys)
				view.Keys = append(view.Keys, buildKeyView(server, db.Index(), entry, sim.Epoch+now))
			}
		}
	}
	for lane, client := range clients {
		for _, c := range client.Connections {
			for _, watch := range c.Watches {
				if row, isVisible := rows[keyRef{c.Server, watch.DB, watch.Key}]; isVisible {
					view.Keys[row].Watchers = append(view.Keys[row].Watchers, protocol.Watcher{Label: p.getLabel(lane), Lane: lane, Dirty: watch.Dirty})
				}
			}
		}
	}
	if writes := sliceBefore(p.index.writes, p.run.Position()); len(writes) > 0 {
		index := int(writes[len(writes)-1])
		changes := p.index.actions[index].Changes
		view.ChangedStep, view.Changes = p.index.getStepNumber(index), buildChangeViews(truncateList(changes))
		for _, change := range changes {
			if row, isVisible := rows[keyRef{change.Server, change.DB, change.Key}]; isVisible {
				view.Keys[row].Changed = true
			}
		}
	}
	return view
}

func buildChangeViews(changes []sim.Change) []protocol.ChangeView {
	views := make([]protocol.ChangeView, len(changes))
	for i, change := range changes {
		views[i] = protocol.ChangeView{Server: change.Server + 1, DB: change.DB, Event: change.Event}
		if change.Event != "flushdb" && change.Event != "swapdb" {
			views[i].Key = formatKeyName(change.Key)
		}
	}
	return views
}

func formatKeyName(key string) string { return resp.Quote(resp.Truncate(key, maxLineLength)) }

func buildKeyView(server, db int, entry *keyspace.Entry, now int64) protocol.KeyView {
	view := protocol.KeyView{Server: server + 1, DB: db, Name: formatKeyName(entry.Key), Type: entry.Value.Type().String(), Size: entry.Value.Len()}
	view.Value, view.Digest = formatPreview(entry.Value), digestKey(entry.Key)
	if entry.Deadline != 0 {
		view.TTLMs = new(entry.Deadline - now)
	}
	return view
}

// formatPreview is a value on one line, in the notation of the timeline's replies.
func formatPreview(value keyspace.Value) string {
	if value == nil {
		return ""
	}
	elements := value.Preview(previewItems)
	reply := resp.Value{Kind: resp.KindMap}
	for _, e := range elements {
		switch value.Type() {
		case keyspace.TypeString:
			reply = resp.Bulk(e.Value)
		case keyspace.TypeList:
			reply = resp.Array(append(reply.Items, resp.Bulk(e.Value))...)
		case keyspace.TypeSet:
			reply = resp.Set(append(reply.Items, resp.Bulk(e.Value))...)
		case keyspace.TypeSortedSet:
			reply.Items = append(reply.Items, resp.Bulk(e.Name), resp.Status(e.Value))
		case keyspace.TypeHash:
			reply.Items = append(reply.Items, resp.Bulk(e.Name), resp.Bulk(e.Value))
		case keyspace.TypeStream:
			reply.Items = append(reply.Items, resp.Status(e.Name), resp.Bulks(truncateList(e.Fields)))
		}
	}
	line := resp.FormatBrief(reply, previewLength)
	if value.Type() != keyspace.TypeString && value.Len() > len(elements) && !strings.HasSuffix(line, "…") {
		return line[:len(line)-1] + ", …" + line[len(line)-1:]
	}
	return line
}
