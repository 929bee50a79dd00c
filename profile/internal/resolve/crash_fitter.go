package resolve

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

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
