package symbolicate

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze"
)

// Compare ranks the changes from a base to a newer profile, both resolved.
func Compare(base, current *profile.Profile, options CompareOptions) (Comparison, error) {
	return analyze.Compare(base, current, options)
}

// CheckRegression tells whether the weight through matching functions grew by more than a percentage
// of its value in the base, beyond sampling noise.
func CheckRegression(base, current *profile.Profile, matches func(function string) bool, percent float64, options CompareOptions) (Regression, error) {
	return analyze.CheckRegression(base, current, matches, percent, options)
}

// Narrow returns the result with only the samples that pass a filter, in which the modules' reports then count.
// A filter that keeps nothing is an error.
func (r *Result) Narrow(filter Filter) (*Result, error) {
	p, _, err := analyze.Narrow(r.Profile, filter)
	if err != nil || p == r.Profile {
		return r, err
	}
	p.Modules = slices.Clone(p.Modules)
	analyze.WeighModules(p, r.origin.recorded)
	return &Result{Profile: p, origin: r.origin}, nil
}

// WithAliases widens a test of function names to every alias of a symbol that passes it.
// A profile shows only one of them, such as __libc_malloc for malloc.
func (r *Result) WithAliases(matches func(function string) bool) func(function string) bool {
	aliases := map[string]bool{}
	for _, module := range r.Modules {
		if module.Report.Samples == 0 {
			continue
		}
		var sharing []string
		var start Address
		for symbol := range r.Symbols(Query{Module: module.Name, Kinds: []string{"public", "private"}}) {
			if symbol.Start != start {
				sharing, start = sharing[:0], symbol.Start
			}
			if sharing = append(sharing, symbol.Name); len(sharing) > 1 && slices.ContainsFunc(sharing, matches) {
				for _, name := range sharing {
					aliases[name] = true
				}
			}
		}
	}
	return func(name string) bool { return aliases[name] || matches(name) }
}
