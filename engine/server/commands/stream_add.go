package commands

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// The most that XCFGSET allows, as in Redis.
const (
	maxRetentionSeconds  = 86_400
	maxRetentionMessages = 10_000
)

// xaddRequest is a parsed XADD.
type xaddRequest struct {
	trim              trimOptions
	existingOnly      bool
	producer, message string // with IDMP; IDMPAUTO has no message
	id                streamID
	autoTime          bool
	autoSequence      bool
	fields            []string
}

func (a *xaddRequest) parseProducer(c *Call, o *OptionReader) bool {
	option := "IDMP"
	if o.Accept("IDMPAUTO", 1) {
		option = "IDMPAUTO"
	} else if !o.Accept("IDMP", 2) {
		return false
	}
	if a.producer != "" {
		c.Fail(resp.Error("ERR syntax error, IDMP/IDMPAUTO specified multiple times"))
	}
	if a.producer = o.Next(); a.producer == "" {
		c.Fail(Errorf("ERR syntax error, %s requires a non-empty producer ID", option))
	}
	if option == "IDMP" {
		if a.message = o.Next(); a.message == "" {
			c.Fail(resp.Error("ERR syntax error, IDMP requires a non-empty idempotent ID"))
		}
	}
	return true
}

func (a *xaddRequest) parseID(c *Call, arg string) {
	if a.autoTime = arg == "*"; a.autoTime {
		return
	}
	if time, auto := strings.CutSuffix(arg, "-*"); auto {
		a.autoSequence, arg = true, time+"-0"
	}
	if a.id = c.parseEntryID(arg); a.producer != "" {
		c.Fail(resp.Error("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs"))
	}
}

func (c *Call) parseXadd() (a xaddRequest) {
	for o := c.ReadOptions(2); o.HasMore(); {
		if o.Accept("NOMKSTREAM", 0) {
			a.existingOnly = true
		} else if !a.trim.parseOption(c, &o) && !a.parseProducer(c, &o) {
			a.parseID(c, o.Next())
			a.fields = o.Rest
			break
		}
	}
	a.trim.validate(c)
	if len(a.fields) == 0 || len(a.fields)%2 != 0 {
		c.Fail(ErrArity(c.Name()))
	}
	if a.id.IsZero() && !a.autoTime && !a.autoSequence {
		c.Fail(resp.Error("ERR The ID specified in XADD must be greater than 0-0"))
	}
	return a
}

// nextID computes the new entry's ID, or fails the call.
func (a *xaddRequest) nextID(c *Call, last streamID) streamID {
	id := a.id
	switch {
	case last == keyspace.LastStreamID:
		c.Fail(resp.Error("ERR The stream has exhausted the last possible ID, unable to add more items"))
	case a.autoTime:
		if id.Time = uint64(c.Clock()); id.Time <= last.Time {
			id = last.Next()
		}
	case a.autoSequence && id.Time == last.Time && last.Sequence < math.MaxUint64:
		id = last.Next()
	}
	if !last.Before(id) {
		c.Fail(resp.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item"))
	}
	return id
}

// hashFields names a message by its contents, whatever the order of its fields.
func hashFields(fields []string) string {
	var b []byte
	for _, pair := range slices.SortedFunc(slices.Chunk(fields, 2), slices.Compare) {
		b = keyspace.AppendStrings(b, pair)
	}
	digest := xxh3.Hash128(b).Bytes()
	return string(digest[:])
}

func handleXadd(c *Call) resp.Value {
	key, a := c.Args[1], c.parseXadd()
	if c.Failed() || a.existingOnly && !c.DB.Has(key) {
		return resp.Null
	}
	stream := editOrCreateValue(c, key, c.newStream)
	if c.Failed() {
		return c.Failure()
	}
	if a.producer != "" {
		if a.message == "" {
			a.message = hashFields(a.fields)
		}
		if id, isDuplicate := stream.FindIdempotencyRecord(a.producer, a.message, c.Clock()); isDuplicate {
			stream.CountDuplicate()
			return makeIDReply(id)
		}
	}
	id := a.nextID(c, stream.LastID)
	if c.Failed() {
		return c.Failure()
	}
	limits := keyspace.NodeLimits{Entries: c.Config.StreamNodeMaxEntries, Bytes: c.Config.StreamNodeMaxBytes}
	stream.Append(keyspace.StreamEntry{ID: id, Fields: slices.Clone(a.fields)}, limits)
	if a.producer != "" {
		stream.AddIdempotencyRecord(a.producer, a.message, id)
	}
	c.DB.NotifyChange(key, "xadd")
	if a.trim.isSet && stream.Trim(a.trim.Trim) > 0 {
		c.DB.NotifyChange(key, "xtrim")
		c.CountChanges(1)
	}
	return makeIDReply(id)
}

func handleXcfgset(c *Call) resp.Value {
	stream := c.editExistingStream()
	var specified keyspace.Retention
	set := func(setting *int64, name, arg string, maximum int64, unit string) {
		if *setting != 0 {
			c.Fail(Errorf("ERR %s specified multiple times", name))
		}
		if *setting = c.ParseInt(arg); *setting < 1 || *setting > maximum {
			c.Fail(Errorf("ERR %s must be between 1 and %d %s", name, maximum, unit))
		}
	}
	for o := c.ReadOptions(2); o.HasMore(); {
		switch {
		case o.Accept("IDMP-DURATION", 1):
			set(&specified.Seconds, "IDMP-DURATION", o.Next(), maxRetentionSeconds, "seconds")
		case o.Accept("IDMP-MAXSIZE", 1):
			set(&specified.Messages, "IDMP-MAXSIZE", o.Next(), maxRetentionMessages, "entries")
		default:
			c.Fail(ErrSyntax)
		}
	}
	if c.Failed() || len(c.Args) == 2 {
		return resp.Error("ERR At least one parameter must be specified")
	}
	old := stream.Retention()
	stream.SetRetention(keyspace.Retention{Seconds: cmp.Or(specified.Seconds, old.Seconds), Messages: cmp.Or(specified.Messages, old.Messages)})
	if stream.Retention() != old {
		c.CountChanges(1)
	}
	return resp.OK
}

func handleXidmprecord(c *Call) resp.Value {
	producer, message := c.Args[2], c.Args[3]
	id := c.parseEntryID(c.Args[4])
	if producer == "" {
		return resp.Error("ERR producer ID must be non-empty")
	} else if message == "" {
		return resp.Error("ERR idempotent ID must be non-empty")
	}
	stream := c.editExistingStream()
	if stream == nil || stream.Entry(id) == nil {
		return resp.Error("ERR No such message in stream")
	}
	if recordedID, found := stream.FindIdempotencyRecord(producer, message, c.Clock()); !found {
		stream.AddIdempotencyRecord(producer, message, id)
		c.CountChanges(1)
	} else if recordedID != id {
		return resp.Error("ERR IID already exists for this producer with a different stream ID")
	}
	return resp.OK
}
