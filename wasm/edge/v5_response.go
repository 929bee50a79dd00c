package edge

import (
	"cmp"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab"
)

const (
	v5ChunkSize = 64 << 10
	// mostRemembered bounds the bytes of the names and paths that a response keeps in their JSON form.
	mostRemembered = 8 << 20
)

// A v5Writer names each frame as it is written, since a whole response can outgrow a Worker's memory. It spells
// the frames by hand, because the JSON library took a fifth of a cold request's time to check each name again.
// It leaves out what is unknown, since the Firefox Profiler rejects a null in a frame.
type v5Writer struct {
	w io.Writer
	// found holds what the tables said, by debug id.
	found map[string]*answers
	text  []byte
	// names holds the JSON strings of demangled names, and others those of all other texts.
	names, others map[string]string
	remembered    int
}

func writeV5(w io.Writer, jobs []job, found map[string]*answers) {
	v := v5Writer{w: w, found: found, names: map[string]string{}, others: map[string]string{}}
	v.add(`{"results":[`)
	for i, job := range jobs {
		v.comma(i > 0)
		v.result(job)
	}
	v.add("]}\n")
	v.flush()
}

func (v *v5Writer) add(text string) { v.text = append(v.text, text...) }

func (v *v5Writer) comma(wanted bool) {
	if wanted {
		v.add(",")
	}
}

func (v *v5Writer) flush() {
	_, _ = v.w.Write(v.text) // The only failure is that the client has gone.
	v.text = v.text[:0]
}

func (v *v5Writer) result(job job) {
	v.add(`{"stacks":[`)
	start := 0
	for i, end := range job.stackEnds {
		v.comma(i > 0)
		v.add("[")
		for number, f := range job.frames[start:end] {
			v.comma(number > 0)
			v.frame(number, f, job.modules)
		}
		v.add("]")
		start = end
	}
	v.add("]")
	v.modules(job)
	v.add("}")
}

func (v *v5Writer) modules(job job) {
	type moduleError struct {
		Name    string `json:"name"`
		Message string `json:"message"`
	}
	// A module that no frame uses is neither found nor not found.
	found, faults := map[string]*bool{}, map[string][]moduleError{}
	for _, m := range job.modules {
		found[m.key] = nil
	}
	for _, f := range job.frames {
		if f.module < 0 || found[job.modules[f.module].key] != nil {
			continue
		}
		m := job.modules[f.module]
		if found[m.key] = new(v.found[m.upperID] != nil); !*found[m.key] {
			faults[m.key] = []moduleError{{"NotFound", "This server has no symbols with that debug id."}}
		}
	}
	member := func(lead string, value any) {
		text, _ := json.Marshal(value, json.Deterministic(true)) // The keys come from JSON, so they are valid.
		v.text = append(append(v.text, lead...), text...)
	}
	if member(`,"found_modules":`, found); len(faults) > 0 {
		member(`,"module_errors":`, faults)
	}
}

func (v *v5Writer) frame(number int, f frame, modules []module) {
	if len(v.text) >= v5ChunkSize {
		v.flush()
	}
	var m module
	if f.module >= 0 {
		m = modules[f.module]
	}
	v.number(`{"frame":`, uint64(number))
	v.quoted(`,"module":`, cmp.Or(m.name, "<unknown>"), false)
	if f.minusOne {
		v.add(`,"module_offset":"-0x1"`)
	} else {
		v.hex(`,"module_offset":`, f.offset)
	}
	if addr, at := v.found[m.upperID].at(f); len(at.Frames) > 0 {
		v.location(addr, at)
	}
	v.add("}")
}

func (v *v5Writer) location(addr uint64, at symtab.Location) {
	outer := len(at.Frames) - 1
	if v.call(at.Frames[outer]); at.Size > 0 {
		v.hex(`,"function_offset":`, addr-at.Start)
		v.hex(`,"function_size":`, at.Size)
	}
	if outer == 0 {
		return
	}
	v.add(`,"inlines":[`)
	for i, inlined := range at.Frames[:outer] {
		v.comma(i > 0)
		first := len(v.text)
		if v.call(inlined); len(v.text) == first {
			v.add(",")
		}
		v.text[first] = '{' // In place of the first member's comma.
		v.add("}")
	}
	v.add("]")
}

// call adds the known parts of a frame as members, each after a comma.
func (v *v5Writer) call(f symtab.Frame) {
	v.quoted(`,"function":`, cmp.Or(f.Display, f.Name), f.Display == "")
	v.quoted(`,"file":`, f.File, false)
	if f.Line != 0 {
		v.number(`,"line":`, uint64(f.Line))
	}
}

func (v *v5Writer) number(lead string, n uint64) {
	v.text = strconv.AppendUint(append(v.text, lead...), n, 10)
}

func (v *v5Writer) hex(lead string, n uint64) {
	v.add(lead)
	v.text = append(strconv.AppendUint(append(v.text, `"0x`...), n, 16), '"')
}

// quoted adds a member whose value is a text, unless that is empty.
func (v *v5Writer) quoted(lead, text string, isMangled bool) {
	if text == "" {
		return
	}
	v.add(lead)
	known, shown := v.others, text
	if isMangled {
		known = v.names
	}
	if spelled, ok := known[text]; ok {
		v.add(spelled)
		return
	}
	if isMangled {
		shown = symtab.Demangle(text)
	}
	start := len(v.text)
	v.text, _ = jsontext.AppendQuote(v.text, shown) // Its only error is for bytes that are not UTF-8, which it has replaced.
	const entrySize = 64
	if v.remembered += len(v.text) - start + entrySize; v.remembered > mostRemembered {
		clear(v.names)
		clear(v.others)
		v.remembered = 0
	}
	known[text] = string(v.text[start:])
}
