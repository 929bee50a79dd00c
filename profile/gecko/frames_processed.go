package gecko

import (
	"cmp"
	"math"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/script"
)

// A library is a row of a processed profile's libs.
type library struct {
	module profile.ModuleID
	kind   profile.AddressKind
}

func (im *importer) libraries(libs []lib) []library {
	libraries := make([]library, len(libs))
	for i, l := range libs {
		libraries[i] = library{im.module(l), l.kind}
	}
	return libraries
}

// processedFrames follows a frame to its function, resource and library.
type processedFrames struct {
	im   *importer
	libs []library
	pid  string
	*tables

	addresses, functions, frameLibs, lines, columns, categories, subcategories column
	names, funcResources, resourceLibs                                         column
	// funcOf caches rows of the function table. From version 70 one row may serve several libraries.
	funcOf map[[2]int]profile.FuncID
}

func newProcessedFrames(im *importer, t *tables, libs []library, pid string) *processedFrames {
	frames, funcs := t.frames.columns, t.funcs.columns
	return &processedFrames{
		im: im, libs: libs, pid: pid, tables: t, funcOf: map[[2]int]profile.FuncID{},
		addresses: frames["address"], functions: frames["func"], frameLibs: frames["lib"],
		lines: frames["line"], columns: frames["column"], categories: frames["category"], subcategories: frames["subcategory"],
		names: funcs["name"], funcResources: funcs["resource"], resourceLibs: t.resources.columns["lib"],
	}
}

func (p *processedFrames) frame(row int) (frame profile.Frame, ok bool) {
	function := p.functions.index(row)
	lib := p.library(row, function)
	printed, unnamed := parseAddress(p.strings.at(p.names.index(function)))
	switch address := p.addresses.number(row); {
	case lib.module != 0 && address >= 0 && address < math.MaxUint64:
		frame = profile.Frame{Kind: lib.kind, Address: uint64(address), Module: lib.module}
	case unnamed && lib.module == 0:
		frame = profile.Frame{Kind: profile.ProcessAddress, Address: printed, Space: p.space()}
	default:
		unnamed = false
	}
	if !unnamed && p.strings.has(p.names.index(function)) {
		id := p.function(function, lib.module)
		frame.Site = p.im.Site(profile.Site{Func: id, File: p.im.P.Funcs[id].File, Line: p.lines.count(row), Column: p.columns.count(row)})
	}
	frame.Category = p.im.category(p.categories, p.subcategories, row)
	return frame, frame.Site != 0 || frame.Kind != profile.NoAddress
}

func (p *processedFrames) library(row, function int) library {
	lib := p.frameLibs.index(row)
	if p.frameLibs == nil {
		lib = p.resourceLibs.index(p.funcResources.index(function))
	}
	if uint(lib) < uint(len(p.libs)) {
		return p.libs[lib]
	}
	return library{}
}

func (p *processedFrames) space() profile.SpaceID {
	id, ok := p.im.pidSpaces[p.pid]
	if !ok {
		id = p.im.Space(profile.Space{PID: int(leadingNumber(p.pid))})
		p.im.pidSpaces[p.pid] = id
	}
	return id
}

func (p *processedFrames) function(row int, module profile.ModuleID) profile.FuncID {
	key := [2]int{row, int(module)}
	id, ok := p.funcOf[key]
	if ok {
		return id
	}
	funcs := p.funcs.columns
	name := cmp.Or(string(p.strings.at(p.names.index(row))), unnamed)
	file := p.strings.at(funcs["fileName"].index(row))
	if sources := funcs["source"]; sources != nil {
		file = p.strings.at(p.sources.columns["filename"].index(sources.index(row)))
	}
	f := profile.Func{Module: module, Name: p.im.String(name), File: p.im.Bytes(file)}
	isScript := funcs["isJS"].index(row) == 1 || funcs["flags"].count(row)&funcIsJS != 0
	switch {
	case isScript && len(file) > 0:
		id = script.Function{Name: name, URL: string(file), Line: funcs["lineNumber"].count(row), Column: funcs["columnNumber"].count(row)}.Intern(p.im.Builder)
	case isScript:
		f.Flags = profile.Script
	case module == 0 && len(file) == 0:
		f.Flags = profile.Pseudo
	}
	if id == 0 {
		id = p.im.Func(f)
	}
	p.funcOf[key] = id
	return id
}
