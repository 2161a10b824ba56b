package lua

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkPrograms(b *testing.B) {
	vm := NewVM()
	for _, program := range []struct{ name, source string }{
		{"empty", `return 1`},
		{"million turns", `local s=0 for i=1,1000000 do s=s+i%7 end return s`},
		{"branches", `local n,x=0,1 while n<100000 do if x%2==0 then x=x/2 else x=3*x+1 end n=n+1 end`},
		{"calls of Lua", `local function f(n) if n<2 then return n end return f(n-1)+f(n-2) end return f(22)`},
		{"calls of Go", `for i=1,100000 do type(i) end`},
		{"small tables", `for i=1,100000 do local t={i,x=i,y=2} t.x=t.y end`},
		{"list", `local t,s={},0 for i=1,100000 do t[#t+1]=i end for _,v in ipairs(t) do s=s+v end`},
		{"map", `local t,s={},0 for i=1,50000 do t['k'..i]=i end for _,v in pairs(t) do s=s+v end`},
		{"pcall", `for i=1,10000 do pcall(error,'x') pcall(type,1) end`},
		{"coroutines", `local f=coroutine.wrap(function() while true do coroutine.yield(1) end end) for i=1,10000 do f() end`},
	} {
		f := mustCompile(b, program.source)
		b.Run(program.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := vm.NewTask(Options{Strict: true}).Run(f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkStart(b *testing.B) {
	vm, f := NewVM(), mustCompile(b, `return 1`)
	b.ReportAllocs()
	for b.Loop() {
		vm.NewTask(Options{}).Start(f)
	}
}

func BenchmarkSuspended(b *testing.B) {
	task := newSuspendingVM().NewTask(Options{})
	defer task.Close()
	require.Equal(b, Suspended, task.Start(mustCompile(b, `local t={n=1} while true do wait('GET',t.n) end`)))
	b.Run("resume", func(b *testing.B) {
		for b.Loop() {
			task.Resume()
		}
	})
	b.Run("fingerprint", func(b *testing.B) {
		b.ReportAllocs()
		var fingerprint []byte
		for b.Loop() {
			fingerprint, _ = task.AppendFingerprint(fingerprint[:0])
		}
	})
}
