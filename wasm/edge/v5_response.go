package edge

import (
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab"
)

// The response to a job. It leaves out what is unknown, since the Firefox Profiler rejects a null in a frame.
type (
	v5Result struct {
		Stacks []v5Stack `json:"stacks"`
		// FoundModules is nil for a module that no frame uses.
		FoundModules map[string]*bool     `json:"found_modules"`
		ModuleErrors map[string][]v5Error `json:"module_errors,omitempty"`
	}
	v5NamedFrame struct {
		Frame        int    `json:"frame"`
		Module       string `json:"module"`
		ModuleOffset string `json:"module_offset"`
		v5Call
		FunctionOffset string   `json:"function_offset,omitzero"`
		FunctionSize   string   `json:"function_size,omitzero"`
		Inlines        []v5Call `json:"inlines,omitzero"`
	}
	v5Call struct {
		Function string `json:"function,omitzero"`
		File     string `json:"file,omitzero"`
		Line     uint32 `json:"line,omitzero"`
	}
	v5Error struct {
		Name    string `json:"name"`
		Message string `json:"message"`
	}
)

// A v5Stack names each frame as it is written, since a whole response can outgrow a Worker's memory.
type v5Stack struct {
	answers *v5Answers
	modules []module
	frames  []frame
}

func (s v5Stack) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	var named v5NamedFrame
	for i, f := range s.frames {
		named = s.answers.frame(i, f, s.modules)
		if err := json.MarshalEncode(encoder, &named); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

// v5Answers holds what the tables said, by debug id.
type v5Answers struct {
	found     map[string]*answers
	demangled map[string]string
}

func hex(n uint64) string { return "0x" + strconv.FormatUint(n, 16) }

func (v *v5Answers) result(job job) v5Result {
	result := v5Result{FoundModules: map[string]*bool{}, ModuleErrors: map[string][]v5Error{}}
	start := 0
	for _, end := range job.stackEnds {
		result.Stacks = append(result.Stacks, v5Stack{v, job.modules, job.frames[start:end]})
		start = end
	}
	for _, m := range job.modules {
		result.FoundModules[m.key] = nil
	}
	for _, f := range job.frames {
		if f.module < 0 || result.FoundModules[job.modules[f.module].key] != nil {
			continue
		}
		m := job.modules[f.module]
		found := v.found[m.upperID] != nil
		if result.FoundModules[m.key] = &found; !found {
			result.ModuleErrors[m.key] = []v5Error{{"NotFound", "This server has no symbols with that debug id."}}
		}
	}
	return result
}

func (v *v5Answers) frame(number int, f frame, modules []module) v5NamedFrame {
	var m module
	if f.module >= 0 {
		m = modules[f.module]
	}
	named := v5NamedFrame{Frame: number, Module: cmp.Or(m.name, "<unknown>"), ModuleOffset: hex(f.offset)}
	if f.minusOne {
		named.ModuleOffset = "-0x1"
	}
	addr, at := v.found[m.upperID].at(f)
	if len(at.Frames) == 0 {
		return named
	}
	outer := len(at.Frames) - 1
	named.v5Call = v.call(at.Frames[outer])
	if at.Size > 0 {
		named.FunctionOffset, named.FunctionSize = hex(addr-at.Start), hex(at.Size)
	}
	for _, inlined := range at.Frames[:outer] {
		named.Inlines = append(named.Inlines, v.call(inlined))
	}
	return named
}

func (v *v5Answers) call(f symtab.Frame) v5Call {
	const mostRemembered = 4096
	name, known := f.Display, f.Display != ""
	if !known {
		if name, known = v.demangled[f.Name]; !known {
			if len(v.demangled) == mostRemembered {
				clear(v.demangled)
			}
			name = f.DisplayName()
			v.demangled[f.Name] = name
		}
	}
	return v5Call{Function: name, File: f.File, Line: f.Line}
}
