package unwind

import (
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A verdict says how well a word fits as the return address of a function. Higher is better.
type verdict uint8

const (
	// notAReturn is not in code, or follows no call.
	notAReturn verdict = iota
	// otherCall follows a call of another function, which cannot have jumped to this one.
	otherCall
	// unchecked is in a module of which neither code nor symbols are at hand.
	unchecked
	// inFunction is inside a function whose code is not at hand.
	inFunction
	// importCall follows a call of another module's function.
	importCall
	// someCall follows an indirect call, or a call of a function that may have jumped on.
	someCall
	// fatalCall follows a call that ends the process, so no earlier call can have left it on the stack.
	fatalCall
	// ownCall follows a call of this very function.
	ownCall
)

// judge weighs a return address for the function that holds the address callee.
func (w *walker) judge(returnAddress, callee uint64) verdict {
	arch := w.capture.Registers.Arch
	inCall := arch.Instruction(returnAddress, true)
	if w.codeAt(inCall) == nil {
		return notAReturn
	}
	if !w.readCode(inCall+1-machine.CallBytes, w.code[:]) {
		if f, ok := w.functionAt(inCall + 1); ok && f.Start <= inCall {
			return inFunction
		}
		return unchecked
	}
	call, ok := arch.CallBefore(returnAddress, &w.code)
	switch {
	case !ok || !call.Indirect && w.codeAt(call.Target) == nil:
		return notAReturn
	case call.Indirect:
		return someCall
	}
	target, ok := w.functionAt(call.Target)
	name, isImport := strings.CutSuffix(target.Name, "@plt")
	own, _ := w.functionAt(callee)
	switch {
	case !ok:
		return someCall
	case own.Start == target.Start || isImport && own.Name == name:
		return ownCall
	case isImport && isFatal(name):
		return fatalCall
	case isImport:
		return importCall
	case w.mayJumpOut(target):
		return someCall
	}
	return otherCall
}

func isFatal(function string) bool {
	switch function {
	case "abort", "__assert_fail", "__assert2", "__stack_chk_fail", "_ZSt9terminatev":
		return true
	}
	return false
}

func (w *walker) mayJumpOut(f symtab.Symbol) bool {
	const largestSearched = 16 << 10
	jumps, known := w.jumpers[f.Start]
	if !known {
		code := make([]byte, min(f.Size, largestSearched))
		jumps = f.Size == 0 || f.Size > largestSearched || !w.readCode(f.Start, code) || w.capture.Registers.Arch.MayJumpOut(code)
		w.jumpers[f.Start] = jumps
	}
	return jumps
}
