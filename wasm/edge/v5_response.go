package edge

import (
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab"
)

// A v5Writer leaves out what is unknown, since the Firefox Profiler rejects a null.
type v5Writer struct {
	jsonWriter
	found     map[string]*answers
	demangled map[string]string
}

func hex(n uint64) string { return "0x" + strconv.FormatUint(n, 16) }

func (j v5Writer) result(job job) {
	used := map[string]bool{}
	j.write(jsontext.BeginObject, jsontext.String("stacks"), jsontext.BeginArray)
	start := 0
	for _, end := range job.stackEnds {
		j.write(jsontext.BeginArray)
		for i, f := range job.frames[start:end] {
			var m module
			if f.module >= 0 {
				m = job.modules[f.module]
				used[m.key] = true
			}
			j.frame(i, f, m)
		}
		j.write(jsontext.EndArray)
		start = end
	}
	j.write(jsontext.EndArray)
	j.modules(job.modules, used)
	j.write(jsontext.EndObject)
}

func (j v5Writer) frame(number int, f frame, m module) {
	j.write(jsontext.BeginObject, jsontext.String("frame"), jsontext.Int(int64(number)))
	j.text("module", cmp.Or(m.name, "<unknown>"))
	if f.minusOne {
		j.text("module_offset", "-0x1")
	} else {
		j.text("module_offset", hex(f.offset))
	}
	if addr, at := j.found[m.upperID].at(f); len(at.Frames) > 0 {
		outer := len(at.Frames) - 1
		j.function(at.Frames[outer])
		if at.Size > 0 {
			j.text("function_offset", hex(addr-at.Start))
			j.text("function_size", hex(at.Size))
		}
		j.inlines(at.Frames[:outer])
	}
	j.write(jsontext.EndObject)
}

func (j v5Writer) inlines(frames []symtab.Frame) {
	if len(frames) == 0 {
		return
	}
	j.write(jsontext.String("inlines"), jsontext.BeginArray)
	for _, f := range frames {
		j.write(jsontext.BeginObject)
		j.function(f)
		j.write(jsontext.EndObject)
	}
	j.write(jsontext.EndArray)
}

func (j v5Writer) function(f symtab.Frame) {
	const mostRemembered = 4096
	name, known := f.Display, f.Display != ""
	if !known {
		if name, known = j.demangled[f.Name]; !known {
			if len(j.demangled) == mostRemembered {
				clear(j.demangled)
			}
			name = f.DisplayName()
			j.demangled[f.Name] = name
		}
	}
	j.text("function", name)
	j.text("file", f.File)
	if f.Line > 0 {
		j.write(jsontext.String("line"), jsontext.Uint(uint64(f.Line)))
	}
}

func (j v5Writer) modules(modules []module, used map[string]bool) {
	var missing []string
	written := map[string]bool{}
	j.write(jsontext.String("found_modules"), jsontext.BeginObject)
	for _, m := range modules {
		if written[m.key] {
			continue
		}
		written[m.key] = true
		found := jsontext.Null
		if used[m.key] {
			found = jsontext.Bool(j.found[m.upperID] != nil)
			if j.found[m.upperID] == nil {
				missing = append(missing, m.key)
			}
		}
		j.write(jsontext.String(m.key), found)
	}
	j.write(jsontext.EndObject)
	if len(missing) == 0 {
		return
	}
	j.write(jsontext.String("module_errors"), jsontext.BeginObject)
	for _, key := range missing {
		j.write(jsontext.String(key), jsontext.BeginArray, jsontext.BeginObject)
		j.text("name", "NotFound")
		j.text("message", "This server has no symbols with that debug id.")
		j.write(jsontext.EndObject, jsontext.EndArray)
	}
	j.write(jsontext.EndObject)
}
