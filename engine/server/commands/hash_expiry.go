package commands

import (
	"math"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareHashExpiryCommands() []Spec {
	const (
		fields     = " FIELDS numfields field [field ...]"
		conditions = " [NX | XX | GT | LT]" + fields
	)
	return []Spec{
		{Name: "hexpire", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: seconds.bindHandler(handleHexpire),
			Syntax: "key seconds" + conditions, Summary: "Makes fields expire after some seconds."},
		{Name: "hpexpire", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: millis.bindHandler(handleHexpire),
			Syntax: "key milliseconds" + conditions, Summary: "Makes fields expire after some milliseconds."},
		{Name: "hexpireat", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: unixSeconds.bindHandler(handleHexpire),
			Syntax: "key unix-time-seconds" + conditions, Summary: "Makes fields expire at a Unix time in seconds."},
		{Name: "hpexpireat", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: unixMillis.bindHandler(handleHexpire),
			Syntax: "key unix-time-milliseconds" + conditions, Summary: "Makes fields expire at a Unix time in milliseconds."},
		{Name: "httl", Arity: -5, Flags: ReadOnly | Fast, Keys: OneKey, Run: seconds.bindHandler(handleHttl),
			Syntax: "key" + fields, Summary: "Returns the seconds that each field has left."},
		{Name: "hpttl", Arity: -5, Flags: ReadOnly | Fast, Keys: OneKey, Run: millis.bindHandler(handleHttl),
			Syntax: "key" + fields, Summary: "Returns the milliseconds that each field has left."},
		{Name: "hexpiretime", Arity: -5, Flags: ReadOnly | Fast, Keys: OneKey, Run: unixSeconds.bindHandler(handleHttl),
			Syntax: "key" + fields, Summary: "Returns when each field expires, as a Unix time in seconds."},
		{Name: "hpexpiretime", Arity: -5, Flags: ReadOnly | Fast, Keys: OneKey, Run: unixMillis.bindHandler(handleHttl),
			Syntax: "key" + fields, Summary: "Returns when each field expires, as a Unix time in milliseconds."},
		{Name: "hpersist", Arity: -5, Flags: Write | Fast, Keys: OneKey, Run: handleHpersist,
			Syntax: "key" + fields, Summary: "Stops fields from expiring."},
		{Name: "hgetdel", Arity: -5, Flags: Write | Fast, Keys: OneKey, Run: handleHgetdel,
			Syntax: "key" + fields, Summary: "Reads fields and deletes them."},
		{Name: "hgetex", Arity: -5, Flags: Write | Fast, Keys: OneKey, Run: handleHgetex,
			Syntax: "key [" + timeOptionsSyntax + " | PERSIST]" + fields, Summary: "Reads fields and changes when they expire."},
		{Name: "hsetex", Arity: -6, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleHsetex,
			Syntax:  "key [FNX | FXX] [" + timeOptionsSyntax + " | KEEPTTL] FIELDS numfields field value [field value ...]",
			Summary: "Stores fields, with one condition and one expiry for all."},
	}
}

// maxFieldDeadline is the latest that Redis can hold.
const maxFieldDeadline = 1<<46 - 1

var (
	replyNoField       = resp.Int(-2)
	errDuplicateFields = resp.Error("ERR FIELDS keyword specified multiple times")
	errFieldsMissing   = resp.Error("ERR missing FIELDS argument")
	errTooFewFields    = resp.Error("ERR wrong number of arguments")
)

func (c *Call) parseFieldDeadline(time string, unit timeUnit) int64 {
	n := c.ParseInt(time)
	if n < 0 {
		c.Fail(resp.Error("ERR invalid expire time, must be >= 0"))
	}
	return c.computeDeadline(n, unit, maxFieldDeadline)
}

// parseFieldsClause reads the arguments of a command that has FIELDS and no other option.
func (c *Call) parseFieldsClause() []string {
	if !IsKeyword(c.Args[2], "FIELDS") {
		c.Fail(resp.Error("ERR Mandatory argument FIELDS is missing or not at the right position"))
	}
	names := c.Args[4:]
	if c.ParseIntOr(c.Args[3], 1, math.MaxInt64, resp.Error("ERR Number of fields must be a positive integer")) != int64(len(names)) {
		c.Fail(resp.Error("ERR The `numfields` parameter must match the number of arguments"))
	}
	return names
}

// parseCountedFields reads the count after FIELDS, and then that many fields of width arguments each.
func (c *Call) parseCountedFields(o *OptionReader, width int, countError resp.Value) []string {
	argCount := width * int(c.ParseIntOr(o.Next(), 1, math.MaxInt32, countError))
	if argCount > len(o.Rest) {
		c.Fail(errTooFewFields)
		return nil
	}
	fields := o.Rest[:argCount]
	o.Rest = o.Rest[argCount:]
	return fields
}

// expiryEdit changes the deadlines of a hash's fields, and records which for the events.
type expiryEdit struct {
	*Call
	hash                         *keyspace.Hash
	deleted, expiring, persisted []string
}

// expireField sets an existing field's deadline, or deletes it if that has come. It replies as HEXPIRE does.
func (e *expiryEdit) expireField(name string, deadline int64) resp.Value {
	if deadline <= e.Now() {
		e.deleteField(name)
		e.CountExpiredField()
		return resp.Int(2)
	}
	e.hash.SetDeadline(name, deadline)
	e.expiring = append(e.expiring, name)
	return resp.Int(1)
}

func (e *expiryEdit) deleteField(name string) {
	e.hash.Delete(name)
	e.deleted = append(e.deleted, name)
}

// persistField replies as HPERSIST does.
func (e *expiryEdit) persistField(field keyspace.Field) resp.Value {
	if field.Deadline == 0 {
		return resp.Int(-1)
	}
	e.hash.SetDeadline(field.Name, 0)
	e.persisted = append(e.persisted, field.Name)
	return resp.Int(1)
}

// applyToFields replies for each field, with missing for those that are, and emits an event for what edit has changed.
func (e *expiryEdit) applyToFields(names []string, missing resp.Value, edit func(keyspace.Field) resp.Value) resp.Value {
	if e.Failed() {
		return e.Failure()
	}
	reply := e.ReplyForEach(names, func(name string) resp.Value {
		if field, found := e.hash.Get(name); found {
			return edit(field)
		}
		return missing
	})
	e.notifyChanges()
	return reply
}

func (e *expiryEdit) notifyChanges() {
	e.notifyFieldsChanged("hexpire", e.expiring)
	e.notifyFieldsChanged("hpersist", e.persisted)
	e.notifyFieldsChanged("hdel", e.deleted)
}

func (c *Call) editExpiries() expiryEdit {
	return expiryEdit{Call: c, hash: editValue[*keyspace.Hash](c, c.Args[1])}
}

func (e *expiryEdit) allowDeadlines() {
	if e.hash != nil && !e.Failed() {
		e.hash.AllowDeadlines()
	}
}

func handleHexpire(c *Call, unit timeUnit) resp.Value {
	e, deadline := c.editExpiries(), c.parseFieldDeadline(c.Args[2], unit)
	var names []string
	var conditions expiryConditions
	for o := c.ReadOptions(3); o.HasMore(); {
		switch word := o.Next(); {
		case parseExpiryCondition(word) != 0:
			conditions |= parseExpiryCondition(word)
		case !IsKeyword(word, "FIELDS"):
			c.Fail(errWithArgument("ERR unknown argument: ", word))
		case names != nil:
			c.Fail(errDuplicateFields)
		case len(o.Rest) < 2:
			c.Fail(resp.Error("ERR FIELDS requires at least numfields and one field argument"))
		default:
			names = c.parseCountedFields(&o, 1, resp.Error("ERR Parameter `numFields` should be greater than 0"))
		}
	}
	if names == nil {
		c.Fail(errFieldsMissing)
	}
	if conditions&(conditions-1) != 0 {
		c.Fail(resp.Error("ERR Multiple condition flags specified"))
	}
	e.allowDeadlines()
	return e.applyToFields(names, replyNoField, func(field keyspace.Field) resp.Value {
		if !conditions.allowsChange(field.Deadline, deadline) {
			return resp.Int(0)
		}
		return e.expireField(field.Name, deadline)
	})
}

func handleHttl(c *Call, unit timeUnit) resp.Value {
	hash := c.readHash()
	return c.ReplyForEach(c.parseFieldsClause(), func(name string) resp.Value {
		if field, found := hash.Get(name); found {
			return c.makeDeadlineReply(field.Deadline, unit, unit.millis-1)
		}
		return replyNoField
	})
}

func handleHpersist(c *Call) resp.Value {
	e := c.editExpiries()
	reply := e.applyToFields(c.parseFieldsClause(), replyNoField, e.persistField)
	c.CountChanges(min(len(e.persisted), 1))
	return reply
}

func handleHgetdel(c *Call) resp.Value {
	e := c.editExpiries()
	return e.applyToFields(c.parseFieldsClause(), resp.Null, func(field keyspace.Field) resp.Value {
		e.deleteField(field.Name)
		return resp.Bulk(field.Value)
	})
}

// parseFieldOptions are the arguments of HGETEX and HSETEX.
type fieldOptions struct {
	expiryOption
	deadline            int64
	ifNoneSet, ifAllSet bool
	args                []string // fields, or fields and values
}

func (c *Call) parseFieldOptions(isWrite bool) (f fieldOptions) {
	width, noTimeKeyword := 1, "PERSIST"
	if isWrite {
		width, noTimeKeyword = 2, "KEEPTTL"
	}
	for o := c.ReadOptions(2); o.HasMore(); {
		word := o.Next()
		switch expiry := parseExpiryOption(word); {
		case expiry.hasTime() || IsKeyword(word, noTimeKeyword):
			if f.isSet() {
				c.Fail(Errorf("ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", noTimeKeyword))
			} else if expiry.hasTime() && !o.HasMore() {
				c.Fail(resp.Error("ERR missing expire time"))
			} else if f.expiryOption = expiry; expiry.hasTime() {
				f.deadline = c.parseFieldDeadline(o.Next(), expiry.unit)
			}
		case isWrite && (IsKeyword(word, "FNX") || IsKeyword(word, "FXX")):
			if f.ifNoneSet || f.ifAllSet {
				c.Fail(resp.Error("ERR Only one of FXX or FNX arguments can be specified"))
			}
			f.ifNoneSet, f.ifAllSet = IsKeyword(word, "FNX"), IsKeyword(word, "FXX")
		case !IsKeyword(word, "FIELDS"):
			c.Fail(errWithArgument("ERR unknown argument: ", word))
		case f.args != nil:
			c.Fail(errDuplicateFields)
		case !o.HasMore():
			c.Fail(ErrArity(c.Name()))
		default:
			f.args = c.parseCountedFields(&o, width, resp.Error("ERR invalid number of fields"))
		}
	}
	if f.args == nil {
		c.Fail(errFieldsMissing)
	}
	return f
}

func handleHgetex(c *Call) resp.Value {
	e, options := c.editExpiries(), c.parseFieldOptions(false)
	values := c.listFieldValues(e.hash, options.args) // a reply that is too long is refused before anything changes
	if !options.isSet() {
		return values
	}
	e.allowDeadlines()
	return e.applyToFields(options.args, resp.Null, func(field keyspace.Field) resp.Value {
		if options.hasTime() {
			e.expireField(field.Name, options.deadline)
		} else {
			e.persistField(field)
		}
		return resp.Bulk(field.Value)
	})
}

func handleHsetex(c *Call) resp.Value {
	options := c.parseFieldOptions(true)
	hash, names := c.readHash(), extractFieldNames(options.args)
	if c.Failed() {
		return c.Failure()
	}
	for _, name := range names {
		if _, found := hash.Get(name); found && options.ifNoneSet || !found && options.ifAllSet {
			return resp.Int(0)
		}
	}
	e := expiryEdit{Call: c, hash: c.prepareHash(options.args)}
	for i, name := range names {
		e.hash.Set(name, options.args[2*i+1], options.isSet(), c.hashLimits())
	}
	c.notifyFieldsChanged("hset", names)
	if options.hasTime() {
		e.allowDeadlines()
		for _, name := range names {
			e.expireField(name, options.deadline)
		}
		e.notifyChanges()
	}
	return resp.Int(1)
}
