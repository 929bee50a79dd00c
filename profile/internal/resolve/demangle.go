package resolve

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/symtab"
)

// Names maps linkage names to their demangled forms, so that each is demangled once.
type Names map[string]string

// Display returns the name to show for a frame whose location was given to Learn.
func (d Names) Display(frame symtab.Frame) string {
	return cmp.Or(frame.Display, d[frame.Name], frame.Name)
}

// Learn demangles the names in locations that are new, on all cores.
func (d Names) Learn(locations []symtab.Location) {
	var names []string
	for _, location := range locations {
		for _, frame := range location.Frames {
			if _, seen := d[frame.Name]; !seen && frame.Display == "" {
				d[frame.Name] = ""
				names = append(names, frame.Name)
			}
		}
	}
	readable := make([]string, len(names))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(names)); i = next.Add(1) - 1 {
				// A name that stops the demangler is shown as it is.
				readable[i], _ = guard.Call(func() (string, error) { return symtab.Demangle(names[i]), nil })
			}
		})
	}
	workers.Wait()
	for i, name := range names {
		d[name] = readable[i]
	}
}
