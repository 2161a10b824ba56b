package keyspace

import "math"

// Expired counts what one Advance removed.
type Expired struct{ Keys, Fields int }

// NextExpiry returns the earliest deadline of any key or hash field.
func (k *Keyspace) NextExpiry() (int64, bool) {
	db, next := k.findNextExpiry()
	return next.rank, db >= 0
}

func (k *Keyspace) findNextExpiry() (db int, next ranked) {
	db = -1
	for i, t := range k.tables {
		if t == nil || t.expiryIndex == nil {
			continue
		}
		if first, ok := t.expiryIndex.Min(); ok && (db < 0 || first.rank < next.rank) {
			db, next = i, first
		}
	}
	return db, next
}

// Advance sets the time and removes what is due by then, earliest first.
func (k *Keyspace) Advance(now int64) (expired Expired) {
	k.now = now
	for k.earliestDeadline <= now {
		index, next := k.findNextExpiry()
		if index < 0 {
			k.earliestDeadline = math.MaxInt64
			break
		}
		if k.earliestDeadline = next.rank; next.rank > now {
			break
		}
		db := k.DB(index)
		if db.Deadline(next.key) == next.rank {
			db.Remove(next.key)
			db.NotifyChange(next.key, "expired")
			expired.Keys++
		} else {
			parts := db.Edit(next.key).(Expiring).Expire(next.rank)
			expired.Fields += len(parts)
			db.NotifyChange(next.key, "hexpired", parts...)
			k.FlushAccounting()
		}
		if k.listener != nil {
			k.listener.AfterExpiry()
		}
	}
	return expired
}

// CountVolatile counts the keys that have a deadline, and the hashes that have a field with one.
func (db DB) CountVolatile() (keys, hashes int) {
	if t := db.table(); t != nil {
		return t.volatile, t.volatileHashes
	}
	return 0, 0
}

// AverageTTL estimates the milliseconds left to the keys that have a deadline, from those that are due first.
func (db DB) AverageTTL() int64 {
	const sampleSize = 1000
	t := db.table()
	if t == nil || t.volatile == 0 {
		return 0
	}
	var sum, sampled float64
	t.expiryIndex.Ascend(func(r ranked) bool {
		if deadline := db.Deadline(r.key); deadline != 0 {
			sum, sampled = sum+float64(deadline-db.keyspace.now), sampled+1
		}
		return sampled < sampleSize
	})
	return int64(min(sum/sampled, math.MaxInt64/2))
}
