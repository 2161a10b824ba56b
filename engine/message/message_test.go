package message

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMessagesRenderArgumentsAndPlurals(t *testing.T) {
	areas.Store("test", map[string]any{
		"keys":  map[string]any{"one": "{name} has {count} key", "other": "{name} has {count} keys"},
		"table": `returns {err = "{text}"} }`,
	})
	assert.Equal(t, "a has 1 key", Format("test.keys", "name", "a", "count", 1))
	assert.Equal(t, "a has 0 keys", Format("test.keys", "name", "a", "count", int64(0)))
	assert.Equal(t, "a has 1.5 keys", Format("test.keys", "name", "a", "count", 1.5))
	assert.Equal(t, "{count} has 2 keys", Format("test.keys", "name", "{count}", "count", 2))
	assert.Equal(t, `returns {err = "x"} }`, Format("test.table", "text", "x"))
	assert.ErrorIs(t, New("test.table", "cause", io.EOF), io.EOF)
}

func TestJoinAll(t *testing.T) {
	assert.Empty(t, JoinAll(nil))
	assert.Equal(t, "a", JoinAll([]string{"a"}))
	assert.Equal(t, "a, b and c", JoinAll([]string{"a", "b", "c"}))
}
