//go:build js

package main

import (
	"runtime"
	"runtime/debug"
)

// ballast counts as live heap but is never written, so it takes no real memory.
var ballast []byte

// tuneCollector suits a heap that never shrinks and a collector with no second core. It first runs
// after 64 MB and not after 4, then lets the heap grow by a third, and works harder near wasm's 4 GiB.
// The host calls it when it has passed on an answer, so that neither the start nor the first file waits.
//
//go:wasmexport tuneCollector
func tuneCollector() {
	if ballast != nil {
		return
	}
	debug.SetGCPercent(-1)
	ballast = make([]byte, 192<<20)
	debug.SetGCPercent(33)
	debug.SetMemoryLimit(3500 << 20)
	// The collection that counts the ballast would otherwise drag on, and slow every write meanwhile.
	runtime.GC()
}

// breathe stands in for the preemption that WebAssembly lacks. Without it a collection that has begun
// never ends in a loop that allocates nothing, and slows each write. Yielding also leaves and enters
// every function on the stack again, which is when a browser switches to optimised code.
func breathe() { runtime.Gosched() }
