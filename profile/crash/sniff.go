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
	if _, ok := findIPS(string(head.Text)); ok {
		return true
	}
	for line := range head.Lines() {
		if isTelling(line) {
			return true
		}
	}
	return false
}

func sniffLog(head input.Head) bool {
	return mayBeLog(head) && (holdsStatic(head.Lines()) || isLongLog(head) && holdsFrame(head.File))
}

// mayBeLog turns away binary files, and the manuals and sources that only quote a backtrace,
// which nothing but their names tells from a log.
func mayBeLog(head input.Head) bool {
	const quoting = ".md .markdown .rst .adoc .org .tex .html .htm .xml .yml .yaml .patch .diff .ipynb " +
		".c .cc .cpp .cxx .h .hh .hpp .m .mm .s .go .rs .swift .java .kt .cs .js .mjs .cjs .jsx .ts .tsx .py .rb .pl .sh .test"
	name := strings.ToLower(head.File.Base())
	return bytes.IndexByte(head.Text[:min(len(head.Text), 1024)], 0) < 0 &&
		!strings.HasPrefix(name, "readme") && !strings.HasPrefix(name, "changelog") &&
		!slices.Contains(strings.Fields(quoting), path.Ext(name))
}

// isTelling reports whether a line is a frame that names its module.
func isTelling(line []byte) bool {
	if !bytes.Contains(line, []byte("0x")) && !bytes.Contains(line, []byte(" pc ")) {
		return false
	}
	f, ok := parseFrame(string(line))
	return ok && f.module.Path != ""
}

// isLongLog reports whether a file is worth searching past its head, as a crash often ends a long log.
func isLongLog(head input.Head) bool {
	const headSize = 64 << 10
	name := strings.ToLower(head.File.Base())
	return len(head.Bytes) >= headSize &&
		(strings.Contains(name, "log") || slices.Contains([]string{"", ".txt", ".out", ".err"}, path.Ext(name)))
}

func holdsFrame(f input.File) bool {
	lines := f.Lines()
	for searched := 0; searched < maxText && lines.Next(); searched += len(lines.Bytes()) + 1 {
		if isTelling(lines.Bytes()) {
			return true
		}
	}
	return false
}
