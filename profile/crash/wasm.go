package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// script covers the WebAssembly and the JavaScript frames of one stack.
var script = form{frame: parseScriptFrame, style: appendedStyle, returns: asPrinted}

func parseScriptFrame(text string) (frame, bool) {
	if !strings.Contains(text, "wasm-function[") {
		return parseScript(text)
	}
	if f, ok := parseWasm(text); ok {
		return f, true
	}
	return parseWasmIndex(text)
}

const wasmArch = "wasm32"

// parseWasm reads "at URL:wasm-function[N]:OFFSET" and "at NAME (URL:…)", as V8 prints them,
// and Firefox's "NAME@URL:…". The offset is that of the instruction that trapped or called.
func parseWasm(text string) (frame, bool) {
	head, rest, _ := strings.Cut(text, ":wasm-function[")
	index, rest, _ := strings.Cut(rest, "]:")
	offset, rest, ok := cutHex(rest)
	if !ok {
		return frame{}, false
	}
	urlAt := strings.LastIndexAny(head, blanks+"(") + 1
	url, _, _ := strings.Cut(head[urlAt:], "?")
	if name, after, ok := strings.Cut(url, "@"); ok && !strings.Contains(name, "/") {
		url = after
	}
	f := frame{number: unnumbered, kind: profile.FileOffset, address: offset, module: profile.Module{Path: url, Arch: wasmArch}}
	// A symbol map knows functions only by their indices.
	f.within = index
	f.span, f.known = appended(text, strings.TrimPrefix(rest, ")"))
	_, name, _ := strings.Cut(head[:urlAt], "at ")
	if name = strings.TrimSuffix(name, " ("); f.known == nil && name != "" && name != "null.<anonymous>" {
		f.known = []call{{name: name}}
	}
	return f, url != ""
}

var wasmIndex = compile("wasm-function[%s]")

// parseWasmIndex reads the frames that have a function's index and no URL or offset: Safari's
// "MODULE.wasm-function[N]@[wasm code]", and from version 26 "NAME@MODULE:wasm-function[N]".
// Until then, a name from the module's name section stands in place of N.
func parseWasmIndex(text string) (frame, bool) {
	m, ok := wasmIndex.search(text)
	rest := strings.TrimPrefix(strings.TrimPrefix(m.rest, "@[wasm code]"), ")")
	if !ok || rest != "" && !strings.HasPrefix(rest, " in ") && strings.TrimSpace(rest) != "" || !strings.ContainsAny(text, "@(") {
		return frame{}, false
	}
	f := frame{number: unnumbered, module: profile.Module{Path: "wasm", Arch: wasmArch}}
	f.span, f.known = appended(text, rest)
	index, isIndex := parseDecimal(m.text[0])
	name, _, hasName := strings.Cut(m.prefix[strings.LastIndexAny(m.prefix, blanks)+1:], "@")
	if isIndex {
		f.kind, f.address = profile.WasmFunction, index
	} else {
		name, hasName = m.text[0], true
	}
	if hasName && f.known == nil && strings.Trim(name, decimalDigits) != "" {
		f.known = []call{{name: name}}
	}
	return f, true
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
