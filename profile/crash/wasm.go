package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// script covers the WebAssembly and the JavaScript frames of one stack.
var script = dialect{style: appendedStyle}

const wasmArch = "wasm32"

// parseWasm reads "at URL:wasm-function[N]:OFFSET" and "at NAME (URL:…)", as V8 prints them,
// and Firefox's "NAME@URL:…". The offset is that of the instruction that trapped or called.
func parseWasm(text string) (frame, bool) {
	head, rest, _ := strings.Cut(text, ":wasm-function[")
	_, rest, _ = strings.Cut(rest, "]:")
	offset, rest, ok := cutHex(rest)
	if !ok {
		return frame{}, false
	}
	urlAt := strings.LastIndexAny(head, blanks+"(") + 1
	url, _, _ := strings.Cut(head[urlAt:], "?")
	if name, after, ok := strings.Cut(url, "@"); ok && !strings.Contains(name, "/") {
		url = after
	}
	f := frame{dialect: &script, number: unnumbered, kind: profile.FileOffset, address: offset, module: profile.Module{Path: url, Arch: wasmArch}}
	f.span, f.known = appended(text, strings.TrimPrefix(rest, ")"))
	_, name, _ := strings.Cut(head[:urlAt], "at ")
	if name = strings.TrimSuffix(name, " ("); f.known == nil && name != "" && name != "null.<anonymous>" {
		f.known = []call{{name: name}}
	}
	return f, url != ""
}

// parseScript reads V8's two forms around URL:LINE:COLUMN, and its frames of built-in functions.
func parseScript(text string) (frame, bool) {
	_, rest, ok := strings.Cut(text, "  at ")
	if !ok {
		return frame{}, false
	}
	c := call{name: "(anonymous)", flags: profile.Script}
	place := strings.TrimSpace(rest)
	if name, bracketed, ok := strings.Cut(place, " ("); ok {
		c.name, place = name, strings.TrimSuffix(bracketed, ")")
	}
	if place != "<anonymous>" {
		c.file, c.line, ok = cutLine(place)
	}
	return frame{dialect: &script, number: unnumbered, known: []call{c}}, ok
}

// wasmModules tells whether the frames of a text lie in one WebAssembly module or in several.
type wasmModules struct {
	path           string
	found, several bool
}

func (w *wasmModules) note(s *stack) {
	for i := range s.frames {
		if module := &s.frames[i].module; module.Arch == wasmArch {
			w.path, w.found, w.several = module.Path, true, w.several || w.found && module.Path != w.path
		}
	}
}

// markLone lets a module take any symbol file, since its URL is often only a hash.
// Of several modules none may: each would take the other's names.
func (w *wasmModules) markLone(s *stack) {
	for i := range s.frames {
		if module := &s.frames[i].module; module.Arch == wasmArch && !w.several {
			module.Unnamed = true
		}
	}
}
