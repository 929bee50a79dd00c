package symbolicate

import (
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/unwind"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// inspect runs a question about variables, and meets the needs that it brings up.
func (r *Result) inspect(ask func(*unwind.Inspector)) {
	o := r.origin
	tableOf := func(module profile.Module) symtab.Table { return o.locator.Table(o.locator.Match(module).Used...) }
	o.session.meetNeeds(o.locator, func() {
		ask(&unwind.Inspector{Recorded: o.recorded, Resolved: r.Profile, Threads: o.threads, TableOf: tableOf})
	})
}

// WithVariables returns the result with the arguments and local variables of a dump's frames, which the text,
// JSON and HTML exports then hold. They may be secrets of the process. A warning says what there is none of, and why.
func (r *Result) WithVariables() *Result {
	p := *r.Profile
	warn := func(format string, args ...any) {
		p.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf(format, args...))
	}
	switch {
	case p.Crash != nil && len(p.Crash.Variables) > 0:
	case len(r.origin.threads) == 0:
		warn("there are no variables to show, since only a core dump or a minidump holds a process's memory")
	default:
		crash, skipped := *p.Crash, 0
		r.inspect(func(in *unwind.Inspector) { crash.Variables, skipped = in.All() })
		if p.Crash = &crash; len(crash.Variables) == 0 {
			warn("no frame has variables: they come from DWARF, so add an ELF file or a dSYM that was built with -g")
		} else if skipped > 0 {
			warn("variables are left out for %d frames in the middle of deep stacks", skipped)
		}
	}
	return &Result{Profile: &p, origin: r.origin}
}

// Frame returns the registers that are known in one frame of a dump, and the variables of the calls there.
// Depth 0 is the innermost frame of the sample's stack, and inlined calls do not count.
// The registers are nil where the input has none.
func (r *Result) Frame(sample, depth int) (registers *machine.Registers, variables []profile.Variable) {
	if sample < 0 || sample >= len(r.origin.threads) {
		return nil, nil
	}
	state, ok := r.origin.threads[sample].State(depth)
	if !ok {
		return nil, nil
	}
	r.inspect(func(in *unwind.Inspector) { variables = in.Frame(sample, depth) })
	return &state.Registers, variables
}
