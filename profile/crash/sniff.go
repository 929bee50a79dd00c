package crash

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

func sniff(head input.Head) bool {
	if !mayBeLog(head) {
		return false
	}
	text := string(head.Text)
	_, isIPS := findIPS(text)
	return isIPS || holdsCrash(text, false)
}

func sniffLog(head input.Head) bool {
	if !mayBeLog(head) {
		return false
	}
	text := string(head.Text)
	return holdsStatic(head.Lines()) || holdsCrash(text, true) || isBarePanic(text) || isLongLog(head) && holdsLateCrash(head.File)
}

// mayBeLog turns away binary files, and the manuals and sources that only quote a backtrace,
// which nothing but their names tells from a log.
func mayBeLog(head input.Head) bool {
	const quoting = ".md .markdown .rst .adoc .org .tex .html .htm .xml .yml .yaml .patch .diff .ipynb .pod .texi .info " +
		".c .cc .cpp .cxx .h .hh .hpp .ipp .inc .m .mm .s .go .rs .swift .java .kt .cs .js .mjs .cjs .jsx .ts .tsx .py .rb .pl .pm .sh .test"
	name := strings.ToLower(head.File.Base())
	isManualPage := bytes.HasPrefix(head.Text, []byte(`.\"`)) || bytes.HasPrefix(head.Text, []byte(`'\"`)) || bytes.HasPrefix(head.Text, []byte(".TH "))
	stem, _, _ := strings.Cut(name, ".")
	return bytes.IndexByte(head.Text[:min(len(head.Text), 1024)], 0) < 0 && !isManualPage &&
		!strings.HasPrefix(name, "readme") && !strings.HasPrefix(name, "changelog") && stem != "news" && stem != "faq" &&
		!slices.Contains(strings.Fields(quoting), path.Ext(name))
}

// frameSigns has something that every frame with an address holds, in the forms that parseFrame reads.
var frameSigns = []string{"0x", "0X", " pc "}

// unlistedFrameSigns do the same for the frames that are read with their context.
var unlistedFrameSigns = []string{".go:", "/0x", "segfault", "sp:", "Backtrace:", "mepc:", "(r15/pc)", ".rs:"}

func hasSignOfUnlistedFrame(text string) bool { return containsAny(text, unlistedFrameSigns) }

func mayHoldFrame(text string) bool { return containsAny(text, frameSigns) }

func containsAny(text string, signs []string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

func mayHoldCrash(text string) bool {
	return mayHoldFrame(text) || hasSignOfUnlistedFrame(text) || strings.Contains(text, "wasm-function[") || containsAny(text, scriptSigns)
}

// holdsCrash reports whether a text has a stack that no other kind of file would. With loosely, which is for when
// every other format has declined, MODULE+OFFSET in no known form will do.
func holdsCrash(text string, loosely bool) (found bool) {
	if !mayHoldCrash(text) {
		return false
	}
	d := newDocument(text)
	if !loosely {
		d.scanLines(func(s *stack) {
			if s.isScript() && len(s.frames) == 1 && !strings.Contains(s.thread.Name, "Error") {
				return // It may be a mere mention of a place.
			}
			found = found || s.form().distinct || slices.ContainsFunc(s.frames, func(f frame) bool { return f.module.Path != "" && f.module.Path != anyModule.Path })
		})
		if found || !slices.ContainsFunc(d.reports, func(r *report) bool { return len(r.regions) > 0 }) {
			return found
		}
	}
	d.readGenerically()
	d.scanLines(func(s *stack) { found = found || isPlainStack(s) && (loosely || s.frames[0].pc != 0) })
	return found
}

// isLongLog reports whether a file is worth searching past its head, as a crash often ends a long log.
func isLongLog(head input.Head) bool {
	const headSize = 64 << 10
	name := strings.ToLower(head.File.Base())
	return len(head.Bytes) >= headSize &&
		(strings.Contains(name, "log") || slices.Contains([]string{"", ".txt", ".out", ".err"}, path.Ext(name)))
}

// holdsLateCrash searches a log piece by piece. The pieces overlap, so that a stack is not parted from its header.
func holdsLateCrash(f input.File) bool {
	const pieceSize, overlap = 64 << 10, 4 << 10
	var piece []byte
	lines := f.Lines()
	for searched := 0; searched < maxText && lines.Next(); searched += len(lines.Bytes()) + 1 {
		if piece = append(append(piece, lines.Bytes()...), '\n'); len(piece) >= pieceSize {
			if holdsCrash(string(piece), false) {
				return true
			}
			tail := piece[len(piece)-overlap:]
			piece = append(piece[:0], tail[bytes.IndexByte(tail, '\n')+1:]...)
		}
	}
	return holdsCrash(string(piece), false)
}
