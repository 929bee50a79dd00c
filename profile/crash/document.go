package crash

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A document is a crash text and the stacks found in it.
type document struct {
	text string
	// stacks is for the formats that are not read line by line.
	stacks []*stack
	// reports are the crashes in the text. Usually there is one.
	reports []*report
	// damage is what stopped the reading early.
	damage      error
	frames      int
	wasmModules wasmModules
	b           *build.Builder
}

// A report is what one crash says of its modules apart from its frames.
type report struct {
	arch     string
	images   []profile.Module
	buildIDs map[string]symtab.ID
}

type stack struct {
	thread profile.Thread
	report *report
	// frames are innermost first.
	frames []frame
	// doubt tells the user of an inference.
	doubt string
}

// A frame is what the text says of one address.
type frame struct {
	dialect *dialect
	// number is the frame's own number in its stack, or unnumbered.
	number int
	// module has no Path when the text names none.
	module profile.Module
	kind   profile.AddressKind
	// address is of that kind, and pc is the address in the process, or 0 if it is not printed.
	address, pc uint64
	// symbol is what a SymbolOffset counts from.
	symbol   string
	isReturn bool
	// known is what the text already calls the frame, innermost first.
	known []call
	span  profile.Span
}

const unnumbered = -1

func frameNumber(value uint64) int { return int(min(value, math.MaxInt32)) }

// A call is one function of an inline chain.
type call struct {
	name, file string
	line       uint32
	inlined    bool
	flags      profile.FuncFlags
}

func newDocument(text string) *document {
	return &document{text: text, b: build.New(build.Count)}
}

func newReport() *report { return &report{buildIDs: map[string]symtab.ID{}} }

// A stackSource calls use with each stack of a text, which is valid during the call.
type stackSource func(use func(*stack))

func (d *document) heldStacks(use func(*stack)) {
	for _, s := range d.stacks {
		use(s)
	}
}

// admit counts a frame that is found at this depth of its stack, and refuses one too many.
func (d *document) admit(depth int) error {
	switch d.frames++; {
	case depth > build.MaxStackDepth:
		return build.ErrStackDepth
	case d.frames > maxFrames:
		return fmt.Errorf("the text is %w of a million frames; keep only the part with the crash", input.ErrLimit)
	}
	return nil
}

// finish turns the stacks into a profile that can print the text again. It goes through them twice,
// since a report lists its images and their ids after the frames that lie in them.
func (d *document) finish(each stackSource) (*profile.Profile, error) {
	stacks, frames := 0, 0
	each(func(s *stack) {
		stacks, frames = stacks+1, frames+len(s.frames)
		d.wasmModules.note(s)
	})
	switch {
	case errors.Is(d.damage, input.ErrLimit), d.damage != nil && stacks == 0:
		return nil, d.damage
	case stacks == 0:
		return nil, errors.New("it holds no stack frames; copy the whole report, from its first line to its last")
	case d.damage != nil:
		d.b.Warnf("%v; the frames before that are kept", d.damage)
	}
	d.addImages()
	for _, r := range d.reports {
		r.sortImages()
	}
	spans := d.addSamples(each, frames)
	slices.SortStableFunc(spans, func(a, b profile.Span) int { return a.Start - b.Start })
	d.b.Fact("stacks", stacks)
	d.b.Fact("frames", len(spans))
	d.b.P.Output, d.b.P.Crash = exportName, &profile.Crash{Text: d.text, Spans: spans}
	describe(d.b.P)
	setDeprecatedFields(d.b.P)
	return d.b.Finish()
}

// addImages lists the modules that reports declare, with or without frames in them.
func (d *document) addImages() {
	for _, r := range d.reports {
		for i := range r.images {
			if image := &r.images[i]; image.Path != "" {
				if image.Arch == "" {
					image.Arch = r.arch
				}
				d.b.Module(*image)
			}
		}
	}
}

// placeFrames applies what each dialect can learn only from the whole text.
func (d *document) placeFrames(s *stack) {
	if place := s.frames[0].dialect.place; place != nil {
		place(s)
	}
	if s.doubt != "" {
		d.b.Warnf("%s", s.doubt)
	}
	d.wasmModules.markLone(s)
}

func (d *document) addSamples(each stackSource, frames int) []profile.Span {
	spans := make([]profile.Span, 0, frames)
	var ids []profile.FrameID
	threads := map[profile.Thread]int32{}
	space := d.b.Space(profile.Space{})
	each(func(s *stack) {
		d.placeFrames(s)
		ids = ids[:0]
		for i := range s.frames {
			f := &s.frames[i]
			f.span.Frame, f.span.Style = d.addFrame(f, space), f.dialect.style
			f.span.Given, f.span.PC = d.b.P.Frames[f.span.Frame].Site, f.pc
			ids, spans = append(ids, f.span.Frame), append(spans, f.span)
		}
		thread, ok := threads[s.thread]
		if !ok {
			thread = d.b.Thread(s.thread)
			threads[s.thread] = thread
		}
		d.b.Sample(d.b.LeafFirst(ids), thread, 1)
	})
	return spans
}

func (d *document) addFrame(f *frame, space profile.SpaceID) profile.FrameID {
	added := profile.Frame{Kind: f.kind, Address: f.address, Return: f.isReturn}
	switch {
	case f.module.Path != "" && f.kind != profile.NoAddress:
		added.Module = d.b.Module(f.module)
		if f.kind == profile.SymbolOffset {
			added.Symbol = d.b.String(f.symbol)
		}
	case f.pc != 0 || len(f.known) == 0:
		added.Kind, added.Address, added.Space = profile.ProcessAddress, f.pc, space
	default:
		added = profile.Frame{}
	}
	for _, c := range slices.Backward(f.known) {
		file := d.b.String(c.file)
		function := profile.Func{Module: added.Module, Name: d.b.String(symtab.Demangle(c.name)), File: file, Flags: c.flags}
		if c.flags == 0 {
			function.Linkage = d.b.String(c.name)
		}
		added.Site = d.b.Site(profile.Site{Func: d.b.Func(function), File: file, Line: c.line, Outer: added.Site})
		if d.b.Err != nil {
			break
		}
	}
	return d.b.Frame(added)
}
