package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

const trampolineDoubt = "a lone frame in libc is taken for a signal's trampoline, so the frame below it is looked up as the interrupted instruction"

// markTrampolines finds the frames through which a signal handler returns. Neither such a trampoline
// nor the code that the signal stopped made a call.
func (s *stack) markTrampolines() {
	for i := 0; i+1 < len(s.frames); i++ {
		named, inferred := isNamedTrampoline(&s.frames[i]), i > 0 && looksLikeTrampoline(s.frames[i-1:i+2])
		if inferred && !named {
			s.doubt = trampolineDoubt
		}
		if named || inferred {
			s.frames[i].isExact, s.frames[i+1].isExact = true, true
		}
	}
}

func isNamedTrampoline(f *frame) bool {
	name := f.symbol
	if name == "" && len(f.known) > 0 {
		name = f.known[len(f.known)-1].name
	}
	return name == "__restore_rt" || name == "_sigtramp" || name == gdbSignalFrame ||
		strings.HasSuffix(name, "sigreturn") || strings.HasPrefix(name, "__kernel_sigtramp")
}

// looksLikeTrampoline judges the middle one of three frames. On x86-64 a signal handler returns
// to the start of __restore_rt, which libc aligns to 16 bytes and does not export. Ordinary
// callbacks seldom put a single frame of libc between two of the program's.
func looksLikeTrampoline(frames []frame) bool {
	inLibc := func(f *frame) bool {
		name := build.BaseName(f.module.Path)
		return strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "libpthread.so")
	}
	middle := &frames[1]
	isNameless := middle.symbol == "" && (middle.known == nil || middle.kind == profile.LinkAddress)
	return isNameless && middle.pc != 0 && middle.pc%16 == 0 && inLibc(middle) && !inLibc(&frames[0]) && !inLibc(&frames[2])
}
