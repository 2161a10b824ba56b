package redislua

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzShebang(f *testing.F) {
	f.Add("#!lua flags=no-writes,allow-oom\nreturn 1")
	f.Add("#!LUA \"name=a\\x62\"\r\n")
	f.Fuzz(func(t *testing.T, source string) {
		assertLineCount := func(body string) {
			require.True(t, strings.HasSuffix(source, body))
			require.Equal(t, strings.Count(source, "\n"), strings.Count(body, "\n"))
		}
		if flags, body, err := SplitScript(source); err == nil {
			assertLineCount(body)
			require.Equal(t, body == source, flags == Undeclared)
		}
		if name, body, err := SplitLibrary(source); err == nil {
			assertLineCount(body)
			require.Regexp(t, `^\w+$`, name)
		}
	})
}
