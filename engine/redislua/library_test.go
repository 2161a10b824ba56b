package redislua

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoadDistinguishesLimitsFromErrors(t *testing.T) {
	var engine Engine
	for body, expected := range map[string]bool{"while true do end": true, "local s = ('x'):rep(2^30)": true, "local x = nil + 1": false} {
		_, err := engine.Load("#!lua name=a\n" + body)
		require.Error(t, err)
		_, isLimit := errors.AsType[LimitError](err)
		assert.Equal(t, expected, isLimit, body)
	}
}
