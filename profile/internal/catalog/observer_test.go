package catalog

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
)

// Jobs read the members of one archive like this.
func TestReadsSideBySideReportProgressOneAtATime(t *testing.T) {
	const readers, each = 4, 1 << 20
	var inside, calls atomic.Int64
	c := New(nil, nil, Observer{OnProgress: func(Progress) {
		calls.Add(1)
		if inside.Add(1) > 1 {
			t.Error("two calls overlap")
		}
		for range 100 {
			runtime.Gosched()
		}
		inside.Add(-1)
	}})
	archive := c.watch(&File{Source: Source{File: input.Bytes("a.zip", make([]byte, readers*each))}})
	var reading sync.WaitGroup
	for i := range int64(readers) {
		reading.Go(func() { _, _ = archive.ReadAt(make([]byte, each), i*each) })
	}
	if reading.Wait(); calls.Load() != readers {
		t.Errorf("%d reports of %d reads", calls.Load(), readers)
	}
}
