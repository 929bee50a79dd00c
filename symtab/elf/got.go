package elf

// gotSlots has the relocations of the global offset table, by the addresses of their slots.
type gotSlots struct {
	imports     *symbolTable
	relocations map[uint64]relocation
}

// Slot tells what the loader puts at an address in the global offset table: an imported symbol, or else an
// address in this file. On x86-64, Rust and C that is built with -fno-plt call through these slots.
func (t *table) Slot(address uint64) (name string, target uint64) {
	const relative = 8 // R_X86_64_RELATIVE
	f, got := t.file, t.file.named(".got")
	if got == nil || address-got.address >= got.size || f.machine != machineX86_64 {
		return "", 0
	}
	if t.got.relocations == nil {
		// What is damaged gets no name.
		t.got.imports, _ = f.symbolTable(f.ofKind(sectionDynsym))
		t.got.relocations = map[uint64]relocation{}
		_ = f.eachRelocation(f.named(".rela.dyn"), func(r relocation) {
			if r.offset-got.address < got.size {
				t.got.relocations[r.offset] = r
			}
		})
	}
	r := t.got.relocations[address]
	if r.kind == relative {
		return "", r.addend
	}
	return string(t.got.imports.name(t.got.imports.at(r.symbol))), 0
}
