package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// android is a tombstone, whose addresses the unwinder has stepped back.
var android = form{
	frame: parseAndroid, other: androidLine, place: placeAndroid, style: androidStyle, returns: asPrinted, hasFirstLine: true,
	otherSigns: signsOf("*** ***", " >>> ", "ABI: '", "(BuildId:"),
}

// parseAndroid reads #N pc ADDRESS  PATH (deleted) (offset N) (NAME+N) (BuildId: ID).
// The address is a link-time one that the unwinder has already stepped back. In Thumb code
// its bit 0 may be set, which leaves it inside the same instruction.
func parseAndroid(text string) (frame, bool) {
	head, rest, ok := strings.Cut(text, " pc ")
	if !ok {
		return frame{}, false
	}
	_, number, isNumbered := cutLastDecimal(strings.TrimRight(head, blanks), "#")
	digits, rest := cutWord(rest)
	address, ok := input.Hex(digits)
	rest = strings.TrimLeft(rest, blanks)
	path, _, _ := strings.Cut(strings.TrimRight(rest, blanks), " (")
	if !isNumbered || !ok || path == "" {
		return frame{}, false
	}
	rest = strings.TrimPrefix(rest[len(path):], " (deleted)")
	if offset, ok := strings.CutPrefix(rest, " (offset "); ok {
		_, rest, _ = strings.Cut(offset, ")")
	}
	named, id := cutBuildID(strings.TrimRight(rest, blanks))
	f := frame{
		number: frameNumber(number), kind: profile.LinkAddress, address: address,
		module: androidModule(path, id), span: spanOf(text, rest, len(named)),
		// The Play Console numbers every frame #00.
		mayRepeatNumber: true,
	}
	f.takeAndroidCall(named)
	if path == "<unknown>" {
		f.module, f.pc = profile.Module{}, address
	}
	return f, true
}

func androidModule(path, id string) profile.Module {
	module := profile.Module{Path: path, ID: parseBuildID(id)}
	switch {
	case strings.HasPrefix(path, "<anonymous:"), strings.HasPrefix(path, "[anon:"), strings.HasPrefix(path, "/memfd:"):
		module.Name, module.NoFile = path, "Its code was generated at run time."
	case strings.Contains(path, "!"):
		// A library that was loaded from inside a package is APK!LIBRARY.
		module.Name = path[strings.LastIndexAny(path, "!/")+1:]
	}
	return module
}

func (f *frame) takeAndroidCall(text string) {
	known := parseCall(text)
	if known == nil || !strings.HasPrefix(known[0].name, "(") {
		return
	}
	name, offset, hasOffset := cutLastDecimal(strings.TrimSuffix(known[0].name[1:], ")"), "+")
	if known[0].name = name; name == "" || name == "???" {
		return
	}
	if f.known = known; hasOffset {
		f.givenOffset = build.GivenOffset(offset)
	}
}

// androidLine takes a tombstone's facts from a line, and reports whether it had any.
func androidLine(s *scanner, _ *form, l line) bool {
	text := strings.TrimSpace(l.text)
	if strings.Contains(text, "*** *** *** ***") {
		s.beginReport()
		s.open = nil
	} else if named, ok := androidThread(text); ok {
		s.open, s.thread = nil, thread{Thread: named, staysNamed: true}
	} else if _, abi, ok := strings.Cut(text, "ABI: '"); ok {
		s.report.arch = symtab.Arch(strings.TrimSuffix(abi, "'"))
	} else if path, id := cutBuildID(text); id != "" {
		// xCrash lists the ids in a section of their own.
		s.report.describe(lastPath(path), moduleFacts{id: parseBuildID(id)})
	} else {
		return false
	}
	return true
}

// androidThread reads pid: N, tid: N, name: NAME  >>> PROCESS <<<.
func androidThread(text string) (profile.Thread, bool) {
	text, process, ok := strings.Cut(text, " >>> ")
	if !ok {
		return profile.Thread{}, false
	}
	number := func(label string) int64 {
		_, digits, _ := strings.Cut(text, label)
		value, _, _ := cutDecimal(digits)
		return int64(value)
	}
	_, name, _ := strings.Cut(text, ", name: ")
	thread := profile.Thread{PID: number("pid: "), TID: number("tid: "), Name: strings.TrimSpace(name), Process: strings.TrimSuffix(process, " <<<")}
	return thread, thread.TID != 0
}

func placeAndroid(s *stack) {
	for i := range s.frames {
		module := &s.frames[i].module
		module.Arch = s.report.arch
		if module.ID.IsZero() {
			module.ID = s.report.modules[module.Path].id
		}
	}
}
