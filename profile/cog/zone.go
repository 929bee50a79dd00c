package cog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// A zone is where the just-in-time compiler writes.
type zone struct {
	name       string
	start, end uint64
	entries    []entry
}

// An entry of a zone runs to the next one.
type entry struct {
	address uint64
	// name is empty for a kind that is not known. Such an entry still ends the one before.
	name  string
	kind  symtab.Kind
	pcMap []mappedPC
}

type mappedPC struct {
	machine  uint64
	bytecode int64
}

func (p *parser) zone() *zone {
	if p.isNull() {
		return nil
	}
	z := &zone{name: "CogCode"}
	for key := range p.Object() {
		switch string(key) {
		case "name":
			z.name = cmp.Or(p.String(), z.name)
		case "start":
			z.start = p.address()
		case "end":
			z.end = p.address()
		case "entries":
			for range p.Array() {
				z.entries = append(z.entries, p.entry())
			}
		}
	}
	if z.end <= z.start {
		p.Fail(errors.New(`the code zone needs a "start", and an "end" above it`))
	}
	sort.SliceStable(z.entries, func(a, b int) bool { return z.entries[a].address < z.entries[b].address })
	return z
}

func (p *parser) entry() entry {
	e := entry{kind: symtab.Private}
	var kind, name, class, selector string
	var cases []string
	for key := range p.Object() {
		switch string(key) {
		case "kind":
			kind = p.String()
		case "address":
			e.address = p.address()
		case "name":
			name = p.String()
		case "class":
			class = p.String()
		case "selector":
			selector = p.String()
		case "cases":
			for range p.Array() {
				cases = append(cases, p.cacheCase())
			}
		case "pcMap":
			for range p.Array() {
				machine, bytecode := p.pair()
				e.pcMap = append(e.pcMap, mappedPC{machine, bytecode})
			}
		}
	}
	if e.address == 0 {
		p.Fail(errors.New(`an entry of the code zone needs an "address"`))
	}
	switch method := cmp.Or(class, "nil") + ">>" + selector; kind {
	case "method":
		e.name, e.kind = method, symtab.Public
	case "block":
		e.name, e.kind = "[] in "+method, symtab.Public
	case "trampoline":
		e.name = name
	case "openPIC":
		e.name = "OpenPIC " + selector
	case "closedPIC":
		e.name = fmt.Sprintf("cPIC %s - %d (%s)", selector, len(cases), strings.Join(cases, ", "))
	}
	return e
}

// cacheCase spells a receiver's class and the class whose method it calls.
func (p *parser) cacheCase() string {
	var class, target string
	for key := range p.Object() {
		switch string(key) {
		case "class":
			class = p.String()
		case "target":
			target = p.String()
		}
	}
	return cmp.Or(class, "nil") + "->" + cmp.Or(target, "doesNotUnderstand:")
}

func (z *zone) symbols() *profile.LiveSymbols {
	listed := &profile.LiveSymbols{Listed: true}
	note := func(message string) {
		if !slices.Contains(listed.Notes, message) {
			listed.Notes = append(listed.Notes, message)
		}
	}
	for i, e := range z.entries {
		limit := z.end
		if i+1 < len(z.entries) {
			limit = min(limit, z.entries[i+1].address)
		}
		if e.address < z.start || e.address > z.end {
			note("Some entries lie outside the code zone, and are left out.")
			continue
		}
		if e.name == "" {
			note("Some entries of the code zone are of an unknown kind or have no name.")
		}
		if len(e.name) > symtab.MaxName {
			note("Some names in the code zone are over the limit of 1 MiB, and are left out.")
		}
		listed.Functions = append(listed.Functions, symtab.Symbol{Name: e.name, Start: e.address, Size: limit - e.address, Kind: e.kind})
		e.addSpans(listed, limit)
	}
	return listed
}

// addSpans cuts a method at each machine pc whose bytecode pc is known.
func (e entry) addSpans(listed *profile.LiveSymbols, limit uint64) {
	if len(e.pcMap) == 0 {
		return
	}
	start, from := e.address, "0"
	add := func(end uint64, to string) {
		end = min(max(end, start), limit)
		listed.Labels = append(listed.Labels, symtab.Symbol{Name: from + "-" + to, Start: start, Size: end - start, Kind: symtab.Private})
		start, from = end, to
	}
	for _, pc := range e.pcMap {
		add(pc.machine, strconv.FormatInt(pc.bytecode, 10))
	}
	add(limit, "end")
}
