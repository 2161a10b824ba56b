package playground

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

// testPage drives a playground as the worker does, through JSON, and keeps the views and the copy of the saved form.
type testPage struct {
	t      testing.TB
	engine *Playground
	time   time.Time
	views  protocol.Update
	saved  protocol.Saved
}

func newTestPage(t testing.TB, source string) *testPage {
	pg := &testPage{t: t}
	pg.engine = New(func() time.Time {
		pg.time = pg.time.Add(20 * time.Microsecond) // so that a slice of work ends
		return pg.time
	})
	t.Cleanup(func() { pg.openSaved(protocol.Saved{Format: Format}) })
	pg.openSaved(protocol.Saved{Format: Format, Seed: 1, Source: source})
	return pg
}

func readFlashSale(t testing.TB) string {
	source, err := os.ReadFile("testdata/flash-sale.md")
	require.NoError(t, err)
	return string(source)
}

func (pg *testPage) openSaved(saved protocol.Saved) {
	pg.saved = saved
	pg.saved.Actions = slices.Clone(saved.Actions)
	pg.call("open", saved)
}

// tryCall gives a call's error, and decodes its result into each of results.
func (pg *testPage) tryCall(method string, request any, results ...any) string {
	encoded, err := json.Marshal(request)
	require.NoError(pg.t, err)
	return pg.handleResponse(pg.engine.Call(append([]byte(method+" "), encoded...)), results...)
}

func (pg *testPage) call(method string, request any, results ...any) {
	pg.t.Helper()
	require.Empty(pg.t, pg.tryCall(method, request, results...))
}

func (pg *testPage) handleResponse(encoded []byte, results ...any) string {
	var actual struct {
		Result json.RawMessage
		Error  string
		Update *protocol.Update
	}
	require.NoError(pg.t, json.Unmarshal(encoded, &actual))
	for _, result := range results {
		if actual.Error == "" {
			require.NoError(pg.t, json.Unmarshal(actual.Result, result))
		}
	}
	if u := actual.Update; u != nil {
		v := &pg.views
		v.Lab, v.Race, v.Tabs, v.Keys = selectLatest(v.Lab, u.Lab), selectLatest(v.Race, u.Race), selectLatest(v.Tabs, u.Tabs), selectLatest(v.Keys, u.Keys)
		v.Timeline, v.Sample, v.Search = selectLatest(v.Timeline, u.Timeline), selectLatest(v.Sample, u.Sample), selectLatest(v.Search, u.Search)
		v.SafeActionCount, v.Journal, v.Notice = u.SafeActionCount, u.Journal, v.Notice+u.Notice
		if j := u.Journal; j != nil {
			actions := append(pg.saved.Actions[:j.KeptActionCount:len(pg.saved.Actions)], j.Actions...)
			pg.saved = protocol.Saved{Format: Format, Source: *selectLatest(&pg.saved.Source, j.Source), Seed: j.Seed, Solution: j.Solution, Consoles: j.Consoles, Actions: actions, Position: j.Position}
		}
	}
	return actual.Error
}

func selectLatest[T any](old, updated *T) *T {
	if updated != nil {
		return updated
	}
	return old
}

func (pg *testPage) runSlice() {
	if answer := pg.engine.RunSlice(); answer != nil {
		pg.handleResponse(answer)
	}
}

// runUntilIdle works until nothing is left that waits for nothing.
func (pg *testPage) runUntilIdle() {
	for pg.engine.GetSliceDelay() == 0 {
		pg.runSlice()
	}
}

// advanceTime lets real time pass.
func (pg *testPage) advanceTime(d time.Duration) {
	for until := pg.time.Add(d); pg.time.Before(until); {
		step := until.Sub(pg.time)
		if due := pg.engine.GetSliceDelay(); due >= 0 {
			step = min(step, time.Duration(due)*time.Millisecond)
		}
		pg.time = pg.time.Add(step)
		pg.runSlice()
	}
}

func (pg *testPage) getTab(label string) protocol.TabView {
	i := slices.IndexFunc(pg.views.Tabs.Tabs, func(tab protocol.TabView) bool { return tab.Label == label })
	require.GreaterOrEqual(pg.t, i, 0, "no tab %s", label)
	return pg.views.Tabs.Tabs[i]
}

func (pg *testPage) getEntryTexts(label string) (texts []string) {
	for _, entry := range pg.getTab(label).Detail.Entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

func (pg *testPage) getLastEntry(label string) protocol.Entry {
	entries := pg.getTab(label).Detail.Entries
	return entries[len(entries)-1]
}

// sendCommands types into a console and gives its last entry's text.
func (pg *testPage) sendCommands(label, text string) string {
	pg.t.Helper()
	pg.call("sendCommands", protocol.CommandsRequest{Label: label, Text: text})
	return pg.getLastEntry(label).Text
}

func (pg *testPage) applyActions(actions ...string) {
	pg.t.Helper()
	for _, action := range actions {
		pg.call("applyAction", protocol.Text{Text: action})
	}
}

func (pg *testPage) getKeys() map[string]string {
	values := map[string]string{}
	for _, key := range pg.views.Keys.Keys {
		values[key.Name] = key.Value
	}
	return values
}
