package commands

import "txlab/engine/resp"

func EstimateReplySize(v *resp.Value) int64 { return v.Size(ArgumentOverhead) }

// ReplyForEach has one item for each name, if CheckReplySize allows it.
func (c *Call) ReplyForEach(names []string, reply func(name string) resp.Value) resp.Value {
	items := make([]resp.Value, len(names))
	var size int64
	for i, name := range names {
		items[i] = reply(name)
		if size += EstimateReplySize(&items[i]); !c.CheckReplySize(size) {
			break
		}
	}
	return resp.Array(items...)
}

// CollectReplies has a reply for each of the first count things, or for all if count is 0.
func CollectReplies[T any](elements func(func(T) bool), count int64, reply func(T) resp.Value) resp.Value {
	var items []resp.Value
	for element := range elements {
		if items = append(items, reply(element)); int64(len(items)) == count {
			break
		}
	}
	return resp.Array(items...)
}

// BoolToInt returns the integer that stands for a boolean under either protocol.
func BoolToInt(condition bool) resp.Value {
	if condition {
		return resp.Int(1)
	}
	return resp.Int(0)
}

// makeOptionalCountReply returns the reply of a command whose count is optional: without one, it is the only item or a null.
func makeOptionalCountReply(items []resp.Value, hasCount bool) resp.Value {
	switch {
	case hasCount:
		return resp.Array(items...)
	case len(items) == 0:
		return resp.Null
	}
	return items[0]
}

// groupPairs returns an array of the items taken two by two.
func groupPairs(items []resp.Value) resp.Value {
	pairs := make([]resp.Value, len(items)/2)
	for i := range pairs {
		pairs[i] = resp.Array(items[2*i : 2*i+2 : 2*i+2]...)
	}
	return resp.Array(pairs...)
}

// notifyRemoval emits an event for a removal, unless nothing was removed, and returns its size.
func (c *Call) notifyRemoval(key, event string, removed int) resp.Value {
	if removed > 0 {
		c.DB.NotifyChange(key, event)
		c.CountChanges(removed)
	}
	return resp.Int(removed)
}

// Properties builds a map whose keys are names.
type Properties []resp.Value

func (p Properties) AddField(name string, value resp.Value) Properties {
	return append(p, resp.Bulk(name), value)
}

func (p Properties) ToReply() resp.Value { return resp.Map(p...) }
