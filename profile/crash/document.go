package crash

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	scripts "github.com/symdrop/symdrop/profile/internal/script"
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
	// isGeneric is set when the text has no frames of a known form, so that the generic reading is tried.
	isGeneric bool
	// arch is the user's choice for the modules whose architecture the text does not give.
	arch string
	// hasCompiled is set when a stack has compiled code. A script's errors are then resolved, but are not the crash.
	hasCompiled bool
	// damage is what stopped the reading early.
	damage      error
	frames      int
	wasmModules wasmModules
	b           *build.Builder
	// space has the process addresses of which nothing is known.
	space profile.SpaceID
	// panics has the first report of each process of a Rust program.
	panics map[captureSite]*report
}

func newDocument(text string) *document {
	return &document{text: text, b: build.New(build.Count), panics: map[captureSite]*report{}}
}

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

var errNoFrames = errors.New("it holds no stack frames; copy the whole report, from its first line to its last")

// finish turns the stacks into a profile that can print the text again. It goes through them twice,
// since a report lists its images and their ids after the frames that lie in them.
func (d *document) finish(each stackSource) (*profile.Profile, error) {
	frames := 0
	each(func(s *stack) {
		frames += len(s.frames)
		d.wasmModules.note(s)
		d.hasCompiled = d.hasCompiled || !s.isScript()
		if s.form().repeatsTop && s.length() > 1 {
			s.report.noteTop(s)
		}
	})
	switch {
	case errors.Is(d.damage, input.ErrLimit), d.damage != nil && frames == 0:
		return nil, d.damage
	case frames == 0:
		return nil, errNoFrames
	case d.damage != nil:
		d.b.Warnf("%v; the frames before that are kept", d.damage)
	}
	d.addImages()
	for _, r := range d.reports {
		r.sortImages()
		r.sortRegions()
	}
	spans, crashed := d.addSamples(each, frames)
	scripts.PartNamesakes(d.b.P.Modules)
	sort.SliceStable(spans, func(a, b int) bool { return spans[a].Start < spans[b].Start })
	d.b.Fact("stacks", len(d.b.P.Samples.Stack))
	d.b.Fact("frames", len(spans))
	if crashed.crashes > 1 {
		d.b.Fact("crashes", crashed.crashes)
	}
	crash := crashed.crash()
	crash.Text, crash.Spans = d.text, spans
	d.b.P.Output, d.b.P.Crash = exportName, crash
	setDeprecatedFields(d.b.P)
	return d.b.Finish()
}

// addImages lists the modules that reports declare, with or without frames in them.
func (d *document) addImages() {
	for _, r := range d.reports {
		for i := range r.images {
			if image := &r.images[i]; image.Path != "" {
				image.Arch = cmp.Or(image.Arch, r.arch, d.arch)
				d.b.Module(*image)
			}
		}
	}
}

// placeFrames applies what can be learned only from the whole text.
func (d *document) placeFrames(s *stack) {
	s.noteStartUp()
	for i := range s.frames {
		if f := &s.frames[i]; f.kind == profile.ProcessAddress && f.region == nil {
			s.report.placeInProcess(f)
		}
	}
	if place := s.form().place; place != nil {
		place(s)
	}
	s.markReturns()
	if s.doubt != "" {
		d.b.Warnf("%s", s.doubt)
	}
	d.wasmModules.markLone(s)
}

func (d *document) addSamples(each stackSource, frames int) (spans []profile.Span, crashed verdict) {
	spans = make([]profile.Span, 0, frames)
	var ids []profile.FrameID
	threads := map[profile.Thread]int32{}
	d.space = d.b.Space(profile.Space{})
	each(func(s *stack) {
		counts := (!d.hasCompiled || !s.isScript()) && s.report.counts(s)
		if counts {
			crashed.consider(s, len(d.b.P.Samples.Stack))
		}
		d.joinPanics(s)
		d.placeFrames(s)
		ids = ids[:0]
		for i := range s.frames {
			f := &s.frames[i]
			f.span.Frame, f.span.Style = d.addFrame(f, s.report), cmp.Or(f.span.Style, f.form.style)
			f.span.Given, f.span.PC = d.b.P.Frames[f.span.Frame].Site, f.pc
			if spans = append(spans, f.span); !f.isAside {
				ids = append(ids, f.span.Frame)
			}
		}
		if !counts {
			return
		}
		thread, ok := threads[s.thread.Thread]
		if !ok {
			thread = d.b.Thread(s.thread.Thread)
			threads[s.thread.Thread] = thread
		}
		d.b.Sample(d.b.LeafFirst(ids), thread, 1)
	})
	return spans, crashed
}

// spaceOf returns the address space of a report. Each has its own, since each run loads its modules elsewhere.
func (d *document) spaceOf(r *report) profile.SpaceID {
	if r.space == 0 {
		r.space = d.b.Space(profile.Space{})
	}
	return r.space
}

func (d *document) addFrame(f *frame, r *report) profile.FrameID {
	if f.kind == profile.ScriptPlace {
		return d.addScriptFrame(f)
	}
	added := profile.Frame{
		Kind: f.kind, Address: f.address, Return: f.isReturn, Guessed: f.isGuessed, GivenOffset: f.givenOffset, Symbol: d.b.String(f.within),
	}
	if f.kind == profile.ProcessAddress {
		added.Space = d.spaceOf(r)
	}
	switch {
	case f.module.Path != "" && f.kind != profile.NoAddress:
		f.module.Arch = cmp.Or(f.module.Arch, d.arch)
		added.Module = d.b.Module(f.module)
		if f.kind == profile.SymbolOffset {
			added.Symbol = d.b.String(f.symbol)
		}
		if home := f.region; home != nil && !home.isRecorded {
			id := d.spaceOf(r)
			space := &d.b.P.Spaces[id]
			space.Mappings, home.isRecorded = append(space.Mappings, profile.Mapping{Mapping: home.Mapping, Module: added.Module, Kind: home.kind}), true
		}
	case f.pc != 0 || len(f.known) == 0:
		added.Kind, added.Address, added.Space = profile.ProcessAddress, f.pc, cmp.Or(added.Space, d.space)
	default:
		added = profile.Frame{}
	}
	added.Found = profile.FoundInText
	for _, c := range slices.Backward(f.known) {
		file := d.b.String(c.file)
		function := profile.Func{Module: added.Module, Name: d.b.String(symtab.Demangle(c.name)), File: file, Flags: c.flags, Also: d.b.String(c.also)}
		if c.flags&^profile.GuessedName == 0 {
			function.Linkage = d.b.String(c.name)
		}
		added.Site = d.b.Site(profile.Site{Func: d.b.Func(function), File: file, Line: c.line, Outer: added.Site})
		if d.b.Err != nil {
			break
		}
	}
	return d.b.Frame(added)
}
