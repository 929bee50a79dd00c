package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/script"
	"github.com/symdrop/symdrop/symtab"
)

// ignoreList is the module of the functions whose files a source map marks as not the program's own.
// As a module they can be hidden, or summed, in one step.
var ignoreList = profile.Module{
	Name: "(ignore list)", Group: "ignore list", Report: profile.Report{Status: profile.Matched},
	NoFile: "Source maps mark this code as that of libraries and bundlers.",
}

// A heldSource is a source file that a table may hold, under the name that the table has for it.
type heldSource struct {
	table *locate.Table
	name  string
}

// resolveScript is resolveModule for a script. The recording already names each frame, and a map only improves on that.
func (r *resolver) resolveScript(id profile.ModuleID, frames []profile.FrameID) {
	module := r.P.Modules[id]
	match, unreadable := r.locator.WithoutUnreadable(r.locator.MatchGiven(module))
	if len(unreadable) > 0 {
		match = locate.Match{Status: profile.Missing}
	}
	// A saved report keeps its names unless the map at hand is certain. A baseline may be of another build.
	if len(module.Report.Files) > 0 && (match.Status != profile.Matched || r.locator.Files.Borrowed) {
		return
	}
	report := match.Report(module)
	report.Notes = unreadable
	switch {
	case len(match.Used) > 0:
		r.mapScript(id, frames, match, &report)
	case report.Status != profile.Missing:
	case len(unreadable) > 0:
		r.Warnf("%s", unreadable[0])
	case r.looksMinified(module, frames):
		r.Warnf("%s looks minified. %s", module.Name, report.Hint)
	default:
		report.Status, report.Hint = profile.Matched, ""
	}
	r.P.Modules[id].Report = report
}

func (r *resolver) looksMinified(module profile.Module, frames []profile.FrameID) bool {
	const widestWritten = 250
	return strings.Contains(module.Name, ".min.") || slices.ContainsFunc(frames, func(id profile.FrameID) bool {
		return script.PlaceOf(r.P, r.P.Frames[id]).Column > widestWritten
	})
}

// mapScript gives each frame its original place, unless the map turns out to be of another build.
func (r *resolver) mapScript(id profile.ModuleID, frames []profile.FrameID, match locate.Match, report *profile.Report) {
	table, origins := r.locator.Table(match.Used...), map[profile.FrameID]symtab.Origin{}
	// misfits has each distinct place that the map covers, and tells whether it leads astray.
	misfits := map[[2]uint32]bool{}
	var places []symtab.ScriptPlace
	isListed := map[[2]uint32]bool{}
	for _, frame := range frames {
		place := script.PlaceOf(r.P, r.P.Frames[frame])
		if at := [2]uint32{place.Line, place.Column}; !isListed[at] && place.Line > 0 && place.Column > 0 {
			isListed[at], places = true, append(places, place)
		}
		if origin, ok := table.Origin(place); ok {
			// The functions that a compiler adds when it rewrites async code for older engines have no names.
			origins[frame], misfits[[2]uint32{place.Line, place.Column}] = origin, origin.Misfit && place.Name != ""
		}
	}
	report.Notes = lists.AppendNotes(report.Notes, table.Notes()...)
	doubt, isSure := doubtAbout(match.Used[0].In.Name, misfits)
	if sign, isProof := table.Contradiction(places); sign != "" {
		// Only its name ties a script to the recording, so even a map that the script names is now a guess.
		isSure = isProof || isSure && match.Status == profile.Guessed
		doubt = fmt.Sprintf("%s seems to be of another build: %s.", match.Used[0].In.Name, sign)
		match.Status, report.Status = profile.Guessed, profile.Guessed
	}
	if doubt != "" {
		if isSure && match.Status == profile.Guessed && len(r.locator.Files.AssignedTo(r.P.Modules[id])) == 0 {
			*report = profile.Report{Status: profile.Mismatch, Rejected: []profile.Rejected{{File: match.Used[0].In.Name}},
				Hint: doubt + " It is not used: add the map of the build that was recorded, or assign this one to use it anyway."}
			return
		}
		report.Notes = append(report.Notes, doubt)
	}
	for _, frame := range frames {
		if origin, ok := origins[frame]; ok {
			file := script.Join(r.P.Modules[id].Path, origin.File)
			r.held[file] = heldSource{table, origin.File}
			r.P.Frames[frame].Site = r.originalSite(r.P.Frames[frame], origin, file, match.Status)
		}
	}
}

// doubtAbout says why a map seems to be of another build, if it does. Even the right map has a few misfits,
// such as a bundler's helper functions.
func doubtAbout(file string, misfits map[[2]uint32]bool) (doubt string, isSure bool) {
	count := 0
	for _, isMisfit := range misfits {
		if isMisfit {
			count++
		}
	}
	switch {
	case len(misfits) == 0:
		return file + " covers none of the recorded places, so it seems to be of another build.", true
	case 2*count > len(misfits):
		return fmt.Sprintf("%s has no function where %d of %d recorded ones start, so it seems to be of another build.", file, count, len(misfits)), count >= 3
	}
	return "", false
}

func (r *resolver) originalSite(frame profile.Frame, origin symtab.Origin, file string, status profile.Status) profile.SiteID {
	// Where the map cannot tell the function, it keeps its recorded name and identity.
	function := r.P.Funcs[r.P.Sites[frame.Site].Func]
	function.Flags &^= profile.GuessedName
	if origin.HasFunction {
		original := script.Function{Name: origin.Function, URL: file, Line: max(origin.StartLine, 1), Column: max(origin.StartColumn, 1)}
		// V8 puts the class before a method's name in a stack trace, but not in a profile, nor before "get name".
		if origin.Class != "" && !strings.Contains(origin.Function, " ") && !script.PlaceOf(r.P, frame).IsStart {
			original.Name = origin.Class + "." + origin.Function
		}
		function = original.Func(r.Builder)
	}
	if function.Module, function.File = frame.Module, r.String(file); origin.Ignored {
		function.Module = r.ignoreListModule()
	}
	id := r.Func(function)
	if r.P.Funcs[id].Flags &^= profile.GuessedName; status == profile.Guessed {
		r.P.Funcs[id].Flags |= profile.GuessedName
	}
	return r.Site(profile.Site{Func: id, File: function.File, Line: origin.Line, Column: origin.Column})
}

func (r *resolver) ignoreListModule() profile.ModuleID {
	if r.ignored == 0 {
		// A saved report may have it already.
		at := slices.IndexFunc(r.P.Modules, func(m profile.Module) bool { return m.Name == ignoreList.Name })
		if r.ignored = profile.ModuleID(at); at < 0 {
			r.ignored = r.Module(ignoreList)
		}
	}
	return r.ignored
}

// Sources returns the text of the source files that frames lie in, as far as symbol files hold it.
func (r *Resolution) Sources() map[string]string {
	texts := map[string]string{}
	for file, source := range r.held {
		if text := source.table.SourceText(source.name); text != "" {
			texts[file] = text
		}
	}
	return texts
}
