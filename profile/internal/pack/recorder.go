package pack

import (
	"cmp"
	"slices"
	"sync"

	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Recorder notes what symbol tables are asked, and then cuts excerpts that can answer the same.
// The zero value is ready to use.
type Recorder struct {
	mutex  sync.Mutex
	tables map[*symtab.Object]*recorded
}

// recorded wraps a table, and notes the addresses that it is asked about.
type recorded struct {
	symtab.Table
	symtab.Companions
	extras
	// asked has the addresses asked about since the last Widen.
	asked map[uint64]bool
	// functions are the addresses that are kept with their code and unwind rules.
	functions spans
	// listsSymbols is set once Symbols was called, and unwinds once Caller was.
	listsSymbols, unwinds bool
	companions            []*symtab.Object
	// isWidened ends the noting of notes and damage, since later questions are no part of the inputs' answers.
	isWidened bool
}

// Open opens an object's table. Scripts are packed whole, so their questions need no noting.
func (r *Recorder) Open(o *symtab.Object, companions symtab.Companions) (symtab.Table, error) {
	if o.Script != (symtab.ScriptFile{}) {
		return o.Open(companions)
	}
	r.mutex.Lock()
	if r.tables == nil {
		r.tables = map[*symtab.Object]*recorded{}
	}
	if r.tables[o] == nil {
		r.tables[o] = &recorded{extras: newExtras(), asked: map[uint64]bool{}}
	}
	t := r.tables[o]
	r.mutex.Unlock()
	// A table is opened again when a companion file arrives, and what it lacked before no longer holds.
	if t.Companions = companions; !t.isWidened {
		t.notes, t.damage = nil, nil
	}
	var err error
	if t.Table, err = o.Open(t); t.Table == nil {
		return nil, err
	}
	return t, err
}

// WasOpened reports whether an object's table was opened.
func (r *Recorder) WasOpened(o *symtab.Object) bool { return r.tables[o] != nil }

// WasAsked reports whether an object was asked about any address.
func (r *Recorder) WasAsked(o *symtab.Object) bool {
	t := r.tables[o]
	return t != nil && len(t.asked)+len(t.functions)+len(t.constants)+len(t.statics) > 0
}

// Said reports whether a note came from one of the recorded tables.
func (r *Recorder) Said(note string) bool {
	for _, t := range r.tables {
		if slices.Contains(t.notes, note) {
			return true
		}
	}
	return false
}

// Companions returns the companion files that an object's table has found.
func (r *Recorder) Companions(o *symtab.Object) []*symtab.Object {
	if t := r.tables[o]; t != nil {
		return t.companions
	}
	return nil
}

// Widen keeps the whole function around each address asked about so far. Of later addresses, only their own answers are kept.
func (r *Recorder) Widen() {
	// A symbol with no stated size may run on for megabytes.
	const largestFunction = 2 << 20
	for _, t := range r.tables {
		if t.isWidened = true; t.Table == nil {
			continue
		}
		addresses := sortedKeys(t.asked)
		locations, _ := t.Table.Lookup(addresses) // The damage was noted when they were first asked.
		for i, at := range locations {
			t.functions = append(t.functions, span{addresses[i], addresses[i] + 1})
			if at.Size <= largestFunction {
				t.functions = append(t.functions, span{at.Start, at.Start + at.Size})
			}
		}
		t.functions = t.functions.merged()
		clear(t.asked)
	}
}

// Share makes each file of one module keep the functions that any of them does, since a debug file knows their
// bounds and the binary has their code. files yields each table, and what to add to its addresses.
func Share(files func(yield func(table symtab.Table, shift uint64) bool)) {
	var all spans
	for table, shift := range files {
		if t, ok := table.(*recorded); ok {
			for _, s := range t.functions {
				all = append(all, span{s.start + shift, s.end + shift})
			}
		}
	}
	for table, shift := range files {
		if t, ok := table.(*recorded); ok {
			for _, s := range all {
				t.functions = append(t.functions, span{s.start - shift, s.end - shift})
			}
			t.functions = t.functions.merged()
		}
	}
}

func (t *recorded) Find(name string, id symtab.ID) []*symtab.Object {
	found := t.Companions.Find(name, id)
	t.companions = lists.AppendNew(t.companions, found...)
	return found
}

func (t *recorded) Note(message string) {
	if !t.isWidened {
		t.notes = lists.AppendNotes(t.notes, message)
	}
	t.Companions.Note(message)
}

func (t *recorded) noteDamage(err error) {
	if err != nil && !t.isWidened {
		t.damage = lists.AppendNotes(t.damage, err.Error())
	}
}

func (t *recorded) Lookup(addrs []uint64) ([]symtab.Location, error) {
	for _, address := range addrs {
		t.asked[address] = true
	}
	locations, err := t.Table.Lookup(addrs)
	t.noteDamage(err)
	return locations, err
}

func (t *recorded) Symbols() (*symtab.Index, error) {
	t.listsSymbols = true
	index, err := t.Table.Symbols()
	t.noteDamage(err)
	return index, err
}

func (t *recorded) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	t.asked[address], t.unwinds = true, true
	if unwinder, ok := t.Table.(machine.Unwinder); ok {
		return unwinder.Caller(address, regs, memory)
	}
	return symtab.ErrNoUnwindInfo
}

func (t *recorded) ReadCode(address uint64, p []byte) (n int) {
	if code, ok := t.Table.(machine.Code); ok {
		n = code.ReadCode(address, p)
	}
	if n > 0 {
		// Every sample of a recording may read the same few bytes.
		if len(t.functions) == cap(t.functions) {
			t.functions = slices.Grow(t.functions.merged(), len(t.functions)/2+1024)
		}
		t.functions = append(t.functions, span{address, address + uint64(n)})
	}
	return n
}

func (t *recorded) Constant(address uint64, size int) (value uint64, ok bool) {
	if image, isImage := t.Table.(machine.Image); isImage {
		value, ok = image.Constant(address, size)
	}
	for i := 0; ok && i < size; i++ {
		t.constants[address+uint64(i)] = byte(value >> (8 * i))
	}
	return value, ok
}

func (t *recorded) Static(address uint64) (name string, start uint64) {
	if image, ok := t.Table.(machine.Image); ok {
		name, start = image.Static(address)
	}
	if name != "" {
		t.statics[address] = static{name, start}
	}
	return name, start
}

func (t *recorded) Variables(stack []machine.Frame, process machine.Process) ([][]machine.Variable, error) {
	inspector, ok := t.Table.(machine.Inspector)
	if !ok || len(stack) == 0 {
		return nil, nil
	}
	watched := &watchedProcess{Process: process}
	calls, err := inspector.Variables(stack, watched)
	if t.noteDamage(err); calls == nil {
		return nil, err
	}
	slices.SortFunc(watched.reads, func(a, b read) int { return cmp.Or(cmp.Compare(a.address, b.address), a.size-b.size) })
	r, key := reading{reads: slices.Compact(watched.reads), calls: calls}, digestOfFrame(stack[0])
	for _, frame := range stack {
		r.known = append(r.known, frame.Registers.Known)
	}
	r.digest = r.digestIn(stack, process)
	t.variables[key] = append(slices.DeleteFunc(t.variables[key], func(earlier reading) bool { return earlier.digest == r.digest }), r)
	return calls, err
}

type watchedProcess struct {
	machine.Process
	reads []read
}

func (p *watchedProcess) Word(address uint64, size int) (uint64, bool) {
	value, ok := p.Process.Word(address, size)
	if ok {
		p.reads = append(p.reads, read{address, size})
	}
	return value, ok
}
