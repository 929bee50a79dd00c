package analyze

import (
	"cmp"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/build"
)

// A likeness is what a function's spellings share, and which of the spellings this is. It has no text if it does not apply.
type likeness struct {
	text, style string
	// needsLines asks that both sides saw some of the same lines in the function.
	needsLines bool
}

// byLambda finds the functions whose names differ only in how the compilers spell a lambda.
// The bodies of two lambdas in one function may differ in nothing but their lines.
func (g *pairing) byLambda(_ int, one *paired) likeness {
	plain, style := withoutLambdas(one.name)
	if style == "" {
		return likeness{}
	}
	return likeness{plain + "\n" + one.home, style, strings.Contains(plain, "$::operator()")}
}

// byOwnName finds a function that one side knows only by its bare name, in the same file.
func (g *pairing) byOwnName(side int, one *paired) likeness {
	p := g.sides[side]
	file := build.BaseName(p.Strings[p.Funcs[one.first[side]].File])
	if file == "" {
		return likeness{}
	}
	plain, _ := withoutLambdas(one.name)
	own, isBare := ownName(plain)
	like := likeness{own + "\n" + file + "\n" + one.home, "qualified", true}
	if isBare {
		like.style = "bare"
	}
	return like
}

// pairRespelled joins two unpaired functions that are alike and spelled in different styles,
// but only if neither side has another function that is like them.
func (g *pairing) pairRespelled(likenessOf func(side int, one *paired) likeness) {
	type candidates struct {
		counts [2]int
		keys   [2]int32
		likes  [2]likeness
	}
	groups := map[string]candidates{}
	for key := range g.paired {
		one := &g.paired[key]
		for side, id := range one.first {
			if id == 0 {
				continue
			}
			if like := likenessOf(side, one); like.text != "" {
				group := groups[one.module+"\n"+like.text]
				group.counts[side], group.keys[side], group.likes[side] = group.counts[side]+1, int32(key), like
				groups[one.module+"\n"+like.text] = group
			}
		}
	}
	joined := map[int32]int32{}
	for _, group := range groups {
		a, b := &g.paired[group.keys[newer]], &g.paired[group.keys[older]]
		if group.counts != [2]int{1, 1} || a.first[older] != 0 || b.first[newer] != 0 || group.likes[newer].style == group.likes[older].style {
			continue
		}
		now, was := a.lines[newer], b.lines[older]
		if group.likes[newer].needsLines && now[0] != 0 && was[0] != 0 && (now[1] < was[0] || was[1] < now[0]) {
			continue
		}
		joined[group.keys[older]], a.first[older], a.lines[older], b.first[older] = group.keys[newer], b.first[older], was, 0
	}
	for id, key := range g.keys[older] {
		g.keys[older][id] = cmp.Or(joined[key], key)
	}
}
