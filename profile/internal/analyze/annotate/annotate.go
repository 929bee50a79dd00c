// Package annotate lists the instructions of functions with their samples and source lines. The caller brings the
// decoder, so that a program which shows no instructions links none.
package annotate

import (
	"cmp"
	"sort"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/resolve"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Options choose the functions to list.
type Options struct {
	// Decoder is disasm.For. It returns nil for an architecture that it does not know.
	Decoder func(arch string) func(code []byte, address uint64) machine.Instruction
	// Match picks functions by their names, their symbols' names, or those of the functions inlined into them
	// where samples fell. If it is nil, the function that holds Frame is listed.
	Match func(name string) bool
	Frame profile.FrameID
	// Unsampled also offers Match every name in the modules' symbol tables.
	Unsampled bool
}

// A Function is one range of machine code. The parts and copies that a compiler makes of a function, such as
// main.cold or parse.constprop.0, are Functions of their own.
type Function struct {
	// Function is as in a ranking, except that a cold part is named by its symbol.
	Function string `json:"function"`
	Module   string `json:"module"`
	// Symbol is the linkage name, where the symbol table has one.
	Symbol string `json:"symbol,omitempty"`
	// Inlined has the inlined functions that matched, if they are why the function is listed.
	Inlined []string `json:"inlined,omitempty"`
	// Guessed, Also, Self and Total are as in a ranking that gives inlined code to the function that holds it.
	Guessed bool          `json:"guessed,omitzero"`
	Also    analyze.Names `json:"also,omitzero"`
	Self    int64         `json:"self"`
	Total   int64         `json:"total"`
	// Problem says why instructions are lacking, and what to do.
	Problem      string        `json:"problem,omitempty"`
	Instructions []Instruction `json:"instructions"`
}

// An Instruction is one machine instruction, at its link-time address.
type Instruction struct {
	Address analyze.Address `json:"address"`
	Size    int             `json:"size"`
	// Text ends in the name of the function or variable that the instruction refers to, if that is known.
	Text string `json:"text"`
	// File and Line are those of the innermost inline frame.
	File string `json:"file"`
	Line uint32 `json:"line"`
	// Self is the weight of the samples that ended here. Total adds those in the functions that it called.
	Self  int64 `json:"self"`
	Total int64 `json:"total,omitzero"`
	// Frames is the inline chain, innermost first. It is empty for the function's own code.
	Frames []analyze.Frame `json:"frames,omitempty"`
	// Target is where a direct jump or call leads.
	Target analyze.Address `json:"target,omitzero"`
	// Loop counts the loops that the instruction is in. LoopHead is set where each turn of one begins.
	Loop     int  `json:"loop,omitzero"`
	LoopHead bool `json:"loopHead,omitzero"`
}

type annotator struct {
	Options
	p          *profile.Profile
	locator    *locate.Locator
	resolution *resolve.Resolution
	files      map[profile.ModuleID]*locate.Table
	// pieces has every range of code that has frames, and any other range that was picked.
	pieces  map[pieceKey]*piece
	picked  []*piece
	ofFrame []*piece
}

// filesOf returns nil for a module whose code is in no file.
func (a *annotator) filesOf(module profile.ModuleID) *locate.Table {
	if _, known := a.files[module]; !known && module != 0 {
		a.files[module] = a.resolution.Files(module)
	}
	return a.files[module]
}

// Functions lists the chosen functions, heaviest first, and else by module and address. p is the resolution's
// profile, or a part of its samples. A binary that is lacking becomes a need of the locator.
func Functions(p *profile.Profile, resolution *resolve.Resolution, locator *locate.Locator, options Options) []Function {
	a := annotator{Options: options, p: p, resolution: resolution, locator: locator,
		files: map[profile.ModuleID]*locate.Table{}, pieces: map[pieceKey]*piece{}}
	a.gather()
	if a.Match != nil {
		a.pickSampled()
	} else if uint(a.Frame) < uint(len(a.ofFrame)) && a.ofFrame[a.Frame] != nil {
		a.pick(a.ofFrame[a.Frame])
	}
	if a.Match != nil && a.Unsampled {
		a.pickSymbols()
	}
	// Listing a function can pick its cold parts.
	for i := 0; i < len(a.picked); i++ {
		a.list(a.picked[i])
	}
	a.weigh()
	sort.Slice(a.picked, func(i, j int) bool {
		x, y := a.picked[i], a.picked[j]
		return cmp.Or(cmp.Compare(y.Self, x.Self), cmp.Compare(y.Total, x.Total), cmp.Compare(x.module, y.module),
			cmp.Compare(x.start, y.start), cmp.Compare(x.unbounded, y.unbounded)) < 0
	})
	functions := make([]Function, len(a.picked))
	for i, piece := range a.picked {
		functions[i] = piece.Function
	}
	return functions
}

// weigh gives each frame's samples to the instruction that holds its address. A return address has been stepped
// back into its call. Each piece has a row for each instruction, one for samples on none, and one for itself.
func (a *annotator) weigh() {
	count := 0
	for _, piece := range a.picked {
		piece.firstRow, count = count, count+len(piece.Instructions)+2
	}
	self, total := analyze.WeighFrames(a.p, func(rows []int32, frame profile.FrameID) []int32 {
		piece := a.ofFrame[frame]
		if piece == nil || !piece.isPicked {
			return rows
		}
		list, address := piece.Instructions, a.p.Frames[frame].Resolved.Address+piece.base
		at := sort.Search(len(list), func(i int) bool { return uint64(list[i].Address)+uint64(list[i].Size) > address })
		return append(rows, int32(piece.firstRow+at), int32(piece.firstRow+len(list)+1))
	})
	self, total = append(self, make([]int64, count-len(self))...), append(total, make([]int64, count-len(total))...)
	for _, piece := range a.picked {
		row := piece.firstRow
		for i := range piece.Instructions {
			piece.Instructions[i].Self, piece.Instructions[i].Total = self[row], total[row]
			piece.Self, row = piece.Self+self[row], row+1
		}
		piece.Self, piece.Total = piece.Self+self[row], total[row+1]
	}
}
