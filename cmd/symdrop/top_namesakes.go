package main

// This file keeps static functions of one name apart in a comparison, as pairingHomes does in web/viewer/model/diff.ts.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// homeSeparator stands between a function's name and its home while rows are paired.
const homeSeparator = "\x00in "

// withHomesInNames returns copies of two profiles in which each function whose name has namesakes on either
// side is named with its home: its source file or, lacking that, its address. Builds are made in different
// folders, so a file is cut to the fewest trailing parts that keep the files of each side apart.
func withHomesInNames(base, current *profile.Profile, shared map[string]bool) (_, _ *profile.Profile) {
	sides := []*profile.Profile{base, current}
	ambiguous := map[funcKey]bool{}
	for _, p := range sides {
		for id, f := range p.Funcs {
			if qualifierOf(p, f) != "" {
				ambiguous[keyOf(p, profile.FuncID(id), shared)] = true
			}
		}
	}
	if len(ambiguous) == 0 {
		return base, current
	}
	type group struct {
		funcKey
		baseName string
	}
	depths := map[group]int{}
	homes := make([]map[group]map[int][]string, len(sides))
	for side, p := range sides {
		homes[side] = map[group]map[int][]string{}
		for id, f := range p.Funcs {
			key, home := keyOf(p, profile.FuncID(id), shared), cmp.Or(qualifierOf(p, f), p.Strings[f.File])
			if !ambiguous[key] || home == "" {
				continue
			}
			parts := strings.Split(strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(home, `\`, "/")), "/"), "/")
			g := group{key, parts[len(parts)-1]}
			if homes[side][g] == nil {
				homes[side][g] = map[int][]string{}
			}
			for _, other := range homes[side][g] {
				depths[g] = max(depths[g], distinctDepth(parts, other))
			}
			homes[side][g][id] = parts
		}
	}
	for side, p := range sides {
		copied := *p
		copied.Funcs, copied.Strings = slices.Clone(p.Funcs), slices.Clone(p.Strings)
		for g, members := range homes[side] {
			for id, parts := range members {
				copied.Funcs[id].Name = profile.StringID(len(copied.Strings))
				copied.Strings = append(copied.Strings, p.FuncName(profile.FuncID(id))+homeSeparator+tailOf(parts, max(depths[g], 1)))
			}
		}
		sides[side] = &copied
	}
	return sides[0], sides[1]
}

// qualifierOf returns the home that ends the linkage name of a function with a namesake, or "".
func qualifierOf(p *profile.Profile, f profile.Func) string {
	_, qualifier, _ := strings.Cut(p.Strings[f.Linkage], " [in ")
	if home, closed := strings.CutSuffix(qualifier, "]"); closed {
		return home
	}
	return ""
}

// distinctDepth returns how many trailing parts tell two paths apart, or 1 if they are the same.
func distinctDepth(a, b []string) int {
	depth := 1
	for !slices.Equal(a, b) && tailOf(a, depth) == tailOf(b, depth) {
		depth++
	}
	return depth
}

func tailOf(parts []string, depth int) string {
	return strings.Join(parts[max(len(parts)-depth, 0):], "/")
}
