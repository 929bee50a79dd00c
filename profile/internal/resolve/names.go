package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// nameFrames gives every frame a site: from its table's answer, from the input, or an unknown one.
func (r *resolver) nameFrames() {
	r.names.Learn(r.locations)
	for id := 1; id < len(r.P.Frames); id++ {
		frame, found := &r.P.Frames[id], r.locations[id]
		given := r.P.Sites[frame.Site]
		named := given.Func != 0 && r.P.Funcs[given.Func].Flags&profile.Unknown == 0
		switch {
		case named && given.Line == 0 && len(found.Frames) == 1 && locate.OuterName(found) == "":
			// The input has the name, and the file only the line.
			given.File, given.Line = r.String(found.Frames[0].File), found.Frames[0].Line
			frame.Site = r.Site(given)
		case named && (locate.OuterName(found) == "" || given.Line != 0 && !r.hasLines[frame.Module]):
		case len(found.Frames) > 0 && frame.Kind != profile.Key:
			frame.Site = r.siteOf(*frame, found.Frames)
			r.noteFolded(frame.Site, found.Also)
		case given.Func == 0 || frame.Kind == profile.Key || found.Size > 0:
			// The input may know the line of a frame that it cannot name.
			known := symtab.Frame{File: cmp.Or(r.fileFrom(*frame), r.P.Strings[given.File]), Line: given.Line}
			if len(found.Frames) > 0 {
				known.Name, known.Display, known.Runtime = found.Frames[0].Name, found.Frames[0].Display, found.Frames[0].Runtime
			}
			frame.Site = r.siteOf(*frame, []symtab.Frame{known})
		}
	}
}

// noteFolded gives the real function at a site the names of the functions that were folded into it.
func (r *resolver) noteFolded(site profile.SiteID, others []string) {
	if len(others) == 0 {
		return
	}
	for r.P.Sites[site].Outer != 0 {
		site = r.P.Sites[site].Outer
	}
	if f := &r.P.Funcs[r.P.Sites[site].Func]; f.Also == 0 {
		f.Also = r.String(strings.Join(AlsoNames(r.P.Strings[f.Name], others), "\n"))
	}
}

// AlsoNames demangles the names of folded functions, and sorts them. It drops those that read like own,
// as the instances of a generic Rust function do.
func AlsoNames(own string, linkageNames []string) []string {
	var names []string
	for _, linkage := range linkageNames {
		if name := symtab.Demangle(linkage); name != own {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *resolver) fileFrom(frame profile.Frame) string {
	if frames := r.locations[frame.FileFrom].Frames; len(frames) > 0 {
		return cmp.Or(frames[0].Display, frames[0].Name)
	}
	return ""
}

// siteOf interns an inline chain, which is innermost first.
func (r *resolver) siteOf(frame profile.Frame, chain []symtab.Frame) profile.SiteID {
	var site profile.SiteID
	for _, link := range slices.Backward(chain) {
		file := r.String(link.File)
		function := profile.Func{Module: frame.Module, File: file}
		if link.Name == "" && link.Display == "" {
			function.Name, function.Flags = r.String(r.unknownName(frame)), profile.Unknown
			function.Linkage = function.Name
		} else {
			function.Linkage = r.String(cmp.Or(link.Name, link.Display))
			function.Name = r.displayName(link, function.Linkage)
		}
		if link.Runtime {
			function.Flags |= profile.Pseudo
		}
		id := r.Func(function)
		known := &r.P.Funcs[id]
		known.File = cmp.Or(known.File, file)
		if function.Flags&profile.Unknown == 0 && (frame.Guessed || r.P.Modules[frame.Module].Report.Status == profile.Guessed) {
			known.Flags, r.guessed[id] = known.Flags|profile.GuessedName, true
		} else if !r.guessed[id] {
			known.Flags &^= profile.GuessedName // A saved report's guess is now confirmed.
		}
		// An inlined copy may have only a bare name, where the function itself has a qualified one.
		if link.Display == "" {
			known.Name = function.Name
		}
		site = r.Site(profile.Site{Func: id, File: file, Line: link.Line, Outer: site})
	}
	return site
}

// displayName interns the name to show for a frame. A C++ name runs to kilobytes, so it is hashed only once.
func (r *resolver) displayName(link symtab.Frame, linkage profile.StringID) profile.StringID {
	if link.Display != "" {
		return r.String(link.Display)
	}
	name, known := r.displayed[linkage]
	if !known {
		name = r.String(r.names.Display(link))
		r.displayed[linkage] = name
	}
	return name
}

// unknownName keeps unknown frames apart by module and address, or by function where its bounds are known.
func (r *resolver) unknownName(frame profile.Frame) string {
	module := r.P.Modules[frame.Module]
	switch {
	case frame.Kind == profile.NoAddress:
		return "(unknown)"
	case frame.Kind == profile.WasmFunction:
		return fmt.Sprintf("wasm-function[%d]", frame.Address)
	case frame.Kind == profile.SymbolOffset && !frame.Resolved.HasAddress:
		return fmt.Sprintf("%s+%#x", symtab.Demangle(r.P.Strings[frame.Symbol]), frame.Address)
	}
	addr := frame.Address
	if frame.Resolved.FuncSize > 0 {
		addr = frame.Resolved.FuncStart
	} else if frame.Kind == profile.SymbolOffset {
		addr = frame.Resolved.Address
	}
	if frame.Kind == profile.ProcessAddress || frame.Kind == profile.Key || module.Unnamed || frame.Module == 0 {
		return fmt.Sprintf("%#x", addr)
	}
	return fmt.Sprintf("%s+%#x", module.Name, addr)
}
