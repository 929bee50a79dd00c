package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/machine"
)

// This file tests a guessed binary by its code: a return address follows a call, and in another build it seldom does.

// callObjection is an objection if most return addresses follow no call. Stacks that a profiler walked by
// frame pointers are no evidence, since code without frame pointers fills them with other words.
func (j *job) callObjection(b *binding, answers []answer) string {
	// A signal puts two addresses on a stack that follow no call.
	const fewestWrong, mostTested = 3, 200
	if j.p.Crash == nil && !j.wasUnwound {
		return ""
	}
	wrong, tested := 0, 0
	for _, a := range answers {
		if frame := j.p.Frames[a.frame]; frame.Return && !frame.Guessed && tested < mostTested {
			if isCall, hasCode := b.callEndsAt(a.address + 1); hasCode {
				if tested++; !isCall {
					wrong++
				}
			}
		}
	}
	if wrong < fewestWrong || 2*wrong <= tested {
		return ""
	}
	return fmt.Sprintf("%d of %d return addresses follow no call in its code", wrong, tested)
}

// isUnproven reports whether a crash text fails to bear out the file that the host found at a module's path.
// A text may be pasted from any machine, and paths such as libc's are the same on all. So each caller
// must be at a call in that file, and one alone could be so by chance.
func (j *job) isUnproven(b *binding, answers []answer) bool {
	const fewestFitting = 2
	if !j.match.IsAtRecordedPath() || j.p.Crash == nil || j.p.Crash.Text == "" {
		return false
	}
	// explained has the frames that are at a call or in a signal's trampoline.
	explained, trampolines, fitting := map[profile.FrameID]bool{}, map[profile.FrameID]bool{}, 0
	for _, a := range answers {
		// Sanitizers and Android print an address inside the call: its last byte on x86, its first on ARM.
		isCall, _ := b.callEndsAt(a.address + 1)
		if !isCall && !j.p.Frames[a.frame].Return && b.arch != nil && b.arch.LR != 0 {
			isCall, _ = b.callEndsAt(a.address + 4)
		}
		trampolines[a.frame] = b.isTrampolineAt(a.address) || b.isTrampolineAt(a.address+1)
		if explained[a.frame] = isCall || trampolines[a.frame]; explained[a.frame] {
			fitting++
		}
	}
	return fitting < fewestFitting || slices.ContainsFunc(j.p.Stacks[1:], func(stack profile.Stack) bool {
		// Below a trampoline is the interrupted instruction. Another module's code is not at hand, so any frame of libc may be one.
		callee, caller := j.p.Frames[stack.Frame].Module, j.p.Stacks[stack.Parent].Frame
		interrupted := trampolines[stack.Frame] || callee != j.module && hasTrampoline(j.p.Modules[callee].Name)
		isExplained, isOwn := explained[caller]
		return stack.Parent != 0 && isOwn && !isExplained && !interrupted
	})
}

func hasTrampoline(module string) bool {
	return strings.HasPrefix(module, "libc.") || strings.HasPrefix(module, "libpthread.") || strings.Contains(module, "vdso")
}

// isTrampolineAt reports whether x86-64's code for returning from a signal handler starts at a link-time address.
func (b *binding) isTrampolineAt(address uint64) bool {
	const sigreturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall
	var code [len(sigreturn)]byte
	b.files.ReadCode(address, code[:])
	return string(code[:]) == sigreturn
}

// callEndsAt reports whether a call ends just before a link-time address.
func (b *binding) callEndsAt(address uint64) (isCall, hasCode bool) {
	var code [machine.CallBytes]byte
	if b.arch == nil || b.files.ReadCode(address-machine.CallBytes, code[:]) < len(code) {
		return false, false
	}
	if _, isCall = b.arch.CallBefore(address, &code); !isCall && b.arch == machine.ARM {
		_, isCall = b.arch.CallBefore(address|1, &code) // The code may be Thumb.
	}
	return isCall, true
}
