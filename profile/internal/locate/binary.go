package locate

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// binaryNeeds are the modules whose binary itself was wanted. The zero value is empty.
type binaryNeeds struct {
	inOrder  []*binaryNeed
	byModule map[needKey]*binaryNeed
}

type binaryNeed struct {
	module profile.Module
	// open is set if the last stage to use the module lacked the binary.
	open, handedOut bool
}

func (b *binaryNeeds) of(module profile.Module) *binaryNeed {
	key := keyOf(module)
	if b.byModule == nil {
		b.byModule = map[needKey]*binaryNeed{}
	}
	if b.byModule[key] == nil {
		b.byModule[key] = &binaryNeed{module: module}
		b.inOrder = append(b.inOrder, b.byModule[key])
	}
	return b.byModule[key]
}

func (b *binaryNeeds) isOpen(module profile.Module) bool {
	need := b.byModule[keyOf(module)]
	return need != nil && need.open
}

// NewBinaryNeeds returns the modules that lack their binary, each only once in a Locator's life.
func (l *Locator) NewBinaryNeeds() []profile.Module {
	var modules []profile.Module
	for _, need := range l.binaries.inOrder {
		if need.open && !need.handedOut {
			need.handedOut, modules = true, append(modules, need.module)
		}
	}
	return modules
}

// CodeTable returns the table of a module's files, for unwinding.
func (l *Locator) CodeTable(module profile.Module) symtab.Table {
	l.unwound[keyOf(module)] = true
	return l.ForCode(module, l.Table(l.Match(module).Used...))
}

// ForCode returns a module's table with the files that the host has supplied since. Asked for
// rules or code that no file has, it records the need for the binary.
func (l *Locator) ForCode(module profile.Module, t *Table) *Table {
	m := Match{Used: slices.Clone(t.objects)}
	if module.ID = m.idFor(module); module.ID.IsZero() {
		return t
	}
	l.addSupplied(&m, module)
	t = l.Table(m.Used...)
	t.need = l.binaries.of(module)
	// With no segments, no address of the process can be put to the table.
	t.need.open = len(t.layout.Segments) == 0 && m.Detail() < symtab.Lines
	return t
}

// lacksRules notes an address that has no unwind rules. The binary may be at hand, and have none either.
func (t *Table) lacksRules(address uint64) {
	if t.need != nil && !t.need.open && t.ReadCode(address, make([]byte, 1)) == 0 {
		t.need.open = true
	}
}

// lacksCode notes an address that has no code. If the layout is not inferred, it was read from the binary.
func (t *Table) lacksCode() {
	if t.need != nil && (t.layout.Inferred || len(t.layout.Segments) == 0) {
		t.need.open = true
	}
}

// guessRecordedFile takes the host's file at the recorded path of a module that has neither an id nor a file.
func (l *Locator) guessRecordedFile(m *Match, module profile.Module) {
	isSaved := len(module.Report.Files) > 0
	if m.Status != profile.Missing || !module.ID.IsZero() || module.Path == "" || module.Live != nil || module.Arch == symtab.ScriptArch || isSaved {
		return
	}
	l.binaries.of(module).open = true
	found := lists.Keep(servesModule(l.Files.AtPath(module.Path)), func(o *catalog.Object) bool {
		return module.Arch == "" || o.Arch == module.Arch
	})
	if len(found) == 1 {
		m.Status, m.Used, m.recordedPath = profile.Guessed, sameBuildIn(l.Files.Supplied, found), module.Path
	}
}

// idFor returns the module's id or, if the recording has none, that of the files which were chosen.
func (m Match) idFor(module profile.Module) symtab.ID {
	with := slices.IndexFunc(m.Used, func(o *catalog.Object) bool { return len(o.IDs) > 0 })
	if module.ID.IsZero() && with >= 0 {
		return m.Used[with].IDs[0]
	}
	return module.ID
}
