package keyspace

import (
	"cmp"
	"iter"
	"math"
	"strings"
)

const (
	// UnknownCount stands for a group's count of entries read, or its lag, when deletions hide it.
	UnknownCount = -1
	// Never stands for the time of something that has not happened.
	Never = math.MinInt64
	// PendingSize is roughly what a pending entry costs.
	PendingSize = 112
)

// Group is a set of consumers that share a stream's entries among them.
type Group struct {
	Name        string
	LastID      StreamID // the last entry delivered
	EntriesRead int64

	pending       sequence[PendingEntry] // by ID
	byIdleTime    sequence[delivery]     // the same entries, from the longest idle
	consumers     sequence[Consumer]     // by name
	deliveryCount int64
}

// PendingEntry is an entry that was delivered and has not been acknowledged.
type PendingEntry struct {
	delivery
	Consumer   string
	Deliveries int64
}

type delivery struct {
	ID             StreamID
	Time           int64 // Never if its consumer released it, and then it has none
	sequenceNumber int64 // orders deliveries of the same time
}

// HasConsumer reports whether the entry has a consumer.
func (d *delivery) HasConsumer() bool { return d.Time != Never }

// IsIdleFor reports whether the entry has been idle for milliseconds. One that was released by XNACK is free to claim at once.
func (d *delivery) IsIdleFor(milliseconds, now int64) bool {
	return !d.HasConsumer() || now-d.Time >= milliseconds
}

func (d *delivery) compare(other *delivery) int {
	return cmp.Or(cmp.Compare(d.Time, other.Time), cmp.Compare(d.sequenceNumber, other.sequenceNumber))
}

// Consumer is a member of a group.
type Consumer struct {
	Name                 string
	SeenTime, ActiveTime int64 // when it last asked for entries, and last got any (or Never)
	pending              sequence[StreamID]
}

// PendingCount returns the number of entries that the consumer holds.
func (c *Consumer) PendingCount() int { return c.pending.count }

func (c *Consumer) findPendingIndex(id StreamID) int {
	return c.pending.search(func(other *StreamID) bool { return !other.Before(id) })
}

func (s *Stream) findGroupIndex(name string) (int, bool) {
	return s.groups.find(func(g *Group) int { return strings.Compare(g.Name, name) })
}

// Group returns the group with a name, or nil. It must not be changed. A nil stream has none.
func (s *Stream) Group(name string) *Group {
	if s != nil {
		if index, found := s.findGroupIndex(name); found {
			return s.groups.at(index)
		}
	}
	return nil
}

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int { return s.groups.count }

// Groups yields the groups by name.
func (s *Stream) Groups() iter.Seq[*Group] { return s.groups.all() }

// AddGroup adds a group with a new name.
func (s *Stream) AddGroup(name string, lastID StreamID, entriesRead int64) {
	index, _ := s.findGroupIndex(name)
	s.groups.insert(s.owner(), index, Group{Name: name, LastID: lastID, EntriesRead: entriesRead})
	s.bytes += itemOverhead + int64(len(name))
}

// RemoveGroup removes a group that exists.
func (s *Stream) RemoveGroup(name string) {
	index, _ := s.findGroupIndex(name)
	group := s.groups.at(index)
	s.bytes -= itemOverhead + int64(len(name)) + PendingSize*int64(group.pending.count)
	for consumer := range group.Consumers() {
		s.bytes -= itemOverhead + int64(len(consumer.Name))
		GroupEditor{group, s}.sumConsumerTimes(consumer, -1)
	}
	for d := range group.byIdleTime.all() {
		GroupEditor{group, s}.sumDeliveryTime(*d, -1)
	}
	s.groups.remove(s.owner(), index, index+1)
}

// hasDeletionsFrom reports whether an entry at or after an ID may have been deleted.
func (s *Stream) hasDeletionsFrom(id StreamID) bool {
	return s.Len() > 0 && !s.MaxDeleted.IsZero() && !s.MaxDeleted.Before(id)
}

// countAddedUpTo counts the entries ever added up to an ID, in the few cases where that is certain.
func (s *Stream) countAddedUpTo(id StreamID) int64 {
	first := s.FirstID()
	switch {
	case s.EntriesAdded == 0 || s.Len() == 0 && !s.LastID.Before(id):
		return s.EntriesAdded
	case !id.IsZero() && id.Before(s.MaxDeleted), s.LastID.Before(id):
		return UnknownCount
	case id == s.LastID:
		return s.EntriesAdded
	case first.Before(id), !s.MaxDeleted.IsZero() && !s.MaxDeleted.Before(first):
		return UnknownCount
	case id == first:
		return s.EntriesAdded - int64(s.Len()) + 1
	}
	return s.EntriesAdded - int64(s.Len())
}

// Lag counts the entries that a group has yet to read, unless deletions hide that.
func (s *Stream) Lag(g *Group) (lag int64, known bool) {
	read := g.EntriesRead
	switch first := s.FirstID(); {
	case s.EntriesAdded == 0 || s.Len() == 0:
		return 0, true
	case g.LastID.Before(first) && s.MaxDeleted.Before(first):
		return int64(s.Len()), true
	case read == UnknownCount || s.hasDeletionsFrom(g.LastID):
		read = s.countAddedUpTo(g.LastID)
	}
	return s.EntriesAdded - read, read != UnknownCount
}

func (g *Group) findConsumerIndex(name string) (int, bool) {
	return g.consumers.find(func(c *Consumer) int { return strings.Compare(c.Name, name) })
}

// Consumer returns the consumer with a name, or nil. It must not be changed.
func (g *Group) Consumer(name string) *Consumer {
	if index, found := g.findConsumerIndex(name); found {
		return g.consumers.at(index)
	}
	return nil
}

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.count }

// Consumers yields the consumers by name.
func (g *Group) Consumers() iter.Seq[*Consumer] { return g.consumers.all() }

func (g *Group) findPendingIndex(id StreamID) (int, bool) {
	return g.pending.find(func(p *PendingEntry) int { return p.ID.Compare(id) })
}

// Pending returns the record of an entry that is pending, or nil. It must not be changed.
func (g *Group) Pending(id StreamID) *PendingEntry {
	if index, found := g.findPendingIndex(id); found {
		return g.pending.at(index)
	}
	return nil
}

// PendingCount returns the number of pending entries.
func (g *Group) PendingCount() int { return g.pending.count }

// PendingAt returns a pending entry by its position in the order of IDs.
func (g *Group) PendingAt(index int) *PendingEntry { return g.pending.at(index) }

// UnownedCount returns the number of pending entries that were released by XNACK.
func (g *Group) UnownedCount() int { return g.byIdleTime.search((*delivery).HasConsumer) }

// PendingFrom yields the pending entries from an ID on: those of one consumer, or all if it is nil.
func (g *Group) PendingFrom(id StreamID, consumer *Consumer) iter.Seq[*PendingEntry] {
	if consumer == nil {
		from, _ := g.findPendingIndex(id)
		return g.pending.iterateRange(from, g.pending.count, false)
	}
	return func(yield func(*PendingEntry) bool) {
		consumer.pending.iterateRange(consumer.findPendingIndex(id), consumer.pending.count, false)(func(id *StreamID) bool { return yield(g.Pending(*id)) })
	}
}

// PendingByIdleTime yields the pending entries, from those that were released by XNACK to the latest delivered.
func (g *Group) PendingByIdleTime(yield func(*PendingEntry) bool) {
	g.byIdleTime.all()(func(d *delivery) bool { return yield(g.Pending(d.ID)) })
}

// appendGroup omits the times, which are in Stream.groupTimes, so that its digest can be cached.
func appendGroup(b []byte, g *Group) []byte {
	b = AppendInt(g.LastID.appendTo(AppendString(b, g.Name)), g.EntriesRead)
	b = g.pending.appendItems(b, func(b []byte, p *PendingEntry) []byte {
		return AppendInt(AppendString(p.ID.appendTo(b), p.Consumer), p.Deliveries)
	})
	b = g.byIdleTime.appendItems(b, func(b []byte, d *delivery) []byte { return d.ID.appendTo(b) })
	return g.consumers.appendItems(b, func(b []byte, c *Consumer) []byte { return AppendString(b, c.Name) })
}

// sumDeliveryTime adds a pending entry to Stream.groupTimes, or with a sign of -1 removes it.
func (g GroupEditor) sumDeliveryTime(d delivery, sign int64) {
	g.Stream.groupTimes.add(d.ID.appendTo(AppendString([]byte{'p'}, g.Name)), d.Time, sign)
}

// sumConsumerTimes does the same for a consumer.
func (g GroupEditor) sumConsumerTimes(c *Consumer, sign int64) {
	name := append(AppendString([]byte{'s'}, g.Name), c.Name...)
	g.Stream.groupTimes.add(name, c.SeenTime, sign)
	name[0] = 'a'
	g.Stream.groupTimes.add(name, c.ActiveTime, sign)
}

// GroupEditor is a group that may be changed, until one is added to its stream or removed.
type GroupEditor struct {
	*Group
	Stream *Stream
}

// EditGroup opens a group that exists for change.
func (s *Stream) EditGroup(name string) GroupEditor {
	index, _ := s.findGroupIndex(name)
	return GroupEditor{s.groups.edit(s.owner(), index), s}
}

// AddConsumer reports whether the consumer is new.
func (g GroupEditor) AddConsumer(name string, now int64) bool {
	index, found := g.findConsumerIndex(name)
	if !found {
		g.consumers.insert(g.Stream.owner(), index, Consumer{Name: name, SeenTime: now, ActiveTime: Never})
		g.sumConsumerTimes(g.consumers.at(index), 1)
		g.Stream.bytes += itemOverhead + int64(len(name))
	}
	return !found
}

// TouchConsumer records that an existing consumer asked for entries at now, or if isActive, that it received one.
func (g GroupEditor) TouchConsumer(name string, now int64, isActive bool) {
	consumer := g.editConsumer(name)
	g.sumConsumerTimes(consumer, -1)
	if isActive {
		consumer.ActiveTime = now
	} else {
		consumer.SeenTime = now
	}
	g.sumConsumerTimes(consumer, 1)
}

// editConsumer opens a consumer that exists for change, until one is added or removed.
func (g GroupEditor) editConsumer(name string) *Consumer {
	index, _ := g.findConsumerIndex(name)
	return g.consumers.edit(g.Stream.owner(), index)
}

// RemoveConsumer removes a consumer that exists, with its pending entries.
func (g GroupEditor) RemoveConsumer(name string) {
	for consumer := g.editConsumer(name); consumer.pending.count > 0; {
		g.Acknowledge(*consumer.pending.at(0))
	}
	index, _ := g.findConsumerIndex(name)
	g.sumConsumerTimes(g.consumers.at(index), -1)
	g.consumers.remove(g.Stream.owner(), index, index+1)
	g.Stream.bytes -= itemOverhead + int64(len(name))
}

// Advance records that the group has read the next entry.
func (g GroupEditor) Advance(id StreamID) {
	if s := g.Stream; g.EntriesRead != UnknownCount && !g.LastID.Before(s.FirstID()) && !s.hasDeletionsFrom(g.LastID) {
		g.EntriesRead++
	} else if s.EntriesAdded != 0 {
		g.EntriesRead = s.countAddedUpTo(id)
	}
	g.LastID = id
}

// Acknowledge ends an entry's being pending, and reports whether it was.
func (g GroupEditor) Acknowledge(id StreamID) bool {
	index, found := g.findPendingIndex(id)
	if !found {
		return false
	}
	p, owner := *g.pending.at(index), g.Stream.owner()
	g.pending.remove(owner, index, index+1)
	index, _ = g.byIdleTime.find(func(d *delivery) int { return d.compare(&p.delivery) })
	g.byIdleTime.remove(owner, index, index+1)
	if p.HasConsumer() {
		consumer := g.editConsumer(p.Consumer)
		index = consumer.findPendingIndex(id)
		consumer.pending.remove(owner, index, index+1)
	}
	g.sumDeliveryTime(p.delivery, -1)
	g.Stream.bytes -= PendingSize
	return true
}

// Assign makes an entry pending for a consumer that exists. With no name and the time Never, it has no owner.
func (g GroupEditor) Assign(id StreamID, name string, time, deliveries int64) {
	g.Acknowledge(id)
	g.deliveryCount++
	p, owner := PendingEntry{delivery{id, time, g.deliveryCount}, name, deliveries}, g.Stream.owner()
	index, _ := g.findPendingIndex(id)
	g.pending.insert(owner, index, p)
	g.byIdleTime.insert(owner, g.byIdleTime.search(func(d *delivery) bool { return d.Time > time }), p.delivery)
	if p.HasConsumer() {
		consumer := g.editConsumer(name)
		consumer.pending.insert(owner, consumer.findPendingIndex(id), id)
	}
	g.sumDeliveryTime(p.delivery, 1)
	g.Stream.bytes += PendingSize
}
