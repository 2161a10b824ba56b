package playground

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"txlab/engine/explain"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// An entry is truncated at whichever limit comes first. Each further page is pageScale times as large.
	maxEntryBytes, maxEntryLines = 6000, 200
	pageScale                    = 10
	// maxCachedPages is the capacity of the cache of formatted entries.
	maxCachedPages = 4096
)

// transcript is a client's entries up to the position: those that actions produced, merged with a console's notices.
// An entry's ID is its index in that list.
type transcript struct {
	p          *Playground
	server     int // from 1; 0 for a program, which may use any
	lane       *lane
	entryCount int
	notices    []localEntry
	// hiddenCount counts the entries that CLEAR has hidden.
	hiddenCount int
}

func (p *Playground) getProgramTranscript(client int) transcript {
	l := p.index.lanes[client]
	return transcript{p: p, lane: l, entryCount: l.countEntriesBefore(p.run.Position())}
}

func (p *Playground) getConsoleTranscript(c *console) transcript {
	log := transcript{p: p, lane: &lane{}}
	if p.isConnected(c) {
		log = p.getProgramTranscript(p.getLane(c))
	}
	log.server, log.notices = c.Server, c.notices
	for len(log.notices) > 0 && log.notices[len(log.notices)-1].position > p.run.Position() {
		log.notices = log.notices[:len(log.notices)-1]
	}
	if c.clearedCount <= p.run.Position() {
		log.hiddenCount = log.lane.countEntriesBefore(c.clearedCount)
	}
	return log
}

func (c transcript) countEntries() int { return c.entryCount + len(c.notices) }

func (c transcript) getCurrentPrompt() string {
	return c.formatPrompt(c.lane.getPromptState(c.entryCount), c.server)
}

func (c transcript) formatPrompt(state promptState, server int) string {
	prompt := "txlab"
	if c.p.run.Model().Lab.Settings.NodeCount() > 1 && server > 0 {
		prompt = c.p.run.Model().Lab.Settings.NodeHost(server - 1)
	}
	if state.db > 0 {
		prompt += "[" + strconv.Itoa(int(state.db)) + "]"
	}
	if state.inMulti {
		prompt += "(TX)"
	}
	return prompt + ">"
}

// findEntry returns the notice or else the entry reference with this id.
func (c transcript) findEntry(id int) (*localEntry, entryRef) {
	refIndex := id
	for i := range c.notices {
		switch noticeID := c.lane.countEntriesBefore(c.notices[i].position) + i; {
		case noticeID == id:
			return &c.notices[i], entryRef{}
		case noticeID < id:
			refIndex--
		}
	}
	return nil, c.lane.entries[refIndex]
}

// listLatestEntries lists the last entries, and counts those before them.
func (c transcript) listLatestEntries(count int) (entries []protocol.Entry, earlierCount int) {
	first := max(c.countEntries()-count, c.hiddenCount)
	entries = make([]protocol.Entry, 0, c.countEntries()-first)
	for id := first; id < c.countEntries(); id++ {
		var entry protocol.Entry
		if notice, ref := c.findEntry(id); notice != nil {
			entry = notice.entry
		} else {
			entry = c.buildEntry(ref)
		}
		entry.ID = id
		entries = append(entries, entry)
	}
	return entries, first - c.hiddenCount
}

// pageKey identifies an entry's text, which never changes.
type pageKey struct {
	action *sim.Step
	part   int32
}

func (c transcript) buildEntry(r entryRef) protocol.Entry {
	p, a := c.p, c.p.index.actions[r.index]
	entry := protocol.Entry{Step: p.index.getStepNumber(int(r.index)), Kind: getEntryKind(a, r.part)}
	switch r.part {
	case commandPart:
		entry.Prompt = c.formatPrompt(r.promptState, a.Server+1)
	case replyPart:
		if a.Replied && (a.Kind == sim.ConsoleCommand || a.Reply.IsError()) {
			entry.Hint = p.getFirstPage(a, hintPart).Text
		}
	case abortPart:
		entry.Text, entry.CauseStep = explain.DescribeAbort(p.run, int(r.index)), p.index.getStepNumber(a.Conflict.StepIndex)
		return entry
	}
	page := p.getFirstPage(a, r.part)
	entry.Text, entry.NextOffset = page.Text, page.NextOffset
	return entry
}

func (p *Playground) getFirstPage(a *sim.Step, part int32) protocol.TextPage {
	page, found := p.viewCache.pages[pageKey{a, part}]
	if !found {
		if p.viewCache.pages == nil || len(p.viewCache.pages) >= maxCachedPages {
			p.viewCache.pages = map[pageKey]protocol.TextPage{}
		}
		page = p.formatPage(a, part, 0, 1)
		p.viewCache.pages[pageKey{a, part}] = page
	}
	return page
}

func getEntryKind(a *sim.Step, part int32) protocol.EntryKind {
	switch {
	case part == commandPart:
		return protocol.CommandEntry
	case part == abortPart:
		return protocol.AbortEntry
	case part == replyPart && (a.ConnectionLost || a.Kind.IsFault()), part >= 0 && a.Events[part].Kind == sim.Disconnected:
		return protocol.NoteEntry
	case part == replyPart && a.Reply.IsError(), part >= 0 && a.Events[part].Value.IsError():
		return protocol.ErrorEntry
	case part >= 0 && a.Events[part].Kind == sim.Message:
		return protocol.MessageEntry
	}
	return protocol.ReplyEntry
}

// formatPage formats an entry's text from a byte offset on.
func (p *Playground) formatPage(a *sim.Step, part int32, offset, scale int) protocol.TextPage {
	limit := offset + scale*maxEntryBytes + utf8.UTFMax
	var text string
	switch {
	case part == commandPart:
		if text = joinArguments(p.run.Model().SourceCommand(a), limit); a.Kind != sim.ConsoleCommand {
			text = p.run.Model().PrefixServer(a.Server, text)
		}
	case part == hintPart:
		if hint := lab.FindCommandHint(p.run.Model().SourceCommand(a), a.Reply.IsError()); hint != nil {
			text = message.Format("playground.hintLine", "hint", hint)
		}
	case part == replyPart && a.Kind == sim.Deliver:
		text = message.Format("playground.deliveredEntry", "command", sim.FormatCommand(p.run.Model().SourceCommand(a)))
	case part == replyPart && a.Kind.IsFault():
		text = "(" + explain.FormatBrief(p.run.Model(), a) + ")"
	case getEntryKind(a, part) == protocol.NoteEntry && a.Kind == sim.Reconnect:
		text = message.Format("playground.reconnected")
	case getEntryKind(a, part) == protocol.NoteEntry:
		text = message.Format("playground.connectionLostEntry")
	case part == replyPart, part == serverReplyPart:
		text = resp.FormatUpTo(convertReply(a.Reply, a.Protocol), limit)
	default:
		text = resp.FormatUpTo(convertReply(a.Events[part].Value, a.Events[part].Protocol), limit)
	}
	text = text[min(offset, len(text)):]
	end, lines := 0, 0
	for line := range strings.Lines(text) {
		if lines++; lines > scale*maxEntryLines || end > 0 && end+len(line) > scale*maxEntryBytes {
			break
		}
		end += len(line)
	}
	if end = findRuneStart(text, min(end, scale*maxEntryBytes)); end == len(text) {
		return protocol.TextPage{Text: text}
	}
	return protocol.TextPage{Text: strings.Clone(text[:end]), NextOffset: offset + end}
}

// convertReply converts a reply to the client's protocol. A verbatim string stays unquoted, as in redis-cli.
func convertReply(reply resp.Value, protocol int) resp.Value {
	if protocol == 3 || reply.Kind == resp.KindVerbatim {
		return reply
	}
	return resp.Downgrade(reply)
}

// ReadEntry implements protocol.Calls.
func (p *Playground) ReadEntry(request protocol.EntryRequest) (protocol.TextPage, error) {
	var log transcript
	if c, err := p.findConsole(request.Label); err == nil {
		log = p.getConsoleTranscript(c)
	} else if action, err := p.run.Model().ParseAction(request.Label); err == nil && action.Kind == sim.Send {
		log = p.getProgramTranscript(action.Client)
	}
	if request.Entry >= 0 && request.Entry < log.countEntries() && request.Offset >= 0 {
		if notice, r := log.findEntry(request.Entry); notice == nil && r.part != abortPart {
			return p.formatPage(p.index.actions[r.index], r.part, request.Offset, pageScale), nil
		}
	}
	return protocol.TextPage{}, message.New("playground.unknownEntry")
}
