package core

import (
	"bytes"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A cpu says how Linux lays out a thread's registers.
type cpu struct {
	*machine.Arch
	// order has the DWARF number of each word of pr_reg, or -1.
	order []int8
	// loader is the usual name of the dynamic linker.
	loader string
}

// cpus is by e_machine.
var cpus = map[uint64]*cpu{
	3:   {machine.X86, []int8{3, 1, 2, 6, 7, 5, 0, -1, -1, -1, -1, -1, 8, -1, -1, 4}, "ld-linux.so.2"},
	40:  {machine.ARM, inOrder(16), "ld-linux-armhf.so.3"},
	62:  {machine.X86_64, []int8{15, 14, 13, 12, 6, 3, 11, 10, 9, 8, 0, 2, 1, 4, 5, -1, 16, -1, -1, 7}, "ld-linux-x86-64.so.2"},
	183: {machine.ARM64, inOrder(33), "ld-linux-aarch64.so.1"},
}

func inOrder(count int8) (numbers []int8) {
	for number := range count {
		numbers = append(numbers, number)
	}
	return numbers
}

// floats finds the registers in the first 512 bytes of NT_FPREGSET. The 32-bit CPUs keep theirs in other notes.
func (c *cpu) floats(note []byte) []machine.RegisterBank {
	switch {
	case len(note) < 512:
	case c.Arch == machine.X86_64: // The layout of FXSAVE: st0 to st7, and then xmm0 to xmm15.
		return []machine.RegisterBank{{First: 33, Size: 16, Data: note[32:160]}, {First: 17, Size: 16, Data: note[160:416]}}
	case c.Arch == machine.ARM64:
		return []machine.RegisterBank{{First: 64, Size: 16, Data: note}}
	}
	return nil
}

// Types of note.
const (
	noteStatus      = 1
	noteFloats      = 2
	noteProcess     = 3
	noteAuxiliary   = 6
	noteSignatures  = 0x406
	noteMappedFiles = 0x46494c45
	noteSignal      = 0x53494749
)

// Keys of the auxiliary vector.
const (
	auxProgramHeaders = 3
	auxLoader         = 7
	auxEntry          = 9
	auxFileName       = 31
	auxVDSO           = 33
)

const (
	maxThreads = 1 << 16
	// maxNotes allows each thread its floating-point and other registers.
	maxNotes = 16 * maxThreads
	// maxNames bounds the paths in the list of mapped files.
	maxNames = 64 << 20
)

// notes is what a core's notes say.
type notes struct {
	// threads starts with the one that took the signal.
	threads          []thread
	signal           signal
	pid              int64
	process, command string
	auxiliary        [auxVDSO + 1]uint64
	files            []symtab.Mapping
	// signature is the mask of pointer authentication codes.
	signature uint64
	count     int
}

type thread struct {
	id        int64
	registers machine.Registers
	floats    []machine.RegisterBank
}

func (r *reader) readNotes(s segment) {
	f := r.file
	for n := range f.notes(s.offset, s.fileSize, 4) {
		if r.count++; r.count > maxNotes || len(r.threads) == maxThreads {
			r.Warnf("its notes are over the limit of 65,536 threads, so some threads are left out")
			return
		}
		switch {
		case n.owner == "LINUX" && n.kind == noteSignatures && n.size >= 16:
			r.signature = f.pointer(n.at, 1)
		case n.owner != "CORE":
		case n.kind == noteStatus:
			r.readStatus(n)
		case n.kind == noteFloats && len(r.threads) > 0 && n.size >= 512:
			r.threads[len(r.threads)-1].floats = r.cpu.floats(f.bytes(n.at, 512))
		case n.kind == noteProcess && n.size >= 112:
			// The fields before these differ in size between CPUs.
			name := n.at + n.size - 96
			r.pid, r.process, r.command = int64(f.number(name-16, 4)), f.text(name, 16), strings.TrimSpace(f.text(name+16, 80))
		case n.kind == noteSignal && len(r.threads) <= 1 && n.size >= 24:
			r.signal = signal{number: f.number(n.at, 4), code: int32(f.number(n.at+8, 4)), address: f.pointer(n.at+8, 1), detailed: true}
		case n.kind == noteAuxiliary:
			for i := uint64(0); i < min(n.size/f.word, 256); i += 2 {
				if key := f.pointer(n.at, i); key < uint64(len(r.auxiliary)) {
					r.auxiliary[key] = f.pointer(n.at, i+1)
				}
			}
		case n.kind == noteMappedFiles && r.files == nil:
			r.readMappedFiles(n)
		}
	}
}

// readStatus reads a struct elf_prstatus.
func (r *reader) readStatus(n note) {
	f := r.file
	registers := 32 + 10*f.word
	if n.size < registers+uint64(len(r.cpu.order))*f.word {
		r.Warnf("the note at offset %#x is too short for a thread's registers, so that thread is left out", n.at)
		return
	}
	t := thread{id: int64(f.number(n.at+16+2*f.word, 4)), registers: machine.Registers{Arch: r.cpu.Arch}}
	for i, number := range r.cpu.order {
		if number >= 0 {
			t.registers.Set(int(number), f.pointer(n.at+registers, uint64(i)))
		}
	}
	if len(r.threads) == 0 && !r.signal.detailed {
		r.signal.number = f.number(n.at+12, 2)
	}
	r.threads = append(r.threads, t)
}

// readMappedFiles reads NT_FILE: a count, a page size, each mapping's start, end and page, and then the paths.
func (r *reader) readMappedFiles(n note) {
	f := r.file
	count, pageSize := f.pointer(n.at, 0), f.pointer(n.at, 1)
	table := (2 + 3*count) * f.word
	r.files = []symtab.Mapping{}
	if count > maxSegments || table > n.size {
		r.Warnf("the list of mapped files at offset %#x is damaged, so modules were taken from the dynamic linker's list", n.at)
		return
	}
	names := f.bytes(n.at+table, min(n.size-table, maxNames))
	for i := uint64(0); i < count && len(names) > 0; i++ {
		var name []byte
		name, names, _ = bytes.Cut(names, []byte{0})
		r.files = append(r.files, symtab.Mapping{
			Path:  strings.TrimSuffix(string(name), " (deleted)"),
			Start: f.pointer(n.at, 2+3*i), End: f.pointer(n.at, 3+3*i), Offset: f.pointer(n.at, 4+3*i) * pageSize,
		})
	}
}
