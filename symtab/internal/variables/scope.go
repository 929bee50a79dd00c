// Package variables reads the arguments and local variables of a stack frame from DWARF, and prints
// them as gdb does. It decodes only the entries and types that it is asked about.
package variables

import (
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/machine"
)

const (
	// maxVariables bounds the list of one call, and maxNesting any descent through entries, which may form cycles.
	maxVariables = 1000
	maxNesting   = 64
)

// Read implements machine.Inspector for a table. One that is not made from DWARF has no variables.
func Read(names symtab.Table, stack []machine.Frame, process machine.Process) ([][]machine.Variable, error) {
	table, isDWARF := names.(dwarf.Table)
	if !isDWARF {
		return nil, nil
	}
	f := newFrame(table, stack, process, &budget{maxSteps})
	if f == nil {
		return nil, table.Err()
	}
	lists := make([][]machine.Variable, len(f.calls))
	for i, call := range f.calls {
		for _, e := range slices.Concat(arguments(call), locals(call, f.Address, 0)) {
			// A declaration is of a variable that belongs elsewhere, as with extern.
			if name := e.Get(atName).Text(); name != "" && !e.Own(atDeclaration).Flag() && len(lists[i]) < maxVariables && f.spend(len(name)) {
				t := e.Get(atType).Entry()
				lists[i] = append(lists[i], machine.Variable{
					Name: name, Type: f.typeName(t), Value: f.print(f.locate(e), t), Argument: e.Tag() == tagParameter,
				})
			}
		}
	}
	return lists, table.Err()
}

// arguments returns the parameters of a function or inlined call.
func arguments(call *dwarf.Entry) []*dwarf.Entry { return declared(call, tagParameter, 0) }

// locals returns the variables of a scope and of its blocks that hold addr, those of the innermost block first.
func locals(scope *dwarf.Entry, addr uint64, depth int) []*dwarf.Entry {
	var inner []*dwarf.Entry
	for _, block := range scope.Children() {
		// A block that does not say where its code is counts as a part of the scope around it.
		if block.Tag() == tagBlock && depth < maxNesting && len(inner) < maxVariables && (!block.IsPlaced() || holds(block, addr)) {
			inner = append(inner, locals(block, addr, depth+1)...)
		}
	}
	// A copy may lie in a block that its abstract origin lacks.
	own := slices.DeleteFunc(declared(scope, tagVariable, 0), func(e *dwarf.Entry) bool {
		return slices.ContainsFunc(inner, func(other *dwarf.Entry) bool { return other.Own(atOrigin).Entry() == e })
	})
	return append(inner, own...)
}

func holds(scope *dwarf.Entry, addr uint64) bool {
	return slices.ContainsFunc(scope.Ranges(), func(r dwarf.Range) bool { return r.Start <= addr && addr < r.End })
}

// declared returns a scope's children with this tag, in the order of the source. An inlined or cloned
// scope lists its copies in any order, and leaves statics and what was optimized out to its abstract origin.
func declared(scope *dwarf.Entry, tag dwarf.Tag, depth int) []*dwarf.Entry {
	var list []*dwarf.Entry
	if origin := scope.Own(atOrigin).Entry(); origin != nil && depth < maxNesting {
		list = declared(origin, tag, depth+1)
	}
	inherited := len(list)
	for _, e := range scope.Children() {
		if e.Tag() != tag || len(list) >= maxVariables {
			continue
		}
		if at := slices.Index(list[:inherited], e.Own(atOrigin).Entry()); at >= 0 {
			list[at] = e
		} else {
			list = append(list, e)
		}
	}
	return list
}
