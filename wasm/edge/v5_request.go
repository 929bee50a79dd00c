package edge

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxJobs = 100
	// maxModules counts the entries of all memory maps, and maxUsedModules those that frames use.
	maxModules     = 20_000
	maxUsedModules = 256
	maxModuleText  = 1024
)

// A job is one memory map and the stacks that refer to it.
type job struct {
	modules []module
	// stackEnds divides frames into stacks.
	frames    []frame
	stackEnds []int
}

// A module's key is NAME/ID as the request spells them.
type module struct{ name, key, upperID string }

// A frame's module is -1 when it has none. Mozilla's clients may also send an offset of -1.
type frame struct {
	module   int
	offset   uint64
	minusOne bool
}

// A requestReader decodes a v5 request. It keeps its first error and then reads nothing.
type requestReader struct {
	decoder                 *jsontext.Decoder
	maxFrames               int
	modules, stacks, frames int
	err                     error
}

// readJobs reads {"jobs":[JOB,…]} or a lone JOB.
func readJobs(body io.Reader, maxFrames int) ([]job, error) {
	r := requestReader{decoder: jsontext.NewDecoder(body), maxFrames: maxFrames}
	var jobs []job
	listed := false
	lone, parts := r.jobParts(func(name string) {
		if name != "jobs" {
			r.skip()
			return
		}
		listed = true
		r.array("a list of jobs", func() {
			r.limit(len(jobs)+1, maxJobs, "jobs")
			j, parts := r.jobParts(func(string) { r.skip() })
			jobs = append(jobs, r.checked(j, parts))
		})
	})
	if !listed {
		jobs = append(jobs, r.checked(lone, parts))
	}
	if r.err == nil {
		if _, err := r.decoder.ReadToken(); err == nil {
			r.failf("more follows the request")
		} else if !errors.Is(err, io.EOF) {
			r.err = err
		}
	}
	return jobs, r.err
}

func (r *requestReader) failf(format string, args ...any) {
	if r.err != nil {
		return
	}
	place := fmt.Sprintf("byte %d", r.decoder.InputOffset())
	if pointer := r.decoder.StackPointer(); pointer != "" {
		place = fmt.Sprintf("%#q (%s)", pointer, place)
	}
	r.err = fmt.Errorf("at %s: %w", place, fmt.Errorf(format, args...))
}

func (r *requestReader) limit(count, limit int, what string) {
	if count > limit {
		r.failf("the request is %w of %d %s: split it", input.ErrLimit, limit, what)
	}
}

func (r *requestReader) token(kind jsontext.Kind, what string) (jsontext.Token, bool) {
	if r.err != nil {
		return jsontext.Token{}, false
	}
	token, err := r.decoder.ReadToken()
	if errors.Is(err, io.EOF) || err == nil && token.Kind() != kind {
		r.failf("expected %s", what)
	} else {
		r.err = err
	}
	return token, r.err == nil
}

func (r *requestReader) skip() {
	const maxNesting = 256
	for depth := r.decoder.StackDepth(); r.err == nil; {
		if _, r.err = r.decoder.ReadToken(); r.decoder.StackDepth() == depth {
			return
		}
		if r.decoder.StackDepth() > maxNesting {
			r.failf("the nesting is %w of %d", input.ErrLimit, maxNesting)
		}
	}
}

func (r *requestReader) array(what string, item func()) {
	r.token('[', what)
	for r.err == nil && r.decoder.PeekKind() != ']' {
		item()
	}
	r.token(']', what)
}

// jobParts reads an object, and counts how many of a job's two members it has.
func (r *requestReader) jobParts(other func(name string)) (j job, parts int) {
	r.token('{', "an object")
	for r.err == nil && r.decoder.PeekKind() != '}' {
		switch name := r.text("a member's name"); name {
		case "memoryMap":
			parts++
			r.array("a list of modules", func() { j.modules = append(j.modules, r.module()) })
		case "stacks":
			parts++
			r.array("a list of stacks", func() { r.stack(&j) })
		default:
			other(name)
		}
	}
	r.token('}', "the end of an object")
	return j, parts
}

func (r *requestReader) checked(j job, parts int) job {
	if parts != 2 {
		r.failf(`a job needs "memoryMap" and "stacks"`)
	}
	for _, f := range j.frames {
		if f.module >= len(j.modules) {
			r.failf("a frame is in module %d, and the memory map has %d modules", f.module, len(j.modules))
		}
	}
	return j
}

func (r *requestReader) text(what string) string {
	token, ok := r.token('"', what)
	if !ok {
		return ""
	}
	text := token.String()
	if len(text) > maxModuleText {
		r.failf("%s is %w of %d bytes", what, input.ErrLimit, maxModuleText)
	}
	return text
}

func (r *requestReader) module() module {
	const shape = "a module as [name, debug id]"
	r.modules++
	r.limit(r.modules, maxModules, "modules")
	r.token('[', shape)
	name, id := r.text("a module's name"), r.text("a module's debug id")
	r.token(']', shape)
	return module{name: name, key: name + "/" + id, upperID: strings.ToUpper(id)}
}

func (r *requestReader) stack(j *job) {
	const shape = "a frame as [module index, offset]"
	r.stacks++
	r.limit(r.stacks, r.maxFrames, "stacks")
	r.array("a stack, which is a list of frames", func() {
		r.frames++
		r.limit(r.frames, r.maxFrames, "frames")
		r.token('[', shape)
		f := frame{module: -1}
		if index, minusOne := r.number("a module index"); !minusOne {
			f.module = int(min(index, maxModules))
		}
		f.offset, f.minusOne = r.number("an offset")
		r.token(']', shape)
		j.frames = append(j.frames, f)
	})
	j.stackEnds = append(j.stackEnds, len(j.frames))
}

// number reads the digits themselves, since a float would round an address above 2^53.
func (r *requestReader) number(what string) (value uint64, minusOne bool) {
	token, ok := r.token('0', what)
	if !ok {
		return 0, false
	}
	digits := token.String()
	value, err := strconv.ParseUint(digits, 10, 64)
	if err != nil && digits != "-1" {
		r.failf("%s must be a whole number from -1 to 2^64 - 1", what)
	}
	return value, digits == "-1"
}
