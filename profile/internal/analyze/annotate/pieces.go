package annotate

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

type pieceKey struct {
	module profile.ModuleID
	// start counts from the module's base, as resolved addresses do.
	start uint64
	// unbounded is the function of frames for which no file tells where it starts and ends.
	unbounded profile.FuncID
}

// A piece is one range of code, and the Function that is being filled in for it.
type piece struct {
	Function
	pieceKey
	size, base uint64
	// frames is empty for a piece that has no samples.
	frames   []profile.FrameID
	isPicked bool
	firstRow int
}

func (a *annotator) piece(key pieceKey, size uint64) *piece {
	found := a.pieces[key]
	if found == nil {
		module := a.p.Modules[key.module]
		found = &piece{pieceKey: key, size: size, Function: Function{Module: module.Name, Guessed: module.Report.Status == profile.Guessed}}
		a.pieces[key] = found
	}
	return found
}

func (a *annotator) pick(piece *piece) {
	if !piece.isPicked {
		piece.isPicked, a.picked = true, append(a.picked, piece)
	}
}

// gather sorts the frames into pieces.
func (a *annotator) gather() {
	a.ofFrame = make([]*piece, len(a.p.Frames))
	// Narrowing leaves frames that no sample has.
	onPath, sampled := make([]bool, len(a.p.Stacks)), make([]bool, len(a.p.Frames))
	for _, stack := range a.p.Samples.Stack {
		for ; stack != 0 && !onPath[stack]; stack = a.p.Stacks[stack].Parent {
			onPath[stack], sampled[a.p.Stacks[stack].Frame] = true, true
		}
	}
	for id := profile.FrameID(1); int(id) < len(a.p.Frames); id++ {
		if !sampled[id] {
			continue
		}
		frame, outer := &a.p.Frames[id], profile.FuncID(0)
		for site := range a.p.Chain(id) {
			outer = site.Func
		}
		function := a.p.Funcs[outer]
		key := pieceKey{module: frame.Module, start: frame.Resolved.FuncStart}
		if frame.Resolved.FuncSize == 0 {
			key = pieceKey{module: function.Module, unbounded: outer}
		}
		piece := a.piece(key, 0)
		piece.Function.Function, piece.Also = a.p.Strings[function.Name], analyze.Names(a.p.Strings[function.Also])
		piece.Guessed = piece.Guessed || function.Flags&profile.GuessedName != 0
		piece.size, piece.frames, a.ofFrame[id] = max(piece.size, frame.Resolved.FuncSize), append(piece.frames, id), piece
	}
}

// pickSampled picks the pieces in which a function that matches has frames.
func (a *annotator) pickSampled() {
	matches := make([]bool, len(a.p.Funcs))
	for id := 1; id < len(matches); id++ {
		matches[id] = a.Match(a.p.FuncName(profile.FuncID(id)))
	}
	for id, piece := range a.ofFrame {
		if piece == nil || piece.frames[0] != profile.FrameID(id) {
			continue
		}
		// A bare address is in no function.
		if a.p.Funcs[piece.unbounded].Flags&(profile.Unknown|profile.Pseudo) != 0 {
			continue
		}
		own := slices.ContainsFunc(piece.Also.List(), a.Match)
		if files := a.filesOf(piece.module); piece.unbounded == 0 && files != nil {
			own = a.matchesSymbol(files.SymbolAt(piece.start+files.Layout().Base)) || own
		}
		var inlined []string
		for _, frame := range piece.frames {
			for site := range a.p.Chain(frame) {
				if matches[site.Func] && site.Outer != 0 {
					inlined = lists.AppendNew(inlined, a.p.FuncName(site.Func))
				}
				own = own || matches[site.Func] && site.Outer == 0
			}
		}
		if !own {
			piece.Inlined = inlined
		}
		if own || len(inlined) > 0 {
			a.pick(piece)
		}
	}
}

// matchesSymbol does not offer the mangled name, in which a pattern could match by accident.
func (a *annotator) matchesSymbol(symbol symtab.Symbol) bool {
	return symbol.Name != "" && a.Match(symtab.Demangle(symbol.Name))
}

// pickSymbols picks the functions of the modules' symbol tables that match, by any of their aliases.
func (a *annotator) pickSymbols() {
	for id := profile.ModuleID(1); int(id) < len(a.p.Modules); id++ {
		if len(a.p.Modules[id].Report.Files) == 0 {
			continue
		}
		files := a.filesOf(id)
		if files == nil {
			continue
		}
		index, _ := files.Symbols() // Damage is among the table's notes.
		for symbol := range index.All() {
			if symbol.Kind != symtab.Label && symbol.Size > 0 && a.matchesSymbol(symbol) {
				piece := a.piece(pieceKey{module: id, start: symbol.Start - files.Layout().Base}, symbol.Size)
				piece.Inlined = nil
				a.pick(piece)
			}
		}
	}
}
