package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// SettleMerge decides which functions in merged, the sum of parts, are the same. again is that sum resolved once more,
// which tells apart static functions of one name that were sampled in different recordings. Nothing else is taken
// from again: only a recording by itself has the clock and the files that give its frames the right names.
func SettleMerge(merged, again *profile.Profile, parts []*profile.Profile) *profile.Profile {
	p := *merged
	p.Strings, p.Sites, p.Frames = again.Strings, again.Sites, slices.Clone(merged.Frames)
	p.Funcs = slices.Concat(merged.Funcs, again.Funcs[len(merged.Funcs):])
	p.Modules = slices.Concat(merged.Modules, again.Modules[len(merged.Modules):])
	for id := range p.Frames {
		if site := again.Frames[id].Site; readAlike(&p, p.Frames[id].Site, site) {
			p.Frames[id].Site = site
		}
	}
	joinBuilds(&p, parts)
	WeighModules(&p, merged)
	return &p
}

// readAlike reports whether two inline chains have the same modules, names and lines.
func readAlike(p *profile.Profile, a, b profile.SiteID) bool {
	for ; a != b; a, b = p.Sites[a].Outer, p.Sites[b].Outer {
		if f, g := p.Funcs[p.Sites[a].Func], p.Funcs[p.Sites[b].Func]; f.Module != g.Module || f.Name != g.Name || p.Sites[a].Line != p.Sites[b].Line {
			return false
		}
	}
	return true
}

// joinBuilds makes one function of those that have the same name in different builds of a module, as pprof does.
// It changes merged, which is the merge of parts. Frames keep their own module, and so their own build's addresses.
func joinBuilds(merged *profile.Profile, parts []*profile.Profile) {
	// Two sampled modules of one name in one recording are different programs.
	apart := map[string]bool{}
	for _, p := range parts {
		sampled := map[string]bool{}
		for _, module := range p.Modules {
			if module.Report.Samples != 0 {
				apart[module.Name], sampled[module.Name] = apart[module.Name] || sampled[module.Name], true
			}
		}
	}
	b := build.New()
	home, funcs := map[string]profile.ModuleID{}, make([]profile.FuncID, len(merged.Funcs))
	var rebuilt []string
	for id := 1; id < len(funcs); id++ {
		f := merged.Funcs[id]
		// A nameless function is known only by its address, which means nothing in another build.
		if module := merged.Modules[f.Module]; f.Module != 0 && f.Flags&profile.Unknown == 0 && !apart[module.Name] {
			home[module.Name] = cmp.Or(home[module.Name], f.Module)
			f.Module = home[module.Name]
			if known, same := merged.Modules[f.Module].ID.Compare(module.ID); known && !same {
				rebuilt = lists.AppendNew(rebuilt, module.Name)
			}
		}
		funcs[id] = b.Func(f)
		keepMarks(&b.P.Funcs[funcs[id]], f)
	}
	merged.Funcs, merged.Sites = b.P.Funcs, slices.Clone(merged.Sites)
	for id := range merged.Sites {
		merged.Sites[id].Func = funcs[merged.Sites[id].Func]
	}
	if len(rebuilt) > 0 {
		merged.Warnings = append(merged.Warnings, fmt.Sprintf("the recordings are of different builds of %s. Each is named by its own symbols, and functions "+
			"are summed by name. If the source changed between them, one line number may stand for different code", strings.Join(rebuilt, ", ")))
	}
}
