package variables

import (
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/expression"
)

// passed returns the value that the caller gave to an argument, from the caller's description of the call.
// Optimized code often overwrites an argument that the caller can still compute.
func (f *frame) passed(isWanted func(argument *dwarf.Entry) bool) (uint64, error) {
	caller := newFrame(f.table, f.callers, f.process, f.budget)
	if caller == nil || caller.Registers.Interrupted || f.mayReenter() {
		return 0, expression.ErrOptimizedOut
	}
	for _, site := range caller.callSites(caller.function, 0) {
		if either(site, atReturnPC, atLowPC).Address() != caller.Address+1 || !caller.leadsTo(site, f) {
			continue
		}
		if at := slices.IndexFunc(site.Children(), isWanted); at >= 0 {
			if value := either(site.Children()[at], atCallValue, atGNUCallValue); value.Exists() {
				return caller.compute(value)
			}
		}
	}
	return 0, expression.ErrOptimizedOut
}

// either returns an attribute by its DWARF 5 name, or else by its older one.
func either(e *dwarf.Entry, standard, older dwarf.Attr) dwarf.Value {
	if v := e.Own(standard); v.Exists() {
		return v
	}
	return e.Own(older)
}

func (f *frame) callSites(scope *dwarf.Entry, depth int) (sites []*dwarf.Entry) {
	for _, e := range scope.Children() {
		switch tag := e.Tag(); {
		case !f.spend(1):
			return sites
		case tag == tagCallSite || tag == tagGNUCallSite:
			sites = append(sites, e)
		case (tag == tagBlock || tag == tagInlined) && depth < maxNesting:
			sites = append(sites, f.callSites(e, depth+1)...)
		}
	}
	return sites
}

// mayReenter reports whether tail calls could have led from f's function back into it, with other arguments
// and no trace on the stack.
func (f *frame) mayReenter() bool {
	reached := []*dwarf.Entry{f.function}
	for i := 0; i < len(reached); i++ {
		function := reached[i]
		if !either(function, atAllCalls, atGNUAllCalls).Flag() && !either(function, atAllTailCalls, atGNUAllTailCalls).Flag() {
			return true
		}
		for _, site := range f.callSites(function, 0) {
			if !either(site, atTailCall, atGNUTailCall).Flag() {
				continue
			}
			target := either(site, atCallOrigin, atOrigin).Entry()
			if target == f.function || !f.spend(len(reached)) {
				return true
			}
			if !slices.Contains(reached, target) {
				reached = append(reached, target)
			}
		}
	}
	return !f.spend(0)
}

// leadsTo reports whether a call in f goes straight to callee's function. If it went through
// a tail call, its arguments were those of another function.
func (f *frame) leadsTo(site *dwarf.Entry, callee *frame) bool {
	ranges := callee.function.Ranges()
	if len(ranges) == 0 {
		return false
	}
	start := ranges[0].Start
	if target := either(site, atCallTarget, atGNUCallTarget); target.Exists() {
		address, err := f.compute(target)
		return err == nil && f.Registers.Arch.Instruction(address, false) == start+f.Bias
	}
	target := either(site, atCallOrigin, atOrigin).Entry()
	if !target.Own(atDeclaration).Flag() {
		return target == callee.function
	}
	symbols, _ := f.table.Symbols() // Damage there shows when addresses are looked up.
	symbol, ok := symbols.At(start)
	return ok && symbol.Start == start && symbol.Name == cmp.Or(target.Get(atLinkageName).Text(), target.Get(atName).Text())
}
