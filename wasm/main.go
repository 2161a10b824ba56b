//go:build js && wasm

// Command wasm is the bridge between the page's worker and the playground. Requests arrive in one buffer and responses
// leave in another; web/src/engine/bridge.ts is the other side. The exported functions are capitalized because
// linters do not count go:wasmexport as a use.
package main

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"txlab/engine/playground"
	"txlab/web/lessons"
)

// defaultSoftLimit makes the garbage collector run more often well before wasm's 4 GB are exhausted.
const defaultSoftLimit = 1536 << 20

var (
	// memoryCap is set by bridge.ts if the browser limits wasm memory, and is otherwise 0.
	memoryCap, _  = strconv.ParseInt(os.Getenv("TXLAB_MEMORY_CAP"), 10, 64)
	getPlayground = sync.OnceValue(func() *playground.Playground {
		instance := playground.New(time.Now)
		instance.MemoryCap, instance.FindBuiltInKey = memoryCap, lessons.FindKey
		instance.IsPythonLoading = func() bool { return isPythonLoading }
		return instance
	})

	input, output   []byte
	outputHeader    [2]uint32
	bytesSinceYield int
)

func main() {
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(cmp.Or(memoryCap*2/3, defaultSoftLimit))
	select {}
}

// setOutput returns a pointer to the address and length of response, since an export has only one result.
func setOutput(response []byte) unsafe.Pointer {
	yieldToGC(len(response))
	output = response
	outputHeader = [2]uint32{uint32(uintptr(unsafe.Pointer(unsafe.SliceData(output)))), uint32(len(output))}
	return unsafe.Pointer(&outputHeader)
}

// yieldToGC schedules the collector's worker, because wasm has no preemption. Otherwise a cycle stays open, and every
// pointer write pays for its write barrier. responseBytes is an estimate of the work that the call did.
func yieldToGC(responseBytes int) {
	const callOverheadBytes, bytesPerYield = 64, 2048
	if bytesSinceYield += callOverheadBytes + responseBytes; bytesSinceYield > bytesPerYield {
		bytesSinceYield = 0
		runtime.Gosched()
	}
}

//go:wasmexport allocateInput
func AllocateInput(length int32) unsafe.Pointer {
	input = make([]byte, length)
	return unsafe.Pointer(unsafe.SliceData(input))
}

//go:wasmexport callMethod
func CallMethod() unsafe.Pointer {
	isPythonLoading = false
	return setOutput(getPlayground().Call(input))
}

//go:wasmexport runSlice
func RunSlice() unsafe.Pointer {
	runtime.Gosched() // a slice allocates much, whatever the size of its response
	return setOutput(getPlayground().RunSlice())
}

//go:wasmexport getSliceDelay
func GetSliceDelay() int32 { return int32(getPlayground().GetSliceDelay()) }
