package crash

import (
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// generic is the reading of a text in no known form. It takes MODULE+0xOFFSET, MODULE(+0xOFFSET), and
// addresses that lie in the code of a module that the text lists. Callers are taken to be return addresses:
// if their producer has stepped back already, one byte more is still inside the call.
var generic = form{returns: callersReturn, place: func(s *stack) {
	s.doubt = "the text is in no known form, so this is a generic reading: offsets are taken to count from the start of their " +
		"modules, and all frames of a stack but the first to be return addresses"
	for i := range s.frames {
		s.frames[i].isGuessed = true
	}
}}

// readGenerically prepares a second reading, which keeps the module lists that the first has found.
func (d *document) readGenerically() {
	all := &report{}
	for _, r := range d.reports {
		all.regions = append(all.regions, r.regions...)
	}
	all.sortRegions()
	d.reports, d.isGeneric = []*report{all}, true
}

// addGeneric adds the frames of a line, and reports whether it has any.
func (s *scanner) addGeneric(l line) bool {
	if !strings.Contains(l.text, "0x") && !strings.Contains(l.text, "0X") {
		return false
	}
	text, _, _ := strings.Cut(l.text, arrow)
	frames := offsetFrames(text)
	if frames == nil {
		frames = s.reports[0].listedFrames(text)
	}
	for _, f := range frames {
		if f.form, f.number = &generic, unnumbered; s.refused {
			break
		} else if len(frames) == 1 {
			f.span, f.known = pointedTo(l.text)
			s.addLine(f, l)
		} else {
			f.span = spanBelow(l, f.span.Before)
			s.add(f)
		}
	}
	return frames != nil
}

// offsetFrames finds each MODULE+0xOFFSET of a line. Span.Before has it as it is spelled.
func offsetFrames(text string) (frames []frame) {
	const longestPath = 4096
	for at := 0; ; {
		plus := strings.IndexByte(text[at:], '+')
		if plus < 0 || len(frames) > build.MaxStackDepth {
			return frames
		}
		head := strings.TrimSuffix(strings.TrimSuffix(text[max(at, at+plus-longestPath):at+plus], " "), "(")
		at += plus + 1
		offset, _, ok := cutHex(strings.TrimPrefix(text[at:], " "))
		start := strings.LastIndexAny(head, blanks+`([{<"'=,;|@`+"`") + 1
		// A disassembly has <FUNCTION+OFFSET> and [REGISTER+OFFSET], and a debugger MODULE!FUNCTION+OFFSET.
		module := head[start:]
		if !ok || module == "" || strings.ContainsAny(module, "!)]>") || strings.Contains(module, "::") || hasHexPrefix(module) || isSourcePlace(module) {
			continue
		}
		isBare := start == 0 || head[start-1] != '<' && head[start-1] != '['
		if isBinaryName(module) || isBare && offset >= smallestCodeOffset && isWordByte(module[len(module)-1]) {
			f := frame{kind: profile.RelativeAddress, address: offset, module: profile.Module{Path: module}}
			f.span.Before = module + "+" + hexText(offset)
			frames = append(frames, f)
		}
	}
}

// isSourcePlace reports whether a word is FILE:LINE, after which Go prints the offset in a function.
func isSourcePlace(word string) bool {
	file, _, ok := cutLastDecimal(word, ":")
	return ok && path.Ext(file) != ""
}

// smallestCodeOffset is below the code of any module, which follows its headers. It tells most functions' offsets from a module's.
const smallestCodeOffset = 0x400

func isBinaryName(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return strings.Contains(name, ".so.") || strings.HasPrefix(name, "/") || strings.HasPrefix(name, "./") ||
		slices.Contains([]string{".so", ".dll", ".exe", ".dylib", ".node", ".elf", ".out", ".pyd"}, extension)
}

// listedFrames finds the addresses of a line that lie in a module's code, unless it is a line of the list itself.
func (r *report) listedFrames(text string) (frames []frame) {
	// After an @ they are a sample of a text profile, whose weight would be lost.
	if len(r.regions) == 0 || strings.Contains(text, "@ 0x") {
		return nil
	}
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c > 0x7f || !isWordByte(byte(c)) }) {
		pc, rest, ok := cutHex(word)
		at, isListed := r.regionAt(pc)
		if !ok || rest != "" || !isListed {
			continue
		}
		if home := &r.regions[at]; len(frames) > build.MaxStackDepth {
			break
		} else if pc == home.Start {
			return nil
		} else if home.Perms == "" || strings.Contains(home.Perms, "x") {
			f := processFrame(unnumbered, pc)
			f.module.Path, f.span.Before = home.Path, word
			frames = append(frames, f)
		}
	}
	return frames
}

// isPlainStack reports whether a generic stack is beyond doubt one, and not a log's mention of an offset.
func isPlainStack(s *stack) bool {
	const fewestBare = 3
	named := slices.ContainsFunc(s.frames, func(f frame) bool { return f.pc != 0 || isBinaryName(f.module.Path) })
	return named && len(s.frames) > 1 || len(s.frames) >= fewestBare && s.frames[0].address != s.frames[1].address &&
		!slices.ContainsFunc(s.frames, func(f frame) bool { return len(f.module.Path) <= len("r15d") })
}
