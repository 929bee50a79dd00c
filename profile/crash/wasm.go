package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// script covers the WebAssembly and the JavaScript frames of one stack.
var script = dialect{render: renderAppended}

const wasmArch = "wasm32"

var (
	// V8 prints "at URL:wasm-function[N]:OFFSET" or "at NAME (URL:…)"; Firefox prints "NAME@URL:…".
	wasmPattern = pattern{clue: ":wasm-function[", source: `(?:\bat (.+) \(|@|\s|^)([^\s@(]*(?:/@?[^\s@(]*)*):wasm-function\[\d+\]:(` + hexNumber + `)\)?((?: in .+)?)`}
	// The same two forms around URL:LINE:COLUMN.
	scriptPattern = pattern{clue: " at ", source: `\sat (?:(.+) \((.+):(\d+):\d+\)|(\S+):(\d+):\d+|(.+) \(<anonymous>\))\s*$`}
)

// parseWasm reads the offset in the module of the instruction that trapped or called.
func parseWasm(text string) (frame, bool) {
	m, ok := wasmPattern.find(text)
	if !ok || m.text(2) == "" {
		return frame{}, false
	}
	url, _, _ := strings.Cut(m.text(2), "?")
	f := frame{dialect: &script, number: unnumbered, kind: profile.FileOffset, address: m.hex(3), spot: m.around(4)}
	f.module = profile.Module{Path: url, Arch: wasmArch}
	f.known = parseCall(strings.TrimPrefix(m.text(4), " in "))
	if name := m.text(1); f.known == nil && name != "" && name != "null.<anonymous>" {
		f.known = []call{{name: name}}
	}
	return f, true
}

func parseScript(text string) (frame, bool) {
	m, ok := scriptPattern.find(text)
	if !ok {
		return frame{}, false
	}
	c := call{name: m.text(1) + m.text(6), file: m.text(2) + m.text(4), line: uint32(m.decimal(3) + m.decimal(5)), flags: profile.Script}
	if c.name == "" {
		c.name = "(anonymous)"
	}
	return frame{dialect: &script, number: unnumbered, known: []call{c}}, true
}

// markLoneWasmModule lets a module take any symbol file, since its URL is often only a hash.
// Of several modules none may: each would take the other's names.
func (d *document) markLoneWasmModule() {
	var modules []*profile.Module
	for _, s := range d.stacks {
		for i := range s.frames {
			if module := &s.frames[i].module; module.Arch == wasmArch {
				if len(modules) > 0 && module.Path != modules[0].Path {
					return
				}
				modules = append(modules, module)
			}
		}
	}
	for _, module := range modules {
		module.Unnamed = true
	}
}
