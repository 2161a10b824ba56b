package keyspace

import (
	"slices"

	"github.com/google/btree"
)

// Hash maps fields to values, each of which may have a deadline.
// While it is packed, fields with a deadline come first, earliest first, as in Redis.
type Hash struct {
	dictionary[fieldValue]
	hasDeadlineEncoding bool                  // packed with capacity for deadlines: Redis's "listpackex"
	expiryIndex         *btree.BTreeG[ranked] // the deadlines of an unpacked hash; nil until there is one
	deadlines           timeSum               // of the schedule
}

type fieldValue struct {
	text     string
	deadline int64
}

// Field is one entry of a hash.
type Field struct {
	Name, Value string
	Deadline    int64 // 0 for none
}

func toField(entry *item[fieldValue]) Field {
	return Field{entry.name, entry.value.text, entry.value.deadline}
}

// NewHash makes an empty hash.
func NewHash() *Hash { return new(Hash) }

// Get finds a field. A nil hash has none.
func (h *Hash) Get(name string) (Field, bool) {
	if h != nil {
		target := newItem[fieldValue](name)
		if entry, _ := h.find(&target); entry != nil {
			return toField(entry), true
		}
	}
	return Field{}, false
}

// At returns the field at a position in the order of All.
func (h *Hash) At(index int) Field { return toField(h.at(index)) }

// All yields the fields. The hash must not change meanwhile.
func (h *Hash) All(yield func(Field) bool) {
	h.each(func(entry *item[fieldValue]) bool { return yield(toField(entry)) })
}

// Set stores a field's value, and reports whether the field is new. Any deadline is dropped unless it is to be kept.
func (h *Hash) Set(name, value string, keepDeadline bool, limits PackLimits) bool {
	if max(len(name), len(value)) > limits.Value {
		h.Unpack()
	}
	next := newItem[fieldValue](name)
	next.value.text = value
	old, position := h.find(&next)
	switch {
	case old == nil:
		h.insert(&next)
	case keepDeadline || old.value.deadline == 0:
		next.name, next.value.deadline = old.name, old.value.deadline
		h.bytes += int64(len(value) - len(old.value.text))
		if h.IsPacked() {
			*old = next
		} else {
			h.put(&next)
		}
	default:
		h.removeItem(old, position)
		h.insert(&next)
	}
	if h.Len() > limits.Entries {
		h.Unpack()
	}
	return old == nil
}

// Delete removes a field, and reports whether it was there.
func (h *Hash) Delete(name string) bool {
	target := newItem[fieldValue](name)
	entry, position := h.find(&target)
	if entry != nil {
		h.removeItem(entry, position)
	}
	return entry != nil
}

// AllowDeadlines changes the encoding as any attempt to set a deadline does in Redis.
func (h *Hash) AllowDeadlines() { h.hasDeadlineEncoding = h.IsPacked() }

// SetDeadline sets when an existing field expires, or 0 for never.
func (h *Hash) SetDeadline(name string, deadline int64) {
	h.AllowDeadlines()
	next := newItem[fieldValue](name)
	old, position := h.find(&next)
	next.value = fieldValue{old.value.text, deadline}
	h.removeItem(old, position)
	h.insert(&next)
}

// Unpack changes to the encoding "hashtable".
func (h *Hash) Unpack() {
	for i := range h.packed {
		h.addToExpiryIndex(&h.packed[i])
	}
	h.hasDeadlineEncoding = false
	h.dictionary.Unpack()
}

func (h *Hash) insert(entry *item[fieldValue]) {
	h.bytes += int64(len(entry.name) + len(entry.value.text))
	if !h.IsPacked() {
		h.put(entry)
		h.addToExpiryIndex(entry)
		return
	}
	position := len(h.packed)
	if deadline := entry.value.deadline; deadline != 0 {
		position = 0
		for position < len(h.packed) && h.packed[position].value.deadline != 0 && h.packed[position].value.deadline < deadline {
			position++
		}
	}
	h.packed = slices.Insert(h.packed, position, *entry)
}

func (h *Hash) addToExpiryIndex(entry *item[fieldValue]) {
	if entry.value.deadline == 0 {
		return
	}
	if h.expiryIndex == nil {
		h.expiryIndex = newRankedTree()
	}
	h.expiryIndex.ReplaceOrInsert(ranked{entry.value.deadline, entry.name})
	h.deadlines.add([]byte(entry.name), entry.value.deadline, 1)
}

func (h *Hash) removeItem(entry *item[fieldValue], position int) {
	h.bytes -= int64(len(entry.name) + len(entry.value.text))
	if h.expiryIndex != nil && entry.value.deadline != 0 {
		h.expiryIndex.Delete(ranked{entry.value.deadline, entry.name})
		h.deadlines.add([]byte(entry.name), entry.value.deadline, -1)
	}
	h.remove(entry, position)
}

// findEarliestDeadline returns the next field to expire, with a rank of 0 if none will.
func (h *Hash) findEarliestDeadline() (next ranked) {
	if h.expiryIndex != nil {
		next, _ = h.expiryIndex.Min()
	} else if len(h.packed) > 0 {
		next = ranked{h.packed[0].value.deadline, h.packed[0].name}
	}
	return next
}

// NextDeadline returns the earliest deadline of any field, or 0.
func (h *Hash) NextDeadline() int64 { return h.findEarliestDeadline().rank }

// Expire removes the fields whose deadline is at or before now, and names them.
func (h *Hash) Expire(now int64) (names []string) {
	for next := h.findEarliestDeadline(); next.rank != 0 && next.rank <= now; next = h.findEarliestDeadline() {
		h.Delete(next.key)
		names = append(names, next.key)
	}
	return names
}

func (h *Hash) Type() Type { return TypeHash }

func (h *Hash) Encoding() string {
	switch {
	case !h.IsPacked():
		return "hashtable"
	case h.hasDeadlineEncoding:
		return "listpackex"
	}
	return "listpack"
}

func (h *Hash) Clone() Value {
	clone := &Hash{dictionary: h.clone(), hasDeadlineEncoding: h.hasDeadlineEncoding, deadlines: h.deadlines}
	if h.expiryIndex != nil {
		clone.expiryIndex = h.expiryIndex.Clone()
	}
	return clone
}

func appendField(b []byte, entry *item[fieldValue]) []byte {
	return AppendString(AppendString(b, entry.name), entry.value.text)
}

func (h *Hash) AppendFingerprint(b []byte, now int64) []byte {
	b = AppendBool(h.appendInOrder(b, appendField), h.hasDeadlineEncoding)
	for i := 0; i < len(h.packed) && h.packed[i].value.deadline != 0; i++ {
		b = AppendDeadline(b, h.packed[i].value.deadline, now)
	}
	return h.deadlines.appendFingerprint(AppendDeadline(b, 0, now), now)
}

func (h *Hash) AppendOutcome(b []byte) []byte { return h.appendContents(b, appendField) }

func (h *Hash) Preview(limit int) []Element {
	return h.preview(limit, func(entry *item[fieldValue]) Element {
		return Element{Name: entry.name, Value: entry.value.text, Deadline: entry.value.deadline}
	})
}
