package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/resolve"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// largestFunction is in bytes. It bounds the work on a symbol whose size is damaged, or was guessed from the next one.
const largestFunction = 2 << 20

// list fills in a piece's instructions, or else its problem.
func (a *annotator) list(piece *piece) {
	module, files := a.p.Modules[piece.module], a.filesOf(piece.module)
	switch {
	case piece.module == 0:
		piece.Problem = "The profile does not say in which binary this code lies. Instructions need a recording with addresses, such as perf.data."
		return
	case files == nil || files.IsEmpty() && module.NoFile != "" || module.Arch == symtab.ScriptArch:
		piece.Problem = fmt.Sprintf("The machine code of %s is in no file that can be read, as when it is made at run time.", module.Name)
		return
	}
	files = a.locator.ForCode(module, files)
	piece.base = files.Layout().Base
	start, arch := piece.start+piece.base, cmp.Or(files.Arch(), module.Arch)
	if piece.unbounded == 0 {
		piece.name(files, start)
	}
	decode, code := a.Decoder(arch), make([]byte, min(piece.size, largestFunction))
	code = code[:files.ReadCode(start, code)]
	switch {
	case decode == nil && arch != "":
		piece.Problem = fmt.Sprintf("%s is built for %s. Instructions can be shown only for x86_64 and arm64.", module.Name, arch)
	case files.IsEmpty():
		piece.Problem = fmt.Sprintf("Add the binary %s, of the build that was recorded: the instructions are in it.", module.Name)
	case piece.unbounded != 0:
		piece.Problem = fmt.Sprintf("The profile's frames in this function have no addresses that the files of %s explain.", module.Name)
	case len(code) == 0 || decode == nil:
		piece.Problem = fmt.Sprintf("Add the binary %s itself, stripped or not. Its instructions are not in %s.",
			module.Name, strings.Join(module.Report.Files, " or "))
	default:
		decoded := piece.decode(code, start, decode)
		a.describe(piece, files, decoded)
		markLoops(piece.Instructions, decoded)
		if len(code) == largestFunction {
			piece.Problem = "The function is over the limit of 2 MiB, and the rest of it is left out."
		} else if uint64(len(code)) < piece.size {
			piece.Problem = fmt.Sprintf("The code in %s ends before the function does. The file may be cut short.", module.Name)
		}
	}
}

// name names a piece that has no frames to name it, and a cold part.
func (piece *piece) name(files *locate.Table, start uint64) {
	if symbol := files.SymbolAt(start); symbol.Start == start {
		piece.Symbol = symbol.Name
	}
	if len(piece.frames) == 0 {
		locations, _ := files.Lookup([]uint64{start}) // Damage is among the table's notes.
		if frames := locations[0].Frames; len(frames) > 0 {
			piece.Function.Function = frames[len(frames)-1].DisplayName()
			piece.Also = analyze.Names(strings.Join(resolve.AlsoNames(piece.Function.Function, locations[0].Also), "\n"))
		}
	}
	if isCold(piece.Symbol) || piece.Function.Function == "" {
		piece.Function.Function = symtab.Demangle(piece.Symbol)
	}
}

// isCold reports whether a symbol is a function's rarely run code, which GCC calls f.cold and Clang f.cold.1.
func isCold(symbol string) bool {
	return strings.HasSuffix(strings.TrimRight(symbol, ".0123456789"), ".cold")
}

func (piece *piece) decode(code []byte, address uint64, decode func([]byte, uint64) machine.Instruction) (decoded []machine.Instruction) {
	for len(code) > 0 {
		one := decode(code, address)
		decoded = append(decoded, one)
		piece.Instructions = append(piece.Instructions, Instruction{Address: analyze.Address(address), Size: one.Size, Text: one.Text})
		code, address = code[one.Size:], address+uint64(one.Size)
	}
	return decoded
}

// describe gives the instructions their lines and the names of what they refer to. It stops the flow at calls that never return.
func (a *annotator) describe(piece *piece, files *locate.Table, decoded []machine.Instruction) {
	start := piece.start + piece.base
	isOutside := func(address uint64) bool { return address != 0 && address-start >= piece.size }
	var batch []uint64
	for i, one := range decoded {
		if batch = append(batch, uint64(piece.Instructions[i].Address)); isOutside(one.Address) {
			batch = append(batch, one.Address)
		}
	}
	slices.Sort(batch)
	batch = slices.Compact(batch)
	locations, _ := files.Lookup(batch) // Damage is among the table's notes.
	names := resolve.Names{}
	names.Learn(locations)
	locationOf := func(address uint64) symtab.Location {
		position, _ := slices.BinarySearch(batch, address)
		return locations[position]
	}

	for i := range decoded {
		one, instruction := &decoded[i], &piece.Instructions[i]
		frames := locationOf(uint64(instruction.Address)).Frames
		if len(frames) > 0 {
			instruction.File, instruction.Line = frames[0].File, frames[0].Line
		}
		for j := 0; j < len(frames) && len(frames) > 1; j++ {
			instruction.Frames = append(instruction.Frames, analyze.Frame{Function: names.Display(frames[j]), File: frames[j].File, Line: frames[j].Line})
		}
		if (one.Jumps || one.Calls) && !one.Indirect {
			instruction.Target = analyze.Address(one.Address)
		}
		if !isOutside(one.Address) {
			if one.Calls && one.Address == start {
				instruction.Text += " <" + piece.Function.Function + ">"
			}
			continue
		}
		name, from := "", uint64(0)
		switch symbol, target := files.SymbolAt(one.Address), locationOf(one.Address); {
		case isCold(symbol.Name):
			name, from = symtab.Demangle(symbol.Name), symbol.Start
			if a.Match != nil && piece.Inlined == nil && strings.HasPrefix(symbol.Name, piece.Symbol+".cold") {
				a.pick(a.piece(pieceKey{module: piece.module, start: symbol.Start - piece.base}, symbol.Size))
			}
		case locate.OuterName(target) != "" && target.Size > 0:
			name, from = names.Display(target.Frames[len(target.Frames)-1]), target.Start
		case instruction.Target == 0:
			name, from = files.Static(one.Address)
			name = symtab.Demangle(name)
			if slot := files.Slot(one.Address); slot != "" {
				name, from = symtab.Demangle(slot)+"@got", one.Address
			}
		}
		if one.Stops = one.Stops || one.Calls && neverReturns(name); name == "" {
			continue
		}
		if from != one.Address {
			name += fmt.Sprintf("+%#x", one.Address-from)
		}
		instruction.Text += " <" + name + ">"
	}
}

// neverReturns knows the usual functions that end a program or throw. The code after a call of one belongs
// to another path, and a jump back from there would pass for a loop. Go's morestack restarts the function.
func neverReturns(name string) bool {
	name, _, _ = strings.Cut(strings.TrimLeft(strings.TrimPrefix(name, "__GI_"), "_"), "@")
	for prefix := range strings.FieldsSeq("std::__throw_ std::terminate( std::__glibcxx_assert_fail( core::panicking:: " +
		"runtime.panic runtime.goPanic runtime.gopanic runtime.throw runtime.morestack") {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.Contains(" abort exit Exit longjmp stack_chk_fail chk_fail assert_fail assert_rtn libc_fatal malloc_printerr "+
		"cxa_throw cxa_rethrow Unwind_Resume ", " "+name+" ")
}
