package crash

import (
	"cmp"
	"encoding/hex"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

var apple = dialect{
	render: func(a answer) string { return a.name + a.offsetAfter(" + ") + a.location(" (", ")") + a.marks() },
	place:  placeApple,
}

var (
	// N  IMAGE  PC WHAT + OFFSET. The number is padded to four columns, which tells it from
	// the numbers in a log's prefix and in the image's name.
	applePattern = pattern{clue: "0", source: `(?:^.*\s|^)(?:(\d{1,6})(?:\t|  )|(\d{3,6}) )\s*(\S.*?)\s+(0[xX][0-9a-fA-F]{8,16}) +(\S.*?)\s*$`}
	// Where a page or a mail has squeezed the spaces, the number must start the line.
	squeezedPattern    = pattern{clue: " + ", source: `^\s*(?:(\d{1,6})|()) (\S.*?)\s+(0[xX][0-9a-fA-F]{8,16}) +(\S.*?)\s*$`}
	appleOffsetPattern = pattern{clue: " + ", source: `^(.+) \+ (\d+)$`}
	appleImagePattern  = pattern{clue: " - ", source: `(` + hexNumber + `) +- +(` + hexNumber + `) +(.*?) *<([0-9a-fA-F-]{32,36})> +(.*?)\s*$`}
	appleArchPattern   = pattern{clue: "Code Type:", source: `Code Type:\s+([\w-]+)`}
	// Older iOS reports give an exception's backtrace as one line of addresses.
	appleListPattern = pattern{clue: "(0", source: `^\s*\((` + hexNumber + `(?: ` + hexNumber + `)*)\)\s*$`}
)

func parseApple(text string) (frame, bool) {
	if !strings.Contains(text, " + ") && !strings.Contains(text, "???") && !strings.Contains(text, inlinedMark) {
		return frame{}, false
	}
	m, ok := applePattern.find(text)
	if !ok {
		if m, ok = squeezedPattern.find(text); !ok {
			return frame{}, false
		}
	}
	f := frame{dialect: &apple, number: int(m.decimal(1) + m.decimal(2)), pc: m.hex(4), spot: m.around(5), known: parseCall(m.text(5))}
	image := m.text(3)
	if image == "???" || f.known == nil {
		f.known = nil
		return f, true
	}
	f.module.Path = image
	offset, ok := appleOffsetPattern.find(f.known[0].name)
	if !ok {
		return f, f.known[0].inlined
	}
	f.address = offset.decimal(2)
	if from := offset.text(1); from == image || strings.HasPrefix(strings.ToLower(from), "0x") || strings.HasSuffix(from, "_mh_execute_header") {
		f.kind, f.known = profile.RelativeAddress, nil
	} else {
		f.kind, f.symbol, f.known[0].name = profile.SymbolOffset, from, from
	}
	return f, true
}

// appleLine takes a report's facts from a line, and reports whether it had any.
func (s *scanner) appleLine(l line) bool {
	if m, ok := appleImagePattern.find(l.text); ok {
		image := profile.Module{Start: m.hex(1), End: m.hex(2) + 1, Path: m.text(5), ID: parseUUID(m.text(4))}
		for word := range strings.FieldsSeq(m.text(3)) {
			if isAppleArch(word) {
				image.Arch = symtab.Arch(word)
			}
		}
		// A report lists the memory outside all images as one more, with no id.
		if image.Path != "???" && image.Start < image.End {
			s.report.images, s.open = append(s.report.images, image), nil
		}
	} else if m, ok := appleArchPattern.find(l.text); ok {
		if len(s.report.images) > 0 {
			s.report = s.newReport()
		}
		s.report.arch = symtab.Arch(m.text(1))
	} else if m, ok := appleListPattern.find(l.text); ok && strings.Contains(s.heading, "Backtrace") {
		var frames []frame
		for word := range strings.FieldsSeq(m.text(1)) {
			pc, _ := input.Hex(word)
			frames = append(frames, frame{dialect: &apple, number: len(frames), pc: pc, spot: spotBelow(l, word+" ")})
		}
		s.begin(frames...)
	} else {
		return false
	}
	return true
}

func isAppleArch(word string) bool {
	return slices.Contains([]string{"arm", "arm64", "arm64_32", "x86", "x86_64"}, symtab.Arch(word))
}

func parseUUID(text string) symtab.ID {
	uuid, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(uuid) != 16 {
		return symtab.ID{}
	}
	return symtab.UUID([16]byte(uuid))
}

// placeApple prefers the list of images, which has ids, to what a frame says of itself.
// Only a thread's own stack starts with a program counter: any other was captured by a call.
func placeApple(s *stack) {
	isThread := strings.Contains(s.thread.Name, "Thread ") && !strings.Contains(s.thread.Name, "Backtrace")
	for i := range s.frames {
		f := &s.frames[i]
		f.isReturn = i > 0 || !isThread
		if image, address, ok := s.report.imageOf(f); ok {
			f.module, f.kind, f.address = image, profile.RelativeAddress, address-image.Start
		} else {
			f.module.Arch = s.report.arch
		}
	}
}

func (r *report) sortImages() {
	slices.SortStableFunc(r.images, func(a, b profile.Module) int { return cmp.Compare(a.Start, b.Start) })
}

// imageOf returns the image that holds a frame, and the frame's address less any signature.
func (r *report) imageOf(f *frame) (profile.Module, uint64, bool) {
	if image, ok := r.imageAt(f.pc); ok {
		return image, f.pc, true
	}
	// arm64e signs return addresses above bit 47 on macOS, and above bit 39 or 36 on iOS.
	for _, bits := range [...]int{47, 39, 36} {
		address := f.pc & (1<<bits - 1)
		image, ok := r.imageAt(address)
		if ok && image.Arch == "arm64" && (f.module.Path == "" || f.module.Path == build.BaseName(image.Path)) {
			return image, address, true
		}
	}
	return profile.Module{}, 0, false
}

func (r *report) imageAt(address uint64) (profile.Module, bool) {
	after := sort.Search(len(r.images), func(i int) bool { return r.images[i].Start > address })
	if after == 0 || address >= r.images[after-1].End {
		return profile.Module{}, false
	}
	return r.images[after-1], true
}
