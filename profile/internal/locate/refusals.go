package locate

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// Refuse withdraws the files that a match took by name, because the recording contradicts them.
func (l *Locator) Refuse(guess Match, module profile.Module, objection string) Match {
	m := Match{Status: profile.Mismatch, Used: l.givenWithID(module.ID), objection: objection}
	m.Rejected = append(lists.Keep(guess.Used, func(o *catalog.Object) bool { return !slices.Contains(m.Used, o) }), guess.Rejected...)
	if l.addSupplied(&m, module); len(m.Used) > 0 {
		m.Status = profile.Matched
	}
	return m
}

// IsAtRecordedPath reports whether the files were taken only because the host found them at the module's path.
func (m Match) IsAtRecordedPath() bool { return m.recordedPath != "" }

// Unproven withdraws the files at a module's recorded path, for which a crash text has too little evidence.
func (m Match) Unproven() Match { return Match{Status: profile.Missing, unprovenPath: m.recordedPath} }

// WasUnwound reports whether stacks were unwound through a module.
func (l *Locator) WasUnwound(module profile.Module) bool { return l.unwound[keyOf(module)] }

// Settle makes a refusal the module's match from now on, so that unwinding can be redone without the refused files.
func (l *Locator) Settle(module profile.Module, refusal Match) { l.settled[keyOf(module)] = refusal }
