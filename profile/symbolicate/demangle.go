package symbolicate

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/symdrop/symdrop/symtab"
)

// DisplayNames demangles each distinct name in locations once, on all cores, and returns
// a function that gives the name to show for any of their frames.
func DisplayNames(locations []symtab.Location) func(symtab.Frame) string {
	names := demangled{}
	names.learn(locations)
	return names.display
}

// demangled maps linkage names to their readable forms.
type demangled map[string]string

func (d demangled) display(frame symtab.Frame) string {
	return cmp.Or(frame.Display, d[frame.Name], frame.Name)
}

func (d demangled) learn(locations []symtab.Location) {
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
				readable[i], _ = guard(func() (string, error) { return symtab.Demangle(names[i]), nil })
			}
		})
	}
	workers.Wait()
	for i, name := range names {
		d[name] = readable[i]
	}
}
