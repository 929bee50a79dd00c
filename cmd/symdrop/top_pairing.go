package main

// The viewer pairs functions by the same rules, in web/viewer/model/diff.ts.
// The tests of both run the cases in testdata/pairing.json.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

// cloneSuffix is what a compiler adds to the name of a function's copy. One build makes a copy where another does not.
var cloneSuffix = regexp.MustCompile(`( \(\.[\w.]+\)| \[clone [\w.]+\]|\.(constprop|isra|part|llvm|lto_priv)\.\d+)+$`)

// pairingName drops the clone suffix from a name, which may be followed by a home.
func pairingName(function string) string {
	name, home, _ := strings.Cut(function, homeSeparator)
	return cloneSuffix.ReplaceAllString(name, "") + homeSeparator + home
}

// A funcKey is the same for the functions that count as one.
type funcKey struct{ module, name string }

func keyOf(p *profile.Profile, id profile.FuncID, shared map[string]bool) funcKey {
	key := funcKey{name: pairingName(p.FuncName(id))}
	if module := p.Modules[p.Funcs[id].Module].Name; shared[module] {
		key.module = module
	}
	return key
}

// sharedModules returns the names of the modules that both profiles list, with or without samples.
func sharedModules(base, current *profile.Profile) map[string]bool {
	inBase, shared := map[string]bool{}, map[string]bool{}
	for _, module := range base.Modules {
		inBase[module.Name] = true
	}
	for _, module := range current.Modules {
		shared[module.Name] = inBase[module.Name]
	}
	return shared
}

// rankForPairing is Top with rows that can be summed once they are paired. A function often calls its own
// clone, and the sum of their totals would count such a sample twice. So the totals come in rows of their own,
// from a profile in which the two are one function.
func rankForPairing(p *profile.Profile, options symbolicate.TopOptions, shared map[string]bool) (symbolicate.Ranking, error) {
	ranking, err := symbolicate.Top(p, options)
	if err != nil || options.By == "module" || options.By == "group" {
		return ranking, err
	}
	totals, err := symbolicate.Top(withPairedFuncsMerged(p, shared), options)
	for i := range ranking.Rows {
		ranking.Rows[i].Total = 0
	}
	for _, row := range totals.Rows {
		row.Self = 0
		ranking.Rows = append(ranking.Rows, row)
	}
	return ranking, err
}

func withPairedFuncsMerged(p *profile.Profile, shared map[string]bool) *profile.Profile {
	first, merged := map[funcKey]profile.FuncID{}, make([]profile.FuncID, len(p.Funcs))
	for id := profile.FuncID(1); int(id) < len(p.Funcs); id++ {
		k := keyOf(p, id, shared)
		first[k] = cmp.Or(first[k], id)
		merged[id] = first[k]
	}
	copied := *p
	copied.Sites = slices.Clone(p.Sites)
	for i, site := range p.Sites {
		copied.Sites[i].Func = merged[site.Func]
	}
	return &copied
}
