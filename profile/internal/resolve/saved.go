package resolve

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// A module of a saved report may already have names from files that are no longer at hand. The functions
// here weigh those names against the files given now, much as matching would weigh the two sets of files.

// reportOn describes a match. The module of a saved report or an export keeps its own account until a file is used for it.
func reportOn(module profile.Module, match locate.Match) profile.Report {
	kept, fresh := module.Report, match.Report(module)
	switch {
	case kept.Status == "" || len(match.Used) > 0:
		return fresh
	case len(fresh.Rejected) > 0 && (kept.Status == profile.Matched || kept.Status == profile.Guessed):
		kept.Notes = lists.AppendNotes(slices.Clone(kept.Notes), fresh.Hint)
	case len(fresh.Rejected) > 0:
		return fresh
	case kept.Hint == "" && (kept.Status != profile.Matched || kept.NeedsDebugFile):
		kept.Hint, kept.Fetch = fresh.Hint, fresh.Fetch // An export holds no hints.
	}
	return kept
}

// savedNamesWin reports whether a module was saved with better names than match can give.
func (r *resolver) savedNamesWin(saved profile.Report, frames []profile.FrameID, match locate.Match) bool {
	if len(saved.Files) == 0 || len(match.Used) == 0 {
		return false
	}
	guessed := match.Status == profile.Guessed
	if guessed && r.locator.Files.Borrowed {
		return true
	}
	had := r.savedDetail(frames)
	// With functions unnamed, the saved file may have been a stripped one, on which even a guess improves.
	complete := had == symtab.Lines || !slices.ContainsFunc(frames, r.isUnknown)
	return match.Detail() < had || match.Detail() == had && complete && guessed && saved.Status == profile.Matched
}

// savedDetail tells from a module's frames how rich the files were that named them.
func (r *resolver) savedDetail(frames []profile.FrameID) symtab.Detail {
	for _, id := range frames {
		// The index of a WebAssembly function gets a source file from debug information, but no line.
		frame := &r.P.Frames[id]
		if site := r.P.Sites[frame.Site]; site.Line != 0 || frame.Kind == profile.WasmFunction && site.File != 0 {
			return symtab.Lines
		}
	}
	return symtab.Functions
}

func (r *resolver) isUnknown(id profile.FrameID) bool {
	return r.P.Funcs[r.P.Sites[r.P.Frames[id].Site].Func].Flags&profile.Unknown != 0
}

// fillIn limits an outcome to the frames that were saved without a name, and keeps the saved account.
// A file that is only a guess adds nothing to names that are certain, or to a baseline.
func (r *resolver) fillIn(saved profile.Report, done outcome) outcome {
	useless := done.report.Status == profile.Guessed && (saved.Status != profile.Guessed || r.locator.Files.Borrowed)
	done.answers = lists.Keep(done.answers, func(a answer) bool {
		return !useless && r.isUnknown(a.frame) && locate.OuterName(*a.Location) != ""
	})
	if len(done.answers) > 0 {
		saved.Files = slices.Clone(saved.Files)
		for _, name := range done.report.Files {
			saved.Files = lists.AppendNew(saved.Files, name)
		}
	}
	done.report = saved
	return done
}

// forgetGuesses drops the names that a guessed file gave, when other files take its place. If it was of
// another build, its names would otherwise stay wherever the right file has none.
func (r *resolver) forgetGuesses(saved profile.Report, frames []profile.FrameID, match locate.Match) {
	if saved.Status != profile.Guessed || len(match.Used) == 0 {
		return
	}
	for _, id := range frames {
		// A function's bounds come from a file, while the input's own names have none.
		if frame := &r.P.Frames[id]; frame.Resolved.FuncSize > 0 {
			frame.Site, frame.Resolved = 0, profile.Resolved{}
			frame.Resolved = asRecorded(*frame)
		}
	}
}
