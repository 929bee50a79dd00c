package resolve

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// This file finds the load bias of a module in a crash text that gives process addresses and not where the
// module was loaded. A bias is a multiple of the page size, so a frame that the text names, and whose
// function the file has, usually leaves one. Where several fit equally well, none is used.

// needsBias reports whether the reader of a crash text has left a frame's load address to be inferred.
func needsBias(frame profile.Frame) bool {
	return frame.Found == profile.FoundInText && frame.Kind == profile.ProcessAddress && frame.Guessed
}

// A clue is what a text says of one address.
type clue struct {
	frame   profile.FrameID
	address uint64
	// name is that of the function, as plainName spells it. If isImplied, it follows from the neighbouring frames.
	name      string
	isImplied bool
	// start is where the function starts, if hasStart.
	start    uint64
	hasStart bool
}

// cluesBySpace returns the clues of each process, by ascending address.
func cluesBySpace(p *profile.Profile, frames []profile.FrameID) map[profile.SpaceID][]clue {
	spaces := map[profile.SpaceID][]clue{}
	for _, id := range frames {
		frame := p.Frames[id]
		c := clue{frame: id, address: stepBack(frame), name: p.Strings[frame.Symbol], isImplied: frame.Symbol != 0}
		c.start, c.hasStart = frame.Address-uint64(frame.GivenOffset)+1, frame.GivenOffset != 0
		for site := range p.Chain(id) {
			if p.Funcs[site.Func].Flags&profile.Unknown == 0 && !c.isImplied {
				c.name = plainName(p.FuncName(site.Func))
			}
		}
		spaces[frame.Space] = append(spaces[frame.Space], c)
	}
	for _, clues := range spaces {
		slices.SortStableFunc(clues, func(a, b clue) int { return cmp.Compare(a.address, b.address) })
	}
	return spaces
}

// plainName returns a function's qualified name without what tools spell differently: its return type, template
// and function arguments, hashes, version, and the suffix of a compiler's clone.
func plainName(name string) string {
	var plain []byte
	depth := 0
	for i := 0; i < len(name); i++ {
		switch c := name[i]; {
		case c == '<' || c == '(' || c == '[' || c == '{':
			depth++
		case c == '>' || c == ')' || c == ']' || c == '}':
			depth = max(0, depth-1)
		case depth > 0:
		case c == '.' || c == '@' || c == ' ' && i > 0 && name[i-1] == ')':
			i = len(name)
		case c == ' ' && i+1 < len(name) && name[i+1] != '[' && name[i+1] != '(':
			plain = plain[:0]
		case c != ' ':
			plain = append(plain, c)
		}
	}
	const rustHash = len("::h0123456789abcdef")
	if at := len(plain) - rustHash; at > 0 && string(plain[at:at+3]) == "::h" {
		plain = plain[:at]
	}
	return string(plain)
}

// A fitter tries load biases on one build.
type fitter struct {
	index *symtab.Index
	// start and end bound the code. isFixed is set for a program that runs where it was linked.
	start, end uint64
	isFixed    bool
	// functions has those with the names of the clues.
	functions map[string][]symtab.Symbol
	trials    uint64
}

func newFitter(table symtab.Table, spaces map[profile.SpaceID][]clue) *fitter {
	// Apple's programs and 64-bit ones for Windows are linked above this, and are moved all the same.
	const highestFixed = 1 << 32
	index, _ := table.Symbols() // Damage is among the table's notes.
	base := table.Layout().Base
	f := &fitter{index: index, isFixed: base != 0 && base < highestFixed, functions: map[string][]symtab.Symbol{}}
	f.start, f.end = codeBounds(table.Layout(), index)
	wanted := map[string]bool{"_start": true}
	for _, clues := range spaces {
		for _, c := range clues {
			wanted[c.name] = c.name != ""
		}
	}
	// Demangling is slow, so only the symbols that hold the last word of a wanted name are demangled.
	var words []string
	for name := range wanted {
		if word := name[strings.LastIndexByte(name, ':')+1:]; word != "" {
			words = append(words, strings.TrimPrefix(word, "~"))
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)
	for symbol := range index.All() {
		if len(words) > mostWords || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(symbol.Name, word) }) {
			if name := plainName(symtab.Demangle(symbol.Name)); wanted[name] && !strings.HasSuffix(symbol.Name, "@plt") {
				f.functions[name] = append(f.functions[name], symbol)
			}
		}
	}
	return f
}

// mostWords is how many words it is quicker to search a symbol for than to demangle it.
const mostWords = 64

// What each sign counts for a bias. The C library calls main, but main may have left the stack by a tail call.
const (
	weightOfName  = 4
	weightOfUsual = 2
	weightOfHint  = 1
)

// usualBiases are where a position-independent program lies with no address randomisation: under Linux on
// x86-64, as gdb runs it, with segments aligned to 4 KiB or to 2 MiB; and under valgrind.
var usualBiases = []uint64{0x5555_5555_4000, 0x5555_5540_0000, 0x10_8000}

func (f *fitter) isUsual(bias uint64) bool {
	if f.isFixed {
		return bias == 0
	}
	return len(f.functions["_start"]) > 0 && slices.Contains(usualBiases, bias)
}

func (f *fitter) agrees(c clue, bias uint64) bool {
	return slices.ContainsFunc(f.functions[c.name], func(s symtab.Symbol) bool {
		// Thumb code sets bit 0 of a function's address.
		return c.address-bias-s.Start < s.Size && (!c.hasStart || c.start-bias-s.Start <= 1)
	})
}

// within returns the clues that a bias puts in the code.
func (f *fitter) within(clues []clue, bias uint64) []clue {
	from := sort.Search(len(clues), func(i int) bool { return clues[i].address >= bias+f.start })
	return clues[from:][:sort.Search(len(clues)-from, func(i int) bool { return clues[from+i].address >= bias+f.end })]
}

// weigh sums the signs for a bias, and returns -1 if the names speak against it. A name that the file lacks
// may be spelled otherwise, so it counts against a bias only if the frames may as well be another module's.
func (f *fitter) weigh(clues []clue, bias uint64, isOwner bool) int {
	f.trials += uint64(len(clues))
	weight, agreeing, differing, starts := 0, 0, 0, 0
	if f.isUsual(bias) {
		weight = weightOfUsual
	}
	for _, c := range clues {
		symbol, inFunction := f.index.At(c.address - bias)
		switch agrees := f.agrees(c, bias); {
		case agrees && c.isImplied && c.name == "main":
			weight += weightOfHint
		case agrees:
			agreeing++
		case c.isImplied && c.name == "main":
		case len(f.functions[c.name]) > 0, !isOwner && (c.name != "" || !inFunction):
			differing++
		case c.name == "" && c.hasStart && inFunction && symbol.Start == c.start-bias:
			weight, starts = weight+weightOfHint, starts+1
		case c.name == "" && c.hasStart:
			starts--
		}
	}
	if differing > 0 && differing >= agreeing || starts < 0 && agreeing == 0 {
		return -1
	}
	return weight + weightOfName*agreeing
}

// bestOf returns the bias with the greatest weight, if that is not negative and no other has it.
func bestOf(biases []uint64, weigh func(bias uint64) int) (best uint64, weight int, ok bool) {
	weight = -1
	for _, bias := range biases {
		if w := weigh(bias); w >= weight {
			best, weight, ok = bias, w, w > weight
		}
	}
	return best, weight, ok
}

// biasesHolding returns every bias that puts the addresses from low to high in the code, or in its pages with slack.
func (f *fitter) biasesHolding(low, high uint64, slack bool) (biases []uint64) {
	start, end := f.start, f.end
	if slack {
		start, end = start&^(smallestPage-1), (end+smallestPage-1)&^(smallestPage-1)
	}
	for offset := (low - start) % smallestPage; high-low < end-start && offset < end-start-(high-low) && f.trials < maxCrashTrials; offset += smallestPage {
		biases, f.trials = append(biases, low-start-offset), f.trials+1
	}
	return biases
}

// maxCrashTrials bounds the addresses tried for one build.
const maxCrashTrials = 1 << 26

// biasOf finds the bias of frames that are known to lie in the build. code is the range of its code in the process, if known.
func (f *fitter) biasOf(clues []clue, code *profile.Mapping) (uint64, bool) {
	biases := f.biasesHolding(clues[0].address, clues[len(clues)-1].address, false)
	if code != nil {
		biases = f.biasesCovering(code)
	}
	if f.isFixed && slices.Contains(biases, 0) {
		return 0, true
	}
	if uint64(len(biases))*uint64(len(clues))+f.trials >= maxCrashTrials {
		return 0, false
	}
	bias, _, ok := bestOf(biases, func(bias uint64) int { return f.weigh(clues, bias, true) })
	return bias, ok
}

// biasesCovering returns the biases with which a range of the process holds the most of the build's functions.
func (f *fitter) biasesCovering(code *profile.Mapping) (best []uint64) {
	biases := f.biasesHolding(code.Start, code.End-1, true)
	if len(biases) < 2 {
		return biases
	}
	fewest := math.MaxInt
	for _, bias := range biases {
		outside := 0
		for symbol := range f.index.All() {
			// The stubs lie before or after .text.
			if symbol.Start+bias-code.Start >= code.End-code.Start && !strings.HasSuffix(symbol.Name, "@plt") {
				outside++
			}
		}
		if f.trials += uint64(f.index.Len()); f.trials >= maxCrashTrials {
			return nil
		}
		if outside < fewest {
			best, fewest = nil, outside
		}
		if outside == fewest {
			best = append(best, bias)
		}
	}
	return best
}

// inferCrashBiases finds a module's bias in each process of a crash text.
func (b *binding) inferCrashBiases(p *profile.Profile, frames []profile.FrameID) {
	frames = slices.DeleteFunc(slices.Clone(frames), func(id profile.FrameID) bool { return p.Frames[id].Kind != profile.ProcessAddress })
	spaces, module := cluesBySpace(p, frames), p.Frames[frames[0]].Module
	f := newFitter(b.table, spaces)
	b.crashBiases = map[profile.SpaceID]inferredSlides{}
	for _, space := range slices.Sorted(maps.Keys(spaces)) {
		for clues := spaces[space]; len(clues) > 0; {
			// Addresses further apart than the code is long are of different runs.
			count := max(1, sort.Search(len(clues), func(i int) bool { return clues[i].address-clues[0].address >= f.end-f.start }))
			low, high := clues[0].address, clues[count-1].address
			var code *profile.Mapping
			for i, m := range p.Spaces[space].Mappings {
				if m.Module == module && m.Kind == profile.ProcessAddress && m.Start <= low && high < m.End {
					code = &p.Spaces[space].Mappings[i]
				}
			}
			bias, ok := f.biasOf(clues[:count], code)
			if clues = clues[count:]; !ok {
				b.notef("%s", noBiasHint)
				continue
			}
			// Thumb's bit and a step back may each move an address by one.
			b.crashBiases[space] = append(b.crashBiases[space], inferredSlide{low: low - min(low, 1), high: high + 1, slide: bias})
			if bias != 0 {
				b.noteBias(bias, len(spaces) == 1, code != nil)
			}
		}
	}
}

func (b *binding) noteBias(bias uint64, isOnly, fromRange bool) {
	why := "the one place that best fits the names and addresses of its frames"
	if fromRange {
		why = "the one place that fits the range given for its code"
	}
	if isOnly {
		b.notef("The text does not give this module's load address. It was inferred to be %#x, %s.", bias+b.base, why)
	} else {
		b.notef("The text does not give this module's load address. In each crash it was inferred, as %s.", why)
	}
}

const (
	howToAddModules = "Add a copy of the process's /proc/PID/maps, or paste the module list with the frames: `info proc mappings` in gdb, " +
		"`image list` in lldb, `eu-stack -l`, `valgrind -v -v`."
	noBiasHint = "The text does not say where this module was loaded, and no one load address fits its frames, so they get no names. " +
		"Either too few have names, or the file is of another build. " + howToAddModules
)
