package crash

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	scripts "github.com/symdrop/symdrop/profile/internal/script"
	"github.com/symdrop/symdrop/symtab"
)

// The frames here are those of Error.stack, and belong to the form script. Each engine prints a line and a column
// inside the call itself, so nothing is stepped back.

const anonymous = "(anonymous)"

// parseScript reads V8's "at NAME (URL:LINE:COLUMN)" and "at URL:LINE:COLUMN", and its frames of built-in functions.
func parseScript(text string) (frame, bool) {
	m, ok := v8Frame.find(text)
	if !ok || !m.followsLogPrefix() {
		return parseAtSign(text)
	}
	rest := text[m.textAt[0]:]
	if hasHexPrefix(rest) {
		return frame{}, false // Valgrind starts a stack with "at ADDRESS".
	}
	for _, keyword := range []string{"async ", "new "} {
		rest = strings.TrimPrefix(rest, keyword)
	}
	own := lessSuffix(strings.TrimRight(rest, blanks))
	name, place := "", strings.TrimSuffix(own, guessedMark)
	if inner, isClosed := strings.CutSuffix(place, ")"); isClosed {
		if name, place, ok = strings.Cut(inner, " ("); !ok {
			return frame{}, false
		}
	}
	if strings.Count(place, "(") > strings.Count(place, ")") {
		return frame{}, false // The line is cut short, perhaps inside its column.
	}
	f, ok := scriptFrame(name, place, strings.HasPrefix(place, "eval at "))
	f.span, f.span.Style = spanOf(text, rest, len(own)), v8Style
	// Without its indent, only a script's URL tells a frame from a sentence.
	isIndented := strings.HasSuffix(m.prefix, "  ") || strings.HasSuffix(m.prefix, "\t")
	isBuiltIn := place == "<anonymous>" || place == "native" || strings.HasPrefix(place, "index ")
	return f, f.kind == profile.ScriptPlace || (ok || isBuiltIn) && (isIndented || strings.HasPrefix(place, "node:"))
}

var v8Frame = compile("at %s")

// lessSuffix drops what follows a V8 frame on its line: Node opens the error's properties there, and a logger adds its fields.
func lessSuffix(text string) string {
	isEval := strings.Contains(text, "(eval at ") // It has several places.
	for end := 0; end < len(text) && !isEval; end++ {
		if text[end] != ' ' && text[end] != ',' || strings.HasPrefix(text[end:], guessedMark) {
			continue
		}
		// A line and a column are short, which keeps the search of a long line linear.
		const longestPlace = 24
		place := strings.TrimSuffix(text[max(0, end-longestPlace):end], ")")
		if before, _, ok := cutLastDecimal(place, ":"); ok {
			if _, _, ok = cutLastDecimal(before, ":"); ok {
				return text[:end]
			}
		}
		if strings.HasSuffix(text[:end], guessedMark) {
			return text[:end]
		}
	}
	return strings.TrimSuffix(text, " {")
}

// parseAtSign reads the NAME@URL:LINE:COLUMN of Firefox and Safari, and Safari's frames of built-in code.
func parseAtSign(text string) (frame, bool) {
	own := strings.TrimRight(text, blanks)
	before, place, ok := strings.Cut(strings.TrimSuffix(own, guessedMark), "@")
	isBuiltIn, isEval := place == "[native code]" || place == "[wasm code]", strings.Contains(place, " > ")
	if !ok || strings.Contains(place, " ") && !isBuiltIn && !isEval {
		return frame{}, false
	}
	// The name follows any log prefix, and Firefox's cause of an asynchronous call, as in "setTimeout handler*".
	name := before[strings.LastIndexAny(before, blanks+"*")+1:]
	for _, word := range []string{"global ", "module ", "eval ", "get ", "set "} {
		if strings.HasSuffix(before, word+name) {
			name = word + name
			break
		}
	}
	f, ok := scriptFrame(name, place, isEval)
	start := len(before) - len(name)
	f.span, f.span.Style = spanOf(text, text[start:], len(own)-start), atSignStyle
	return f, isBuiltIn || ok && (f.kind == profile.ScriptPlace || strings.Contains(place, "/"))
}

// scriptFrame reports whether place has a line. Code that eval ran has lines of its own, which no map knows.
func scriptFrame(name, place string, isEval bool) (frame, bool) {
	c := call{name: cmp.Or(name, anonymous), flags: profile.Script}
	url, line, ok := cutLine(place)
	if ok {
		c.file, c.line = url, line
	}
	f := frame{number: unnumbered, known: []call{c}}
	if _, column, _ := cutLastDecimal(place, ":"); ok && !isEval && strings.Count(place[len(url):], ":") == 2 && isScript(url) {
		f.kind, f.module, f.address = profile.ScriptPlace, profile.Module{Path: url, Arch: symtab.ScriptArch}, column
	}
	return f, ok
}

func isScript(url string) bool {
	extensions := []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".bundle", ".jsbundle"}
	return strings.Contains(url, "://") || slices.Contains(extensions, path.Ext(scripts.Path(url)))
}

// addScriptFrame is addFrame for a place in a script, whose address so far is its column.
func (d *document) addScriptFrame(f *frame) profile.FrameID {
	c, column := f.known[0], uint32(f.address)
	file := d.b.String(c.file)
	function := d.b.Func(profile.Func{Name: d.b.String(c.name), File: file, Flags: c.flags})
	site := d.b.Site(profile.Site{Func: function, File: file, Line: c.line, Column: column})
	added := scripts.Frame(d.b, c.file, symtab.ScriptPlace{Line: c.line, Column: column, Name: c.name}, site)
	added.Found = profile.FoundInText
	return d.b.Frame(added)
}

// renderScript spells a frame as its engine does, so that editors and consoles still make a link of it.
func renderScript(style string, a answer) string {
	place := a.location("", "")
	if a.column != 0 {
		place += ":" + strconv.FormatUint(uint64(a.column), 10)
	}
	// An anonymous function is called by its place.
	if a.name == anonymous || strings.HasPrefix(a.name, a.file+":") {
		a.name = ""
	}
	switch {
	case style == atSignStyle:
		place = a.name + "@" + place
	case a.name != "":
		place = a.name + " (" + place + ")"
	}
	return place + a.marks()
}

// scriptSigns has something that the URL of nearly every script with a source map holds.
var scriptSigns = []string{"js:", "js?", ".ts:", "sx:", "bundle:", "bundle?"}

// isScript reports whether a stack is JavaScript's alone.
func (s *stack) isScript() bool {
	return s.form() == &script && !slices.ContainsFunc(s.frames, func(f frame) bool { return f.module.Arch == wasmArch })
}

// mayJoinScriptFrames reports whether a line may be a stack trace whose line ends have become spaces.
func mayJoinScriptFrames(text string) bool {
	return (strings.Count(text, " at ") > 1 || strings.Count(text, "@") > 1) && containsAny(text, scriptSigns)
}

// scriptOpening returns the length of the start of a frame with which text begins, or 0.
func scriptOpening(text string) int {
	text = text[:min(len(text), 512)]
	word, _ := cutWord(text)
	name, _, hasAtSign := strings.Cut(word, "@")
	switch {
	case word == "at" && containsAny(text, scriptSigns):
		return len(word)
	case hasAtSign && !strings.ContainsAny(name, "(:") && !strings.HasPrefix(name, "/") && containsAny(word, scriptSigns):
		return len(word)
	}
	return 0
}

// scriptError returns the "TypeError: message" of a line, less any prefix of a log, or "".
func scriptError(text string) string {
	const longest = 200
	for _, kind := range [...]string{"Error", "Exception"} {
		before, after, found := strings.Cut(text, kind)
		// Node puts an error's code in square brackets.
		if found && (after == "" || strings.HasPrefix(after, ": ") || strings.HasPrefix(after, " [") && strings.Contains(after, "]: ")) {
			thrown := text[strings.LastIndexAny(before, blanks+`>[("`)+1:]
			return strings.ToValidUTF8(thrown[:min(len(thrown), longest)], "")
		}
	}
	return ""
}
