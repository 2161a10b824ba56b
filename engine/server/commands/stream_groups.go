package commands

import (
	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

// groupKey is the key of a subcommand.
var groupKey = KeyRange(2, 2, 1)

func declareStreamGroupCommands() []Spec {
	return []Spec{
		{Name: "xgroup", Arity: -2, Summary: "Manages a stream's consumer groups."},
		{Name: "xgroup|create", Arity: -5, Flags: Write | DenyOOM, Keys: groupKey, Run: handleXgroupCreate,
			Syntax: "key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]", Summary: "Makes a group that will read the entries after an ID."},
		{Name: "xgroup|setid", Arity: -5, Flags: Write, Keys: groupKey, Run: handleXgroupSetID,
			Syntax: "key group <id | $> [ENTRIESREAD entries-read]", Summary: "Moves a group to another position in its stream."},
		{Name: "xgroup|destroy", Arity: 4, Flags: Write, Keys: groupKey, Run: handleXgroupDestroy,
			Syntax: "key group", Summary: "Removes a group with its consumers and pending entries."},
		{Name: "xgroup|createconsumer", Arity: 5, Flags: Write | DenyOOM, Keys: groupKey, Run: handleXgroupCreateConsumer,
			Syntax: "key group consumer", Summary: "Adds a consumer to a group."},
		{Name: "xgroup|delconsumer", Arity: 5, Flags: Write, Keys: groupKey, Run: handleXgroupDelConsumer,
			Syntax: "key group consumer", Summary: "Removes a consumer, and counts the pending entries that go with it."},
	}
}

var errGroupNeedsKey = resp.Error("ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.")

func errNoGroup(key, group string) resp.Value {
	return Errorf("NOGROUP No such consumer group '%s' for key name '%s'", libm.CString(group), libm.CString(key))
}

func errNoKeyOrGroup(key, group, suffix string) resp.Value {
	return Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", libm.CString(key), libm.CString(group), suffix)
}

// editStreamGroups returns a stream whose groups are to change. Redis counts that as a read of the key.
func (c *Call) editStreamGroups(key string) *keyspace.Stream {
	if readSource[*keyspace.Stream](c, key) == nil {
		return nil
	}
	c.MarkForRecheck(key)
	return c.DB.Edit(key).(*keyspace.Stream)
}

// touchConsumer updates a consumer's seen time, and creates it if it is new.
func (c *Call) touchConsumer(key string, group keyspace.GroupEditor, consumer string) (isNew bool) {
	if isNew = group.AddConsumer(consumer, c.Now()); isNew {
		c.DB.NotifyQuietly(key, "xgroup-createconsumer")
	}
	group.TouchConsumer(consumer, c.Now(), false)
	return isNew
}

// deliverEntry assigns an entry to a consumer.
func (c *Call) deliverEntry(group keyspace.GroupEditor, id streamID, consumer string, time, deliveries int64) {
	group.Assign(id, consumer, time, deliveries)
	group.TouchConsumer(consumer, c.Now(), true)
}

// parseGroupOptions parses what follows the ID in XGROUP CREATE and SETID.
func (c *Call) parseGroupOptions(creating bool) (makeStream bool, entriesRead int64) {
	entriesRead = keyspace.UnknownCount
	for o := c.ReadOptions(5); o.HasMore(); {
		switch {
		case creating && o.Accept("MKSTREAM", 0):
			makeStream = true
		case o.Accept("ENTRIESREAD", 1):
			if entriesRead = c.ParseInt(o.Next()); entriesRead < keyspace.UnknownCount {
				c.Fail(resp.Error("ERR value for ENTRIESREAD must be positive or -1"))
			}
		default:
			c.Fail(c.ErrSubcommandSyntax())
		}
	}
	return makeStream, entriesRead
}

// editRequiredStream returns the stream of an XGROUP subcommand. A missing key fails the call.
func (c *Call) editRequiredStream() *keyspace.Stream {
	stream := editValue[*keyspace.Stream](c, c.Args[2])
	if stream == nil {
		c.Fail(errGroupNeedsKey)
	}
	return stream
}

// editRequiredGroup returns the group of an XGROUP subcommand, unless the call fails.
func (c *Call) editRequiredGroup() (group keyspace.GroupEditor) {
	if stream := c.editRequiredStream(); stream.Group(c.Args[3]) != nil {
		return stream.EditGroup(c.Args[3])
	}
	c.Fail(errNoGroup(c.Args[2], c.Args[3]))
	return group
}

func handleXgroupCreate(c *Call) resp.Value {
	key, name := c.Args[2], c.Args[3]
	makeStream, entriesRead := c.parseGroupOptions(true)
	if !makeStream || c.DB.Has(key) {
		c.editRequiredStream()
	}
	if len(c.Args) > 8 {
		c.Fail(c.ErrSubcommandSyntax())
	}
	var id streamID
	if c.Args[4] != "$" {
		id = c.parseEntryID(c.Args[4])
	}
	isNew, stream := !c.DB.Has(key), editOrCreateValue(c, key, c.newStream)
	if c.Failed() {
		return c.Failure()
	}
	if c.Args[4] == "$" {
		id = stream.LastID
	}
	if stream.Group(name) != nil {
		return resp.Error("BUSYGROUP Consumer Group name already exists")
	}
	stream.AddGroup(name, id, min(entriesRead, stream.EntriesAdded))
	if isNew {
		c.DB.NotifyChange(key, "xgroup-create")
	} else {
		c.DB.NotifyQuietly(key, "xgroup-create")
	}
	return resp.OK
}

func handleXgroupSetID(c *Call) resp.Value {
	_, entriesRead := c.parseGroupOptions(false)
	group := c.editRequiredGroup()
	if c.Failed() || len(c.Args) > 7 {
		return c.ErrSubcommandSyntax()
	}
	id := group.Stream.LastID
	if c.Args[4] != "$" {
		id = c.parseBoundID(c.Args[4], 0)
	}
	if !c.Failed() {
		group.LastID, group.EntriesRead = id, min(entriesRead, group.Stream.EntriesAdded)
		c.DB.NotifyQuietly(c.Args[2], "xgroup-setid")
	}
	return resp.OK
}

func handleXgroupDestroy(c *Call) resp.Value {
	stream := c.editRequiredStream()
	found := stream.Group(c.Args[3]) != nil
	if found {
		stream.RemoveGroup(c.Args[3])
		c.DB.NotifyQuietly(c.Args[2], "xgroup-destroy")
	}
	return BoolToInt(found)
}

func handleXgroupCreateConsumer(c *Call) resp.Value {
	group := c.editRequiredGroup()
	return BoolToInt(!c.Failed() && group.Consumer(c.Args[4]) == nil && c.touchConsumer(c.Args[2], group, c.Args[4]))
}

func handleXgroupDelConsumer(c *Call) resp.Value {
	group, name := c.editRequiredGroup(), c.Args[4]
	if c.Failed() || group.Consumer(name) == nil {
		return resp.Int(0)
	}
	pendingCount := group.Consumer(name).PendingCount()
	group.RemoveConsumer(name)
	c.DB.NotifyQuietly(c.Args[2], "xgroup-delconsumer")
	return resp.Int(pendingCount)
}
