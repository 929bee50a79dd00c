package dwarf

import "github.com/symdrop/symdrop/symtab"

// A Table is what NewTable returns. It also gives the debugging entries behind its answers.
type Table interface {
	symtab.Table
	// Calls returns the entries of the inlined calls that hold an address, innermost first, and then
	// that of the real function: one for each frame of Lookup. It is empty if DWARF has no function there.
	// Each call renews the bound on the work that entries may take.
	Calls(addr uint64) []*Entry
	// Err returns the first damage that was met since the last call of Calls.
	Err() error
}

func (t *table) Calls(addr uint64) []*Entry {
	t.prepare(1)
	calls, known := t.calls[addr]
	if known || !t.file.HasLines() {
		return calls
	}
	b := newBatch(t, []uint64{addr}, make([]symtab.Location, 1))
	// The search ends with the unit that answers, so its scopes are still there.
	if b.resolve(); b.states[0] == settled && len(b.search.hits) == 1 {
		for id := b.search.hits[0].scope; id != 0; id = b.search.scopes[id].parent {
			calls = append(calls, b.search.scopes[id].entry.read())
		}
	}
	if t.calls == nil {
		t.calls = map[uint64][]*Entry{}
	}
	if t.err == nil {
		t.calls[addr] = calls
	}
	return calls
}

func (t *table) Err() error { return t.err }
