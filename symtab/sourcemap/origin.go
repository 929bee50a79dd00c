package sourcemap

import (
	"path"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/jsscan"
)

// A map gives places, and names for identifiers. It does not say which function a place lies in: at the call
// "n()" inside "function t()", it has the original name of n. So the function is found, best first:
//
//  1. in the original source, where the map holds it. This is right even for code that the minifier inlined;
//  2. in the script itself, where that is at hand. The map then translates the function's name;
//  3. for the start of a function, from the identifier that ends just there.
//
// Where none of these is sure, no function is given.

// A scriptTable has no addresses, so as a symtab.Table it is empty.
type scriptTable struct {
	symtab.Index
	*sourceMap
	companions symtab.Companions
	// generated and grid describe the script. They are nil if it is not at hand.
	generated func() *jsscan.Outline
	grid      func() grid
}

func openScript(load func() (*sourceMap, error), companions symtab.Companions, code func() string) (symtab.Table, error) {
	m, err := load()
	if err != nil {
		return nil, err
	}
	code = sync.OnceValue(code)
	return &scriptTable{sourceMap: m, companions: companions, generated: sync.OnceValue(func() *jsscan.Outline {
		if text := code(); text != "" {
			return jsscan.Scan(text, false)
		}
		return nil
	}), grid: sync.OnceValue(func() grid {
		if text := code(); text != "" {
			return gridOf(text)
		}
		return nil
	})}, nil
}

// scanned returns the outline of a source, or nil if its text is absent or in another language.
func (s *source) scanned() *jsscan.Outline {
	if !s.isScanned && s.text() != "" {
		name, _, _ := strings.Cut(s.path, "?")
		switch strings.ToLower(path.Ext(name)) {
		case ".ts", ".mts", ".cts":
			s.outline = jsscan.Scan(s.text(), false)
		case ".js", ".mjs", ".cjs", ".jsx", ".tsx":
			s.outline = jsscan.Scan(s.text(), true)
		}
	}
	s.isScanned = true
	return s.outline
}

// Origin implements symtab.ScriptTable.
func (t *scriptTable) Origin(place symtab.ScriptPlace) (symtab.Origin, bool) {
	at := jsscan.At(place.Line-1, place.Column-1)
	i, ok := t.find(at)
	if !ok {
		return symtab.Origin{}, false
	}
	s := t.segments[i]
	from := t.sources[s.source]
	origin := symtab.Origin{File: from.path, Line: s.original.Line() + 1, Column: s.original.Column() + 1, Ignored: from.ignored}
	if place.IsStart {
		t.nameStart(&origin, i, at, place.Name)
		t.placeSamples(&origin, s.source, place)
	} else if !t.nameInSource(&origin, i, at) {
		t.nameInScript(&origin, s.source, at)
	}
	if !origin.HasFunction && from.text() == "" && t.generated() == nil {
		t.companions.Note("The source map lacks sourcesContent, so some functions keep their minified names. " +
			"Add the script itself, or build the map with its sources.")
	}
	return origin, from.path != ""
}

func setFunction(origin *symtab.Origin, f *jsscan.Function) {
	if origin.HasFunction = f == nil || !f.Unsure; f != nil && !f.Unsure {
		origin.Function, origin.Class = f.Name, f.Class
		origin.StartLine, origin.StartColumn = f.Start.Line()+1, f.Start.Column()+1
	}
}

// nameInSource names the function that holds a position, which segment i covers.
func (t *scriptTable) nameInSource(origin *symtab.Origin, i int, at jsscan.Position) bool {
	s := t.segments[i]
	outline := t.sources[s.source].scanned()
	if outline == nil {
		return false
	}
	f := outline.Enclosing(s.original)
	// A call such as "function(){…}()" may have no segment, and is then covered by the last one of the callee.
	if f != nil && s.generated != at {
		if i+1 == len(t.segments) || t.segments[i+1].source != s.source || !f.Holds(t.segments[i+1].original) {
			return false
		}
	}
	setFunction(origin, f)
	return origin.HasFunction
}

// nameInScript names the function of the generated script that holds a position in this source.
func (t *scriptTable) nameInScript(origin *symtab.Origin, source int32, at jsscan.Position) {
	if t.generated() == nil {
		return
	}
	f := t.generated().Enclosing(at)
	if f == nil {
		return
	}
	// A function of another file had this code inlined into it, and its name would not go with the file and line.
	if i, ok := t.find(f.Start); ok && t.segments[i].source == source {
		named := *origin
		if t.nameStart(&named, i, f.Start, f.Name); named.HasFunction {
			*origin = named
		}
	}
}

// nameStart names the function that starts at a position, which segment i covers.
func (t *scriptTable) nameStart(origin *symtab.Origin, i int, at jsscan.Position, minified string) {
	if strings.HasPrefix(minified, "<") {
		return // A class's initializer starts where its first member does.
	}
	s := t.segments[i]
	if outline := t.sources[s.source].scanned(); outline != nil {
		f := outline.Introduced(s.original)
		if origin.Misfit = f == nil; f != nil {
			setFunction(origin, f)
		}
		return
	}
	if minified == "" {
		return
	}
	name, ok := t.nameBefore(i, at, minified)
	if !ok && t.generated() != nil {
		f := t.generated().Introduced(at)
		if origin.Misfit = f == nil; f != nil && f.Name == minified && !strings.ContainsAny(minified, ". ") {
			name, ok = t.nameAt(f.NameAt)
		}
	}
	if ok {
		origin.HasFunction, origin.Function = true, name
		origin.StartLine, origin.StartColumn = s.original.Line()+1, s.original.Column()+1
	}
}

// nameAt returns the original name of the identifier at a generated position.
func (t *scriptTable) nameAt(at jsscan.Position) (string, bool) {
	i, ok := t.find(at)
	if !ok || t.segments[i].generated != at || t.segments[i].name == none {
		return "", false
	}
	name := t.names[t.segments[i].name]
	return name, name != "" && name != "constructor"
}

// nameBefore returns the original name of "function name(" or "name(", whose parenthesis is at a position.
func (t *scriptTable) nameBefore(i int, at jsscan.Position, minified string) (string, bool) {
	if int(at.Column()) < len(minified) {
		return "", false
	}
	start := at - jsscan.Position(len(minified))
	name, ok := t.nameAt(start)
	if !ok || t.segments[i].generated == start {
		return name, ok
	}
	// The parenthesis has a segment too. Unless that follows the name in the source, the name is something else's.
	identifier := t.segments[t.after(start)-1]
	return name, t.segments[i].source == identifier.source && t.segments[i].original == identifier.original+jsscan.Position(len(name))
}

// placeSamples moves an origin from the start of its function to the line that was sampled. Where the profiler
// gives no column, that takes a generated line which holds code of one original line only.
func (t *scriptTable) placeSamples(origin *symtab.Origin, source int32, place symtab.ScriptPlace) {
	if origin.Column = 0; origin.StartLine != 0 {
		origin.Line = origin.StartLine
	}
	sampled := place.SampledLine
	if place.SampledColumn != 0 {
		if i, ok := t.find(jsscan.At(sampled-1, place.SampledColumn-1)); ok && t.segments[i].source == source {
			origin.Line = t.segments[i].original.Line() + 1
		}
	}
	if sampled <= place.Line {
		return
	}
	var line uint32
	for i := t.after(jsscan.At(sampled-1, 0) - 1); i < len(t.segments) && t.segments[i].generated.Line() == sampled-1; i++ {
		s := t.segments[i]
		// esbuild starts each line with a repeat of the last segment of the line before.
		if s.source == none || s.generated.Column() == 0 && i > 0 && s.original == t.segments[i-1].original {
			continue
		}
		if s.source != source || line != 0 && line != s.original.Line()+1 {
			return
		}
		line = s.original.Line() + 1
	}
	if line != 0 {
		origin.Line = line
	}
}
