package resolve

import (
	"maps"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/profile"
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
		sort.SliceStable(clues, func(a, b int) bool { return clues[a].address < clues[b].address })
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
