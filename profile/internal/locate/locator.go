// Package locate is the second stage: it chooses each module's files, gives the choice a status, opens
// the files as one table, and lists what is still needed. It fetches nothing itself.
package locate

import (
	"slices"
	"sort"
	"sync"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/symtab"
)

// A Locator answers from one snapshot of the files.
type Locator struct {
	Files *catalog.Snapshot
	// Delegate is nil unless the host has other workers.
	Delegate Delegate
	cache    Cache
	// shared guards the needs and the damage while jobs run side by side.
	shared sync.Mutex
	// isSideBySide is set while they do, and damage holds what the host is told afterwards.
	isSideBySide bool
	damage       []damage

	needs     []Need
	positions map[needKey]int
	// handedOut counts the needs that NewNeeds has returned.
	handedOut int
	binaries  binaryNeeds
	// unwound has the modules that stacks were unwound through, and settled the refusals that hold for good.
	unwound map[needKey]bool
	settled map[needKey]Match
}

// A Cache keeps open tables from one Locator to the next, so that a file which arrives later
// makes no other module decode its symbols again.
type Cache map[*catalog.Object]*openTable

// New returns a Locator with no needs yet.
func New(files *catalog.Snapshot, cache Cache) *Locator {
	return &Locator{Files: files, cache: cache, positions: map[needKey]int{}, unwound: map[needKey]bool{}, settled: map[needKey]Match{}}
}

// A Need is a file that a host could fetch: the symbols of a module with a known id, or a companion
// that a symbol file refers to, such as a .dwo or dwz file. Of a companion, Module has the name, path and any id.
type Need struct {
	Module profile.Module
	// Have is the richest that is at hand. It is symtab.Companion when there is nothing.
	Have symtab.Detail
	// Binary is set when unwind rules or instructions are lacking. The binary has them, and a debug file usually does not.
	Binary bool
}

type needKey struct {
	name, path string
	id         symtab.ID
}

func keyOf(module profile.Module) needKey { return needKey{module.Name, module.Path, module.ID} }

func (l *Locator) need(module profile.Module, have symtab.Detail) {
	key := keyOf(module)
	if _, known := l.positions[key]; !known {
		l.positions[key], l.needs = len(l.needs), append(l.needs, Need{Module: module})
	}
	l.needs[l.positions[key]].Have = have
}

// NewNeeds returns the needs that have come up since it was last called. A module that has lines is
// among them, since its binary may still add unwind rules and the true layout.
func (l *Locator) NewNeeds() []Need {
	fresh := l.needs[l.handedOut:]
	l.handedOut = len(l.needs)
	return fresh
}

// Unmet returns the needs whose files would add names, lines, unwind rules or instructions.
func (l *Locator) Unmet() []Need {
	var unmet []Need
	for _, need := range l.needs {
		need.Binary = l.binaries.isOpen(need.Module)
		if need.Module.NoFile == "" && (need.Have < symtab.Lines || need.Binary) {
			unmet = append(unmet, need)
		}
	}
	return unmet
}

type damage struct {
	object *catalog.Object
	err    error
}

// damaged tells the host of a damaged file.
func (l *Locator) damaged(o *catalog.Object, err error) {
	if l.isSideBySide {
		l.Exclusively(func() { l.damage = append(l.damage, damage{o, err}) })
	} else {
		l.Files.Damaged(o.In, err)
	}
}

// SideBySide runs work, in which goroutines may use open Tables that share no file. It sorts the needs
// and the damage that they bring up, whose order would otherwise depend on timing.
func (l *Locator) SideBySide(work func()) {
	first := len(l.needs)
	l.isSideBySide = true
	work()
	met := l.damage
	l.isSideBySide, l.damage = false, nil
	sort.SliceStable(met, func(i, j int) bool {
		a, b := met[i].object, met[j].object
		return a.In.Name < b.In.Name || a.In == b.In && slices.Index(a.In.Objects, a) < slices.Index(a.In.Objects, b)
	})
	for _, d := range met {
		l.damaged(d.object, d.err)
	}
	added := l.needs[first:]
	sort.SliceStable(added, func(i, j int) bool {
		a, b := &added[i].Module, &added[j].Module
		return a.Path < b.Path || a.Path == b.Path && a.ID.String() < b.ID.String()
	})
	for i, need := range added {
		l.positions[keyOf(need.Module)] = first + i
	}
}

// Exclusively runs work while no other goroutine is in Exclusively.
func (l *Locator) Exclusively(work func()) {
	l.shared.Lock()
	defer l.shared.Unlock()
	work()
}
