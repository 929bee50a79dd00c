package crash

import (
	"cmp"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// A report is what one crash says apart from its frames.
type report struct {
	arch string
	// images are modules that belong in the profile even if no frame lies in them.
	images []profile.Module
	// regions are the lines of a memory map or a module list.
	regions []region
	// modules has what is said of a module by its name alone.
	modules map[string]moduleFacts
	// pendingModule is the one that the next line describes.
	pendingModule string

	fault
	// faultAt is where the text gives the reason. faultIsLoose is set if findReason found it.
	faultAt      int
	faultIsLoose bool
	// crashedThread is the producer's number for the thread that crashed, if namesCrashedThread.
	crashedThread      uint64
	namesCrashedThread bool

	hasStacks bool
	// tops has the first frames of the stacks that count, for a form that repeats them.
	tops map[top]bool
	// space is the address space of the process, once a frame has needed one of its own.
	space profile.SpaceID
}

// A fault is why and where a program stopped.
type fault struct {
	reason, explanation string
	address             uint64
	hasAddress          bool
}

type moduleFacts struct {
	id symtab.ID
	// A process address less base is of this kind. It is NoAddress if base is unknown.
	kind profile.AddressKind
	base uint64
}

func (r *report) describe(name string, facts moduleFacts) {
	if r.modules == nil {
		r.modules = map[string]moduleFacts{}
	}
	r.modules[name] = facts
}

func (r *report) factsOf(path string) moduleFacts {
	if facts, ok := r.modules[path]; ok {
		return facts
	}
	return r.modules[build.BaseName(path)]
}

// noteTop records the first frame of a stack that counts, and reports whether it is new.
func (r *report) noteTop(s *stack) bool {
	if r.tops == nil {
		r.tops = map[top]bool{}
	}
	isNew := !r.tops[s.top()]
	r.tops[s.top()] = true
	return isNew
}

// counts reports whether a stack is a sample, and not a second mention of another's first frame.
func (r *report) counts(s *stack) bool {
	length := s.length()
	return length > 1 || length == 1 && (!s.form().repeatsTop || s.thread.isNumbered && !r.tops[s.top()] || r.noteTop(s))
}

// The degrees to which a text says that a stack is the one that crashed.
const (
	notCrashed = iota
	followsFault
	namedAsCrashed
)

func (s *stack) crashedness() int {
	switch r := s.report; {
	case strings.Contains(s.thread.Name, " Crashed"), r.namesCrashedThread && s.thread.isNumbered && s.thread.number == r.crashedThread:
		return namedAsCrashed
	case r.reason != "" && s.frames[len(s.frames)-1].span.Start >= r.faultAt:
		return followsFault
	}
	return notCrashed
}

// A verdict finds the stack that crashed. Of several crashes in a log, it takes the first.
type verdict struct {
	report      *report
	sample      int
	crashedness int
	// crashes counts the reports with a crashed stack, of which latest is the last.
	crashes int
	latest  *report
	// thrown is the error of the first stack, if that is a script's.
	thrown string
}

func (v *verdict) consider(s *stack, sample int) {
	if sample == 0 && s.isScript() {
		v.thrown = s.thrown
	}
	crashedness := s.crashedness()
	if crashedness == notCrashed {
		// With no word of a fault, a backtrace is still taken for a crash. A list of all threads may be of a hang.
		if sample == 0 && s.thread.isNumbered {
			v.sample = -1
		}
		return
	}
	if s.report != v.latest {
		v.crashes, v.latest = v.crashes+1, s.report
	}
	if v.report == nil || v.report == s.report && crashedness > v.crashedness {
		v.report, v.sample, v.crashedness = s.report, sample, crashedness
	}
}

func (v *verdict) crash() *profile.Crash {
	if v.thrown != "" {
		return &profile.Crash{Reason: v.thrown}
	}
	r := v.report
	if r == nil {
		return &profile.Crash{Crashed: int32(v.sample)}
	}
	return &profile.Crash{Reason: r.reason, Explanation: cmp.Or(r.explanation, explain(r.reason)), Address: r.address, HasAddress: r.hasAddress, Crashed: int32(v.sample)}
}
