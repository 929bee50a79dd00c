package analyze

// The viewer pairs functions by the same rules, in web/viewer/model/pairing.ts.
// The tests of both run the cases in testdata/pairing.json.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// Positions of the two sides of a comparison.
const (
	newer = iota
	older
)

// A pairing has the functions of two profiles under common keys.
type pairing struct {
	sides [2]*profile.Profile
	// keys has each side's key for each function, which is a position in paired.
	keys   [2][]int32
	paired []paired
	// shared has the names of the modules that both sides list, with or without samples.
	shared map[string]bool
}

// A paired is a group of functions, from either side, that count as one.
type paired struct {
	// home is the end of a source path, or an address, that tells it from functions of the same name. It is empty if there are none.
	module, name, home string
	// first is its first function on each side, or 0. Key 0 is that of function 0.
	first [2]profile.FuncID
	// lines has the lowest and the highest line that each side saw in it.
	lines [2][2]uint32
}

// pairFuncs pairs by module and readable name, since addresses and linkage names differ between builds.
// Where either side has namesakes, both are paired by source file too.
func pairFuncs(base, current *profile.Profile) *pairing {
	g := &pairing{sides: [2]*profile.Profile{current, base}, shared: map[string]bool{}}
	inBase := map[string]bool{}
	for _, module := range base.Modules {
		inBase[module.Name] = true
	}
	for _, module := range current.Modules {
		g.shared[module.Name] = inBase[module.Name]
	}
	names, homes := g.namesAndHomes()
	positions := map[[3]string]int32{}
	for side, p := range g.sides {
		for id, f := range p.Funcs {
			key := [3]string{g.moduleKey(p, f.Module), names[side][id], homes[side][id]}
			if _, known := positions[key]; !known {
				positions[key], g.paired = int32(len(g.paired)), append(g.paired, paired{module: key[0], name: key[1], home: key[2]})
			}
			g.keys[side] = append(g.keys[side], positions[key])
		}
		// A function that better symbols replaced keeps its row, but no frame names it.
		for frame := range p.Frames {
			for site := range p.Chain(profile.FrameID(frame)) {
				first := &g.paired[g.keys[side][site.Func]].first[side]
				*first = min(cmp.Or(*first, site.Func), site.Func)
			}
		}
		for _, site := range p.Sites {
			if lines := &g.paired[g.keys[side][site.Func]].lines[side]; site.Line != 0 {
				*lines = [2]uint32{min(cmp.Or(lines[0], site.Line), site.Line), max(lines[1], site.Line)}
			}
		}
	}
	g.pairRespelled(g.byLambda)
	g.pairRespelled(g.byOwnName)
	return g
}

// moduleKey gives the same key to all modules that only one side has, since builds often differ by a version in the name.
func (g *pairing) moduleKey(p *profile.Profile, id profile.ModuleID) string {
	if name := p.Modules[id].Name; g.shared[name] {
		return name
	}
	return ""
}

// namesAndHomes returns each function's name and, if that has namesakes on either side, the end of its source
// file's path or else its address.
func (g *pairing) namesAndHomes() (names, homes [2][]string) {
	hasFiles := func(p *profile.Profile) bool {
		return slices.ContainsFunc(p.Funcs, func(f profile.Func) bool { return f.File != 0 })
	}
	bothHaveFiles := hasFiles(g.sides[newer]) && hasFiles(g.sides[older])
	var groups [2][]string
	ambiguous, rebuilt := map[string]bool{}, g.rebuiltModules()
	for side, p := range g.sides {
		borrowed := g.namesOfCallers(side)
		for id, f := range p.Funcs {
			name, home := splitLabel(cmp.Or(borrowed[profile.FuncID(id)], p.Strings[f.Name]))
			if qualifier := build.Qualifier(p.Strings[f.Linkage]); qualifier != "" {
				_, home = splitLabel(qualifier)
			}
			// A nameless function is known only by its address, which means nothing in another build.
			if name = withoutCloneSuffix(name); f.Flags&profile.Unknown != 0 && rebuilt[p.Modules[f.Module].Name] {
				name += "\n" + strings.ToLower(p.Modules[f.Module].ID.String())
			}
			group := g.moduleKey(p, f.Module) + "\n" + name
			names[side], groups[side], homes[side] = append(names[side], name), append(groups[side], group), append(homes[side], home)
			if home != "" {
				ambiguous[group] = true
			}
		}
	}
	for side, p := range g.sides {
		for id, f := range p.Funcs {
			if bothHaveFiles && ambiguous[groups[side][id]] {
				homes[side][id] = cmp.Or(homes[side][id], p.Strings[f.File])
			}
		}
	}
	return names, shortestTails(homes, func(side, id int) string { return groups[side][id] })
}

// namesOfCallers gives a side's nameless callers the names that the other side has for them. perf records the return
// address, and samply the byte before it, so the names of one call differ although both resolve to the same place.
func (g *pairing) namesOfCallers(side int) map[profile.FuncID]string {
	type place struct {
		module  string
		address uint64
	}
	eachNameless := func(p *profile.Profile, isAsRecorded bool, visit func(place, profile.FuncID)) {
		for _, frame := range p.Frames {
			id, at := p.Sites[frame.Site].Func, frame.Resolved
			if p.Funcs[id].Flags&profile.Unknown != 0 && at.Address != 0 && at.FuncSize == 0 && (at.Address == frame.Address) == isAsRecorded {
				visit(place{p.Modules[frame.Module].Name, at.Address}, id)
			}
		}
	}
	other, names, borrowed := g.sides[1-side], map[place]string{}, map[profile.FuncID]string{}
	eachNameless(other, false, func(at place, id profile.FuncID) { names[at] = other.Strings[other.Funcs[id].Name] })
	eachNameless(g.sides[side], true, func(at place, id profile.FuncID) { borrowed[id] = cmp.Or(borrowed[id], names[at]) })
	return borrowed
}

// rebuiltModules has the names of the modules whose ids differ. Ids of different lengths are of different kinds, and tell nothing.
func (g *pairing) rebuiltModules() map[string]bool {
	ids, rebuilt := map[string]string{}, map[string]bool{}
	for _, m := range g.sides[older].Modules {
		ids[m.Name] = cmp.Or(m.ID.String(), ids[m.Name])
	}
	for _, m := range g.sides[newer].Modules {
		if id := m.ID.String(); len(id) == len(ids[m.Name]) && !strings.EqualFold(id, ids[m.Name]) {
			rebuilt[m.Name] = true
		}
	}
	return rebuilt
}

// shortestTails cuts each path to the fewest trailing parts that keep apart the paths of its group on each side,
// since builds are made in different folders.
func shortestTails(paths [2][]string, groupOf func(side, at int) string) (tails [2][]string) {
	split := func(side, at int) (group string, parts []string) {
		parts = strings.Split(strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(paths[side][at], `\`, "/")), "/"), "/")
		return groupOf(side, at) + "\n" + parts[len(parts)-1], parts
	}
	tailOf := func(parts []string, depth int) string { return strings.Join(parts[max(len(parts)-depth, 0):], "/") }
	depths := map[string]int{}
	for side := range paths {
		earlier := map[string][][]string{}
		for at, one := range paths[side] {
			if one == "" {
				continue
			}
			group, parts := split(side, at)
			depth := max(depths[group], 1)
			for _, other := range earlier[group] {
				for !slices.Equal(parts, other) && tailOf(parts, depth) == tailOf(other, depth) {
					depth++
				}
			}
			depths[group], earlier[group] = depth, append(earlier[group], parts)
		}
	}
	for side := range paths {
		tails[side] = make([]string, len(paths[side]))
		for at, one := range paths[side] {
			if one != "" {
				group, parts := split(side, at)
				tails[side][at] = tailOf(parts, depths[group])
			}
		}
	}
	return tails
}

// hasFlatInlines reports whether one side lists as ordinary calls what the other knows to be inlined, as a folded or
// speedscope export does. That side cannot give inlined code to its holder, so neither side may.
func (g *pairing) hasFlatInlines() bool {
	for side, flat := range g.sides {
		if hasModules(flat) || slices.ContainsFunc(flat.Sites, func(s profile.Site) bool { return s.Outer != 0 }) {
			continue
		}
		other, inlined := g.sides[1-side], map[[2]int32]bool{}
		for _, site := range other.Sites {
			if site.Outer != 0 {
				inlined[[2]int32{g.keys[1-side][other.Sites[site.Outer].Func], g.keys[1-side][site.Func]}] = true
			}
		}
		keyAt := func(stack profile.Stack) int32 { return g.keys[side][flat.Sites[flat.Frames[stack.Frame].Site].Func] }
		if slices.ContainsFunc(flat.Stacks, func(s profile.Stack) bool { return inlined[[2]int32{keyAt(flat.Stacks[s.Parent]), keyAt(s)}] }) {
			return true
		}
	}
	return false
}

func hasModules(p *profile.Profile) bool {
	return slices.ContainsFunc(p.Modules, func(m profile.Module) bool { return m.Name != "" && m.Name != otherCode })
}
