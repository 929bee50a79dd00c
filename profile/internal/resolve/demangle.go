package resolve

import (
	"cmp"

	"github.com/symdrop/symdrop/profile/internal/cores"
	"github.com/symdrop/symdrop/profile/internal/locate"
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
	cores.Each(len(names), func(i int) { readable[i] = locate.Demangle(names[i]) })
	for i, name := range names {
		d[name] = readable[i]
	}
}
