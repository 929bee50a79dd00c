package cores

import (
	"runtime"
	"slices"
	"sync"
	"testing"
)

func TestEveryIndexIsDoneOnce(t *testing.T) {
	for _, count := range []int{0, 1, 1000} {
		calls := make([]int, count)
		Each(count, func(i int) { calls[i]++ })
		if !slices.Equal(calls, slices.Repeat([]int{1}, count)) {
			t.Errorf("of %d: %v", count, calls)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("WebAssembly has one thread")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for faulty := range 2 {
		func() {
			defer func() {
				if caught := recover(); caught != faulty {
					t.Errorf("caught %v, want %d", caught, faulty)
				}
			}()
			// Each call waits for the other, so they run on two goroutines.
			var begun sync.WaitGroup
			begun.Add(2)
			Each(2, func(i int) {
				begun.Done()
				if begun.Wait(); i == faulty {
					panic(i)
				}
			})
		}()
	}
}
