// Package cores spreads independent pieces of work over the processor's cores.
package cores

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// most bounds the memory that work on large files takes at one time.
const most = 8

// Each calls work for every index below count, starting the calls in order. A panic in one of them
// reaches the caller, as it would from a loop.
func Each(count int, work func(i int)) {
	var next atomic.Int64
	var fault atomic.Pointer[any]
	take := func() {
		for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
			work(int(i))
		}
	}
	var others sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0), most) - 1 {
		others.Go(func() {
			defer func() {
				if caught := recover(); caught != nil {
					fault.Store(&caught)
				}
			}()
			take()
		})
	}
	defer func() {
		next.Store(int64(count))
		if others.Wait(); fault.Load() != nil {
			panic(*fault.Load())
		}
	}()
	take()
}
