package resolve

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// This file tests files that were chosen by name against what else the recording says of their module.

// objection returns the first sign that the files are of another build, or "" if there is none.
func (j *job) objection(b *binding, answers []answer) string {
	// A few hot functions that moved count as much as many cold ones that did not.
	if addresses, samples := j.compareNames(b, answers); addresses.overAQuarter() || samples.overAQuarter() {
		return fmt.Sprintf("the recording's own function names or offsets disagree with it at %d of %d addresses", addresses.differing, addresses.compared)
	}
	if j.isOffPage(b, answers) {
		return "no load address fits both its functions and the addresses that the text prints"
	}
	if fit := fitCode(MappingsOf(j.p, j.module), b.files.Layout()); !fit.exact && !fit.roomy {
		return fit.String()
	}
	if outside, placed := j.outsideSegments(b); 10*outside > placed {
		return fmt.Sprintf("%d of the %d recorded addresses lie outside its code", outside, placed)
	}
	if objection := j.callObjection(b, answers); objection != "" {
		return objection
	}
	// A listing may leave functions out, but an unstripped file does not.
	const fewestJudged = 4
	named := slices.ContainsFunc(answers, func(a answer) bool { return locate.OuterName(*a.Location) != "" || a.Size > 0 })
	if !named && len(answers) >= fewestJudged && j.match.Detail() >= symtab.Functions && len(b.files.Layout().Segments) > 0 {
		return fmt.Sprintf("none of the %d recorded addresses lies in one of its functions", len(answers))
	}
	return ""
}

// isOffPage reports whether a frame that a crash text gives both as a process address and as an offset
// into a function needs a load bias that is no whole number of pages.
func (j *job) isOffPage(b *binding, answers []answer) bool {
	if j.p.Crash == nil || len(b.symbols) == 0 || len(b.files.Layout().Segments) == 0 {
		return false
	}
	linked := map[profile.FrameID]uint64{}
	for _, a := range answers {
		if j.p.Frames[a.frame].Kind == profile.SymbolOffset {
			linked[a.frame] = a.address
		}
	}
	return slices.ContainsFunc(j.p.Crash.Spans, func(span profile.Span) bool {
		// The kernel loads a module's sections one by one. Stepping back and Thumb's bit take off up to 2.
		address, ok := linked[span.Frame]
		return ok && int64(span.PC) > 0 && (span.PC-address)%smallestPage > 2
	})
}

// noteDoubts tells of the signs that are too weak to refuse a file by, or that concern a file whose id fits.
func (j *job) noteDoubts(b *binding, answers []answer) {
	switch {
	case j.match.Status == profile.Guessed && j.match.Detail() >= symtab.Functions:
		if fit := fitCode(MappingsOf(j.p, j.module), b.files.Layout()); !fit.exact && fit.roomy {
			b.notef("The file may be of another build: %s.", fit)
		}
		named := lists.Keep(answers, func(a answer) bool { return locate.OuterName(*a.Location) != "" })
		if unnamed := len(j.frames) - len(named); 2*unnamed > len(j.frames) {
			b.notef("%d of the %d addresses lie in none of the file's functions, so it may be of another build.", unnamed, len(j.frames))
		}
	case j.match.Status == profile.Matched:
		if outside, placed := j.outsideSegments(b); 2*outside > placed {
			b.notef("%d of the %d addresses lie outside the file's code, although its id fits. If the binary was rewritten after "+
				"linking, as by BOLT, add the rewritten binary; its input's debug file does not describe the moved code.", outside, placed)
		}
	}
}

// outsideSegments counts the frames that count from the module's start, and those among them that
// lie in no executable segment. Both are 0 when the files do not give their segments.
func (j *job) outsideSegments(b *binding) (outside, placed int) {
	segments := b.files.Layout().Segments
	if b.live || !slices.ContainsFunc(segments, func(s symtab.Segment) bool { return s.Executable }) {
		return 0, 0
	}
	for _, id := range j.frames {
		frame := j.p.Frames[id]
		if frame.Kind == profile.FileOffset || frame.Kind == profile.RelativeAddress || frame.Kind == profile.LinkAddress {
			placed++
			if address, ok := b.address(frame); !ok || !inCode(segments, address) {
				outside++
			}
		}
	}
	return outside, placed
}

// A codeFit compares the size of a module's executable mappings with that of its executable segments.
type codeFit struct {
	mapped, code uint64
	// exact is set when the sizes agree, or one is unknown. roomy is set when a memory map has room for the
	// code. That is all that a map can show, since the kernel merges neighbouring lines.
	exact, roomy bool
}

func (f codeFit) String() string {
	return fmt.Sprintf("it has %#x bytes of code, but the recorded process mapped %#x", f.code, f.mapped)
}

// fitCode relies on the dynamic linker, which maps a segment in whole pages, or at first the whole file.
func fitCode(mappings []profile.Mapping, layout symtab.Layout) (fit codeFit) {
	var sizes []uint64
	var run, runEnd, listed uint64
	for _, m := range mappings {
		if m.Kind != profile.FileOffset || !strings.Contains(m.Perms, "x") {
			continue
		}
		// mprotect cuts a mapping into pieces, which follow one another.
		if fit.mapped = m.End - m.Start; m.Start != runEnd {
			run = 0
		}
		run, runEnd = run+fit.mapped, m.End
		if sizes = append(sizes, fit.mapped, run); m.Listed {
			listed = max(listed, run)
		}
	}
	var end uint64
	for _, segment := range layout.Segments {
		if end = max(end, segment.Address+segment.Size); segment.Executable {
			fit.code += segment.Size
			fit.exact = fit.exact || slices.ContainsFunc(pageSizes, func(page uint64) bool { return slices.Contains(sizes, mappedSize(segment, page)) })
		}
	}
	if fit.code == 0 || len(sizes) == 0 {
		return codeFit{exact: true}
	}
	// Only a file whose code comes first can have been mapped whole as executable.
	first := layout.Segments[0]
	fit.exact = fit.exact || first.Executable && slices.Max(sizes) >= end-first.Address
	fit.roomy = listed >= fit.code
	return fit
}

// A disagreement counts what both the recording and the files name, and the part on which they differ.
type disagreement struct{ differing, compared int }

func (d disagreement) overAQuarter() bool { return 4*d.differing > d.compared }

// compareNames counts by distinct addresses, and by the samples that end at them.
func (j *job) compareNames(b *binding, answers []answer) (addresses, samples disagreement) {
	var exports []symtab.Symbol
	var hits []int
	for _, a := range answers {
		frame := j.p.Frames[a.frame]
		claim := claimOf(j.p, frame, a)
		if claim.word == "" || locate.OuterName(*a.Location) == "" {
			continue
		}
		if hits == nil {
			hits = make([]int, len(j.p.Frames))
			for _, stack := range j.p.Samples.Stack {
				hits[j.p.Stacks[stack].Frame]++
			}
		}
		addresses.compared, samples.compared = addresses.compared+1, samples.compared+hits[a.frame]
		// A stripped file has only the public alias of a function that the recorder knew by its internal name.
		if j.match.Detail() == symtab.Exports && claim.mayBeInternalNameOf(*a.Location) {
			continue
		}
		if slices.ContainsFunc(a.Frames, func(f symtab.Frame) bool { return claim.fits(f.Name+" "+f.Display, a.Start) }) {
			continue
		}
		// The recorder may have chosen an alias or, with only a stripped binary, the nearest exported function.
		symbols, _ := b.table.Symbols() // Damage is among the table's notes.
		if exports == nil {
			exports = slices.DeleteFunc(slices.AppendSeq([]symtab.Symbol{}, symbols.All()), func(s symtab.Symbol) bool { return s.Kind >= symtab.Private })
		}
		others := symbols.SharingStart(a.Start)
		if after := sort.Search(len(exports), func(i int) bool { return exports[i].Start > a.address }); after > 0 {
			others = slices.Concat(others, exports[after-1:after], symbols.SharingStart(exports[after-1].Start))
		}
		if !slices.ContainsFunc(others, func(s symtab.Symbol) bool { return claim.fits(s.Name, s.Start) }) {
			addresses.differing, samples.differing = addresses.differing+1, samples.differing+hits[a.frame]
		}
	}
	return addresses, samples
}

// A claim is what a recording says of the function at an address: a word of its name, and perhaps its start.
type claim struct {
	word     string
	start    uint64
	hasStart bool
}

func claimOf(p *profile.Profile, frame profile.Frame, a answer) claim {
	var recorded profile.Func
	for site := range p.Chain(a.frame) {
		recorded = p.Funcs[site.Func]
	}
	// Names that an earlier guess gave are no evidence, and perf is often wrong about stubs.
	name := p.Strings[recorded.Name]
	if recorded.Flags != 0 || strings.HasSuffix(name, "@plt") {
		return claim{}
	}
	c := claim{word: bareName(name), start: a.address - uint64(frame.GivenOffset) + 1, hasStart: frame.GivenOffset != 0}
	if frame.Return {
		c.start++
	}
	return c
}

func (c claim) mayBeInternalNameOf(function symtab.Location) bool {
	if c.hasStart {
		return c.fits(c.word, function.Start)
	}
	return strings.Contains(c.word, strings.Trim(locate.OuterName(function), "_"))
}

// fits allows one byte either way, for Thumb's bit and for a producer that prints a return address stepped back.
func (c claim) fits(name string, start uint64) bool {
	return strings.Contains(name, c.word) && (!c.hasStart || c.start-start+1 <= 2)
}

// bareName returns the part of a function's name that every spelling of it holds: "size" for
// "int a::size<T>(b)". It is empty where that is in doubt, as for an operator.
func bareName(name string) string {
	name = strings.ReplaceAll(name, "(anonymous namespace)", "")
	if end := strings.IndexAny(name, "(<[{@"); end >= 0 {
		name = name[:end]
	}
	name = strings.Trim(name[strings.LastIndexAny(name, ": ")+1:], "_~")
	name, _, _ = strings.Cut(name, ".")
	if strings.HasPrefix(name, "operator") {
		return ""
	}
	return name
}
