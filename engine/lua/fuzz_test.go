package lua

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSource feeds text to both parsers, and runs and fingerprints what compiles.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		"0x1.8p3", " 1e-7 ", "nan(1)", "return [==[\r\n]]]==], '\\65\\\n', .5 --[[ x ]]",
		"local a,b=1,{1,2,x=3;[4]=...} a,b[a]=b,#b..-a return not a or b and 2^a%3",
		"for k,v in pairs(_G) do if k<'m' then wait(v) elseif v then break else x=v end end",
		"local function f(n,...) repeat local c=n until (function() return c end)() return f(arg,n) end f(1)",
		"for i=1,'3' do print=coroutine.wrap(function(...) return coroutine.yield(pcall(wait,...)) end) print(i) end",
		"local t=setmetatable({},{__index=wait,__call=select,__concat=error,__lt=rawequal}) function t.a:b() end",
		"while xpcall(loadstring('return unpack({},1,9)'),tostring) do do local t={next({})} t[#t+1]=tonumber('z',36) end end",
	} {
		f.Add(seed)
	}
	vm := newSuspendingVM()
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := ParseNumber(text); ok && !math.IsNaN(n) {
			repeated, _ := ParseNumber(strconv.FormatFloat(n, 'g', -1, 64))
			require.Equal(t, n, repeated)
		}
		chunk, err := Compile(text, "fuzz", 1)
		if err != nil {
			var syntaxError *SyntaxError
			require.ErrorAs(t, err, &syntaxError)
			require.LessOrEqual(t, syntaxError.Line, 1+strings.Count(text, "\n")+strings.Count(text, "\r"))
			return
		}
		task := vm.NewTask(Options{MaxSteps: 2000, MaxBytes: 1 << 16})
		for status := task.Start(chunk.Function()); status != Finished; status = task.Resume() {
			task.AppendFingerprint(nil)
			task.Locals()
			require.Positive(t, task.Line())
		}
		results, _ := task.Result()
		require.NotContains(t, results, nil)
	})
}
