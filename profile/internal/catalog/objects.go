package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// An objectIndex finds objects by id and by name without a scan, since a drop can hold very many. It only grows.
type objectIndex struct {
	all                  []*Object
	byID, byName, byFile map[string][]*Object
	// byLink has each library under the shorter names of its symbolic links.
	byLink map[string][]*Object
}

// Objects is a view of an objectIndex that ends where the index did when the view was made.
type Objects struct {
	index *objectIndex
	end   int
	// input, if set, hides the objects that are tied to the runs of other inputs.
	input *File
}

func (v Objects) shows(o *Object) bool {
	return o.position < v.end && (v.input == nil || o.Serves(v.input))
}

// Serves reports whether an object may name an input's addresses. What is tied to the runs in a pack serves no input outside it.
func (o *Object) Serves(in *File) bool {
	name := in.Name
	if o.In.pack != nil {
		if o.In.pack != in.pack {
			return o.Attach == nil
		}
		name = in.Source.Name // A number was added to Name if another pack has the same one.
	}
	return o.In.onlyFor == nil || slices.Contains(o.In.onlyFor, name)
}

func (x *objectIndex) add(objects []*Object) {
	if x.byID == nil {
		x.byID, x.byName, x.byFile, x.byLink = map[string][]*Object{}, map[string][]*Object{}, map[string][]*Object{}, map[string][]*Object{}
	}
	for _, o := range objects {
		if o.position, x.all = len(x.all), append(x.all, o); o.Open == nil {
			continue
		}
		file := func(index map[string][]*Object, key string) { index[key] = append(index[key], o) }
		file(x.byFile, nameKey(o.File.Base()))
		if original := OriginalName(o.File.Base()); original != o.File.Base() {
			file(x.byFile, nameKey(original))
		}
		names := slices.Clone(o.Names)
		for _, name := range o.Names {
			names = lists.AppendNew(names, OriginalName(name))
		}
		for _, name := range names {
			file(x.byName, nameKey(name))
			for _, link := range linkNames(name) {
				file(x.byLink, link)
			}
		}
		for _, id := range o.IDs {
			for _, key := range IDKeys(id) {
				file(x.byID, key)
			}
		}
	}
}

// OriginalName undoes what a browser does to the second download of a name: "demo (1).debug" and
// "demo(1).debug" give "demo.debug". Such a file is a rival of the first.
func OriginalName(name string) string {
	before, rest, _ := strings.Cut(name, "(")
	number, after, closed := strings.Cut(rest, ")")
	if !closed || before == "" || number == "" || strings.Trim(number, "0123456789") != "" || after != "" && after[0] != '.' {
		return name
	}
	return strings.TrimSuffix(before, " ") + after
}

// linkNames returns libfoo.so.1.2, libfoo.so.1 and libfoo.so for libfoo.so.1.2.3.
func linkNames(name string) []string {
	var links []string
	for strings.Contains(name, ".so.") && strings.Trim(path.Ext(name), "0123456789") == "." {
		name = strings.TrimSuffix(name, path.Ext(name))
		links = append(links, name)
	}
	return links
}

// IDKeys gives keys that any two ids of one build share, though others may share them too.
func IDKeys(id symtab.ID) []string {
	var keys []string
	for _, part := range []string{id.Code, id.Debug} {
		if key := strings.TrimRight(part[:min(len(part), 32)], "0"); key != "" {
			keys = append(keys, strings.ToLower(key))
		}
	}
	return keys
}

// nameKey folds case for the files of Windows, whose names ignore it.
func nameKey(name string) string {
	switch lower := strings.ToLower(name); path.Ext(lower) {
	case ".dll", ".exe", ".pdb", ".sys":
		return lower
	case ".txt":
		return strings.TrimSuffix(name, path.Ext(name)) + ".txt"
	}
	return name
}

// Len returns the number of objects, hidden ones too.
func (v Objects) Len() int { return min(v.end, len(v.index.all)) }

// All returns the objects in the order of adding.
func (v Objects) All() []*Object { return lists.Keep(v.index.all[:v.Len()], v.shows) }

// Attachers returns the sources that are tied to one run, such as JIT maps.
func (v Objects) Attachers() []*Object {
	return lists.Keep(v.All(), func(o *Object) bool { return o.Attach != nil })
}

// WithID returns the objects of the build with this id, richest first, as the methods below do.
func (v Objects) WithID(id symtab.ID) []*Object {
	return lists.Keep(v.collect(v.index.byID, IDKeys(id)), func(o *Object) bool { return o.CompareID(id) == Same })
}

// Named returns the objects that may stand for a module with one of these names.
func (v Objects) Named(names ...string) []*Object { return v.collect(v.index.byName, nameKeys(names)) }

// InFiles returns the objects in the files that have one of these base names.
func (v Objects) InFiles(names ...string) []*Object {
	return v.collect(v.index.byFile, nameKeys(names))
}

// LinkedAs returns the libraries to which a symbolic link with this name could lead.
func (v Objects) LinkedAs(name string) []*Object {
	return v.collect(v.index.byLink, nameKeys([]string{name}))
}

func nameKeys(paths []string) []string {
	keys := make([]string, len(paths))
	for i, path := range paths {
		keys[i] = nameKey(build.BaseName(path))
	}
	return keys
}

func (v Objects) collect(index map[string][]*Object, keys []string) []*Object {
	var objects []*Object
	for _, key := range keys {
		objects = append(objects, lists.Keep(index[key], v.shows)...)
	}
	return RichestFirst(objects)
}
