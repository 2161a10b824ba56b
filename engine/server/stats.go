package server

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// maxErrorCodes bounds the error statistics, since scripts can invent codes.
const maxErrorCodes = 128

// stats is what INFO counts.
type stats struct {
	startTime    int64
	lastClientID int64
	peakSize     int64 // of the data
	changes      int64
	counters
}

// counters is what CONFIG RESETSTAT clears.
type counters struct {
	connections, rejectedConnections int64
	commands, errorReplies           int64
	bytesIn, bytesOut                int64
	hits, misses                     int64
	expiredKeys, expiredFields       int64
	evictedKeys                      int64

	// The lists hold only what has been seen, which keeps them cheap to copy after a snapshot.
	byCommand []commandCount
	byError   []errorCount
	ownsLists bool
}

type commandCount struct {
	command                 *Command
	calls, rejected, failed int64
}

type errorCount struct {
	code  string
	count int64
}

func (st *stats) ownLists() {
	if !st.ownsLists {
		st.byCommand, st.byError, st.ownsLists = slices.Clone(st.byCommand), slices.Clone(st.byError), true
	}
}

func (st *stats) getCommandCounts(command *Command) *commandCount {
	st.ownLists()
	for i := range st.byCommand {
		if st.byCommand[i].command == command {
			return &st.byCommand[i]
		}
	}
	st.byCommand = append(st.byCommand, commandCount{command: command})
	return &st.byCommand[len(st.byCommand)-1]
}

// CountTraffic records for INFO the bytes that were received and sent.
func (s *Server) CountTraffic(bytesIn, bytesOut int) {
	s.stats.bytesIn += int64(bytesIn)
	s.stats.bytesOut += int64(bytesOut)
}

func (st *stats) countCall(command *Command) {
	st.commands++
	st.getCommandCounts(command).calls++
}

func (st *stats) countFailure(command *Command, failure resp.Value) {
	st.getCommandCounts(command).failed++
	st.countError(failure)
}

// countRejection counts a command that was refused without being run. It is nil if unknown.
func (st *stats) countRejection(command *Command, rejection resp.Value) {
	if command != nil && command.Flags&commands.Unimplemented == 0 {
		st.getCommandCounts(command).rejected++
	}
	st.countError(rejection)
}

func (st *stats) countError(failure resp.Value) {
	st.errorReplies++
	st.ownLists()
	code, _, found := strings.Cut(commands.TruncateCString(failure.Str, 32), " ")
	if !found {
		code = "ERR"
	}
	i, found := slices.BinarySearchFunc(st.byError, code, func(e errorCount, code string) int { return strings.Compare(e.code, code) })
	if found {
		st.byError[i].count++
	} else if len(st.byError) < maxErrorCodes {
		st.byError = slices.Insert(st.byError, i, errorCount{code, 1})
	}
}

func (st *stats) sortedByCommand() []commandCount {
	return slices.SortedFunc(slices.Values(st.byCommand), func(a, b commandCount) int { return compareNames(a.command, b.command) })
}

func (st *stats) appendFingerprint(b []byte, now int64) []byte {
	b = appendInts(b, now-st.startTime, st.lastClientID, st.peakSize, st.changes, st.bytesIn, st.bytesOut, st.connections, st.rejectedConnections,
		st.commands, st.errorReplies, st.hits, st.misses, st.expiredKeys, st.expiredFields, st.evictedKeys,
		int64(len(st.byCommand)), int64(len(st.byError)))
	for _, count := range st.sortedByCommand() {
		b = appendInts(keyspace.AppendString(b, count.command.Name), count.calls, count.rejected, count.failed)
	}
	for _, count := range st.byError {
		b = appendInts(keyspace.AppendString(b, count.code), count.count)
	}
	return b
}

// formatBytes writes a size as INFO does.
func formatBytes(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10) + "B"
	}
	size, units := float64(n)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return strconv.FormatFloat(size, 'f', 2, 64) + units[:1]
}
