package locate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/script"
	"github.com/symdrop/symdrop/symtab"
)

// matchScript chooses a script's source map. A recording has only the script's URL, so the script itself is looked
// for first: it holds its map, or names it by debug id or URL. Failing that, a map is taken by its name.
func (l *Locator) matchScript(module profile.Module) Match {
	named := l.Files.AssignedTo(module)
	isAssigned := len(named) > 0
	if !isAssigned {
		folders := strings.Count(module.DebugName, "/")
		named = lists.Keep(l.Files.Given.Named(module.Name), func(o *catalog.Object) bool {
			return script.SharedFolders(o.File.Name, script.Path(module.Path)) >= folders
		})
	}
	maps := sourceMaps(named)
	if asked := sourceMaps(l.Files.Given.InFiles(module.Files...)); len(asked) > 0 && !isAssigned {
		maps = asked
	}
	codes := nearest(lists.Keep(named, func(o *catalog.Object) bool { return o.Script.IsCode }), script.Path(module.Path))
	if len(codes) == 1 {
		return l.mapOf(codes[0], maps)
	}
	return onlyMap(nearest(maps, script.Path(module.Path)))
}

// mapOf chooses the map of a script that is at hand. named are the maps that bear its name.
func (l *Locator) mapOf(code *catalog.Object, named []*catalog.Object) Match {
	certain := func(found *catalog.Object) Match {
		return Match{Status: profile.Matched, Used: slices.Compact([]*catalog.Object{found, code})}
	}
	if code.Script.HasMap {
		return certain(code)
	}
	for _, id := range code.IDs {
		if found := sourceMaps(l.Files.Given.WithID(id)); len(found) > 0 {
			return certain(found[0])
		}
	}
	wanted := script.Join(code.File.Name, script.Path(code.Script.MapURL))
	if linked := sourceMaps(l.Files.Given.InFiles(wanted)); len(linked) > 0 && code.Script.MapURL != "" {
		named = linked
	}
	fitting := lists.Keep(named, func(o *catalog.Object) bool { return o.CompareID(code.IDs...) != catalog.Different })
	if len(fitting) == 0 && len(named) > 0 {
		return Match{Status: profile.Mismatch, Rejected: named}
	}
	if at := slices.IndexFunc(fitting, func(o *catalog.Object) bool { return path.Clean(o.File.Name) == wanted }); at >= 0 {
		return certain(fitting[at])
	}
	return onlyMap(nearest(fitting, code.File.Name))
}

func sourceMaps(objects []*catalog.Object) []*catalog.Object {
	return lists.Keep(objects, func(o *catalog.Object) bool { return o.Script.HasMap })
}

// nearest returns the objects whose folders are most like those of a path. Copies with one id count once.
func nearest(objects []*catalog.Object, to string) []*catalog.Object {
	most := 0
	for _, o := range objects {
		most = max(most, script.SharedFolders(o.File.Name, to))
	}
	objects = lists.Keep(objects, func(o *catalog.Object) bool { return script.SharedFolders(o.File.Name, to) == most })
	return slices.CompactFunc(objects, func(a, b *catalog.Object) bool { return a.CompareID(b.IDs...) == catalog.Same })
}

func onlyMap(maps []*catalog.Object) Match {
	switch len(maps) {
	case 0:
		return Match{Status: profile.Missing}
	case 1:
		return Match{Status: profile.Guessed, Used: maps}
	}
	return Match{Status: profile.Ambiguous, Rejected: maps}
}

// scriptHint is the hint for a script whose map is missing or mismatched.
func (m Match) scriptHint(module profile.Module) string {
	if m.Status == profile.Mismatch {
		return fmt.Sprintf("%s has another debug id than the %s that was given. It is not used: add the map of the same build.",
			m.Rejected[0].In.Name, module.Name)
	}
	if strings.Contains(module.DebugName, "/") {
		return fmt.Sprintf("Add its source map with its folder, as %s.map, or assign one to it.", module.DebugName)
	}
	return fmt.Sprintf("Add its source map, %s.map, or the script itself if that holds or names its map.", module.Name)
}

// Origin implements symtab.ScriptTable.
func (t *Table) Origin(place symtab.ScriptPlace) (origin symtab.Origin, ok bool) {
	for part := range t.parts {
		if table, isScript := part.table.(symtab.ScriptTable); isScript {
			_, err := guard.Call(func() (any, error) {
				origin, ok = table.Origin(place)
				return nil, nil
			})
			part.noteDamage(err)
			break
		}
	}
	return origin, ok
}

// Contradiction says how a script's own text contradicts its map or these recorded places, or returns "".
func (t *Table) Contradiction(places []symtab.ScriptPlace) (sign string, isSure bool) {
	type judge interface {
		Contradiction([]symtab.ScriptPlace) (string, bool)
	}
	for part := range t.parts {
		if table, isJudge := part.table.(judge); isJudge {
			_, err := guard.Call(func() (any, error) {
				sign, isSure = table.Contradiction(places)
				return nil, nil
			})
			part.noteDamage(err)
			break
		}
	}
	return sign, isSure
}

// SourceText implements symtab.SourceHolder.
func (t *Table) SourceText(file string) string {
	for part := range t.parts {
		if holder, ok := part.table.(symtab.SourceHolder); ok {
			return holder.SourceText(file)
		}
	}
	return ""
}
