package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

var android = dialect{
	render: func(a answer) string {
		return " (" + a.name + a.offsetAfter("+") + ")" + a.location(" at ", "") + a.marks()
	},
	place: placeAndroid,
}

var (
	// #N pc OFFSET  PATH (deleted) (offset N) (NAME+N) (BuildId: ID). The Play Console adds 0x.
	androidPattern = pattern{clue: " pc ", source: `#(\d{1,6}) +pc ((?:0[xX])?` + hexDigits + `) +(\S.*?)` +
		`(?: \(deleted\))?(?: \(offset ` + hexNumber + `\))?((?: \(.*?)??)(?: \(BuildId: ([0-9a-fA-F]+)\).*)?\s*$`}
	androidNamePattern   = pattern{clue: "(", source: `^\((.*?)(?:\+\d+)?\)$`}
	androidThreadPattern = pattern{clue: "tid: ", source: `pid: (\d+), (?:ppid: \d+, )?tid: (\d+)(?:, name: (.*?))? +>>> (.*) <<<`}
	androidABIPattern    = pattern{clue: "ABI: '", source: `\bABI: '([\w-]+)'`}
	// xCrash lists the ids in a section of their own.
	androidIDPattern = pattern{clue: "(BuildId: ", source: `(/\S+) \(BuildId: ([0-9a-fA-F]+)[.)]`}
)

// parseAndroid reads a link-time address that the unwinder has already stepped back. In Thumb
// code its bit 0 may be set, which leaves it inside the same instruction.
func parseAndroid(text string) (frame, bool) {
	m, ok := androidPattern.find(text)
	if !ok {
		return frame{}, false
	}
	f := frame{dialect: &android, number: int(m.decimal(1)), kind: profile.LinkAddress, address: m.hex(2), spot: m.around(4)}
	f.module = profile.Module{Path: m.text(3), ID: parseBuildID(m.text(5))}
	switch path := f.module.Path; {
	case path == "<unknown>":
		f.module, f.pc = profile.Module{}, f.address
	case strings.HasPrefix(path, "<anonymous:"), strings.HasPrefix(path, "[anon:"), strings.HasPrefix(path, "/memfd:"):
		f.module.Name, f.module.NoFile = path, "its code was generated at run time"
	case strings.Contains(path, "!"):
		// A library that was loaded from inside a package is APK!LIBRARY.
		f.module.Name = path[strings.LastIndexAny(path, "!/")+1:]
	}
	if f.known = parseCall(m.text(4)); f.known != nil {
		if named, ok := androidNamePattern.find(f.known[0].name); ok && named.text(1) != "???" && named.text(1) != "" {
			f.known[0].name = named.text(1)
		} else {
			f.known = nil
		}
	}
	return f, true
}

// androidLine takes a tombstone's facts from a line, and reports whether it had any.
func (s *scanner) androidLine(text string) bool {
	if strings.Contains(text, "*** *** *** ***") {
		s.report, s.open = s.newReport(), nil
	} else if m, ok := androidThreadPattern.find(text); ok {
		s.thread = profile.Thread{PID: int64(m.decimal(1)), TID: int64(m.decimal(2)), Name: m.text(3), Process: m.text(4)}
	} else if m, ok := androidABIPattern.find(text); ok {
		s.report.arch = symtab.Arch(m.text(1))
	} else if m, ok := androidIDPattern.find(text); ok {
		s.report.buildIDs[m.text(1)] = parseBuildID(m.text(2))
	} else {
		return false
	}
	return true
}

func placeAndroid(s *stack) {
	for i := range s.frames {
		module := &s.frames[i].module
		module.Arch = s.report.arch
		if module.ID.IsZero() {
			module.ID = s.report.buildIDs[module.Path]
		}
	}
}
