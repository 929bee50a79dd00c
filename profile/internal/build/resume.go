package build

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// Resume returns a Builder that adds strings, modules, functions and sites to a copy of p.
// The copy has its own frames and spaces, and shares p's stacks and samples, which must not change.
func Resume(p *profile.Profile) *Builder {
	b := New()
	*b.P = *p
	b.P.Warnings = slices.Clone(p.Warnings)
	b.P.Strings, b.P.Funcs, b.P.Sites = slices.Clip(p.Strings), slices.Clone(p.Funcs), slices.Clip(p.Sites)
	b.P.Modules, b.P.Frames, b.P.Spaces = slices.Clone(p.Modules), slices.Clone(p.Frames), slices.Clone(p.Spaces)
	for id, text := range slices.Backward(p.Strings) {
		b.strings[text] = profile.StringID(id)
	}
	for id, function := range p.Funcs[1:] {
		b.funcs[keyOfFunc(function)] = profile.FuncID(id + 1)
	}
	for id, site := range p.Sites[1:] {
		b.sites[site] = profile.SiteID(id + 1)
	}
	return b
}
