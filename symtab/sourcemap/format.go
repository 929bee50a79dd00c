// Package sourcemap reads source maps (ECMA-426): a .map file, an index map, or a map inside a script.
//
// A JavaScript map's table is a symtab.ScriptTable. A WebAssembly map's table takes offsets in the module,
// and gives lines but no names.
package sourcemap

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads a source map that is a file of its own.
var Format = symtab.Format{Name: "source map", Sniff: sniffMap, Read: readMap}

// A summary is what the start and the end of a map tell, without reading what lies between.
type summary struct {
	isVersion3, hasContent, isIndex bool
	file, debugID                   string
}

func summarize(head []byte) (s summary) {
	if head = trimGuard(head); !bytes.HasPrefix(head, []byte("{")) {
		return s
	}
	d := newDecoder(head)
	d.object(func(key string) {
		switch key {
		case "version":
			s.isVersion3 = d.next().String() == "3"
		case "file":
			s.file = d.text()
		case "debugId", "debug_id":
			s.debugID = d.text()
		case "sections", "mappings", "sources", "sourcesContent", "names":
			s.hasContent, s.isIndex = true, s.isIndex || key == "sections"
			fallthrough
		default:
			d.raw()
		}
	})
	return s
}

func sniffMap(head input.Head) bool {
	isNamed := strings.EqualFold(path.Ext(head.File.Base()), ".map")
	if !isNamed && !bytes.Contains(head.Text, []byte(`"mappings"`)) && !bytes.Contains(head.Text, []byte(`"sourcesContent"`)) {
		return false
	}
	s := summarize(head.Text)
	return s.hasContent && (s.isVersion3 || isNamed)
}

// lastValue returns the string that a key has near the end of a JSON text. Inside a string the key's quotes
// would be escaped, so only a real key is found.
func lastValue(tail []byte, key string) string {
	at := bytes.LastIndex(tail, []byte(`"`+key+`"`))
	if at < 0 {
		return ""
	}
	rest, isKey := bytes.CutPrefix(bytes.TrimSpace(tail[at+len(key)+2:]), []byte(":"))
	if token := newDecoder(rest).next(); isKey && token.Kind() == jsontext.KindString {
		return token.String()
	}
	return ""
}

func readMap(f input.File) ([]*symtab.Object, error) {
	head, err := f.Head()
	if err != nil {
		return nil, err
	}
	s := summarize(head.Text)
	tail := tailOf(head)
	if s.isIndex {
		tail = tail[bytes.LastIndexByte(tail, ']')+1:] // Its sections may have ids of their own.
	}
	s.debugID = cmp.Or(s.debugID, lastValue(tail, "debugId"), lastValue(tail, "debug_id"))
	stem := strings.TrimSuffix(f.Base(), ".json")
	if strings.EqualFold(path.Ext(stem), ".map") {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	names := []string{stem}
	if path.Ext(stem) == "" || path.Ext(stem) == ".min" {
		names = append(names, stem+".js")
	}
	if own := path.Base(s.file); s.file != "" && !slices.Contains(names, own) {
		names = append(names, own)
	}
	load := sync.OnceValues(func() (*sourceMap, error) {
		data, err := readAll(f)
		if err != nil {
			return nil, err
		}
		return parse(data)
	})
	object := &symtab.Object{Names: names, Describe: describe(load)}
	if slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == ".wasm" }) {
		object.Arch, object.Detail = "wasm32", symtab.Lines
		object.Open = func(symtab.Companions) (symtab.Table, error) { return openWasm(load) }
		return []*symtab.Object{object}, nil
	}
	object.Arch, object.IDs, object.Script = symtab.ScriptArch, debugIDs(s.debugID), symtab.ScriptFile{HasMap: true}
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		return openScript(load, companions, func() string { return findCode(object, companions) })
	}
	return []*symtab.Object{object}, nil
}

// debugIDs takes a UUID, and nothing else.
func debugIDs(text string) []symtab.ID {
	digits := strings.ToLower(strings.ReplaceAll(text, "-", ""))
	if len(digits) != 32 || strings.Trim(digits, "0123456789abcdef") != "" {
		return nil
	}
	return []symtab.ID{{Code: digits}}
}

func describe(load func() (*sourceMap, error)) func() (symtab.Description, error) {
	return func() (symtab.Description, error) {
		m, err := load()
		if err != nil {
			return symtab.Description{}, err
		}
		rows := func(yield func([]any) bool) {
			for _, s := range m.sources {
				if !yield([]any{s.path, s.text() != "", s.ignored}) {
					return
				}
			}
		}
		return symtab.Description{
			Facts:    []symtab.Fact{{Name: "sources", Value: len(m.sources)}, {Name: "mappings", Value: len(m.segments)}},
			Listings: []symtab.Listing{{Name: "sources", Columns: []string{"path", "content", "ignored"}, Rows: rows, OnRequest: true}},
		}, nil
	}
}
