package symbolicate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// A catalog finds objects by id and by name without a scan, since a drop can hold very many.
type catalog struct {
	objects, attachers   []*object
	byID, byName, byFile map[string][]*object
	// byLink has each library under the shorter names that links give it.
	byLink map[string][]*object
}

func (c *catalog) add(objects []*object) {
	if c.byID == nil {
		c.byID, c.byName, c.byFile = map[string][]*object{}, map[string][]*object{}, map[string][]*object{}
		c.byLink = map[string][]*object{}
	}
	for _, o := range objects {
		if o.Attach != nil {
			c.attachers = append(c.attachers, o)
		}
		if o.Open == nil {
			continue
		}
		c.objects = append(c.objects, o)
		file := func(index map[string][]*object, key string) { index[key] = append(index[key], o) }
		file(c.byFile, nameKey(o.File.Base()))
		for _, name := range o.Names {
			file(c.byName, nameKey(name))
			for _, link := range linkNames(name) {
				file(c.byLink, link)
			}
		}
		for _, id := range o.IDs {
			for _, key := range idKeys(id) {
				file(c.byID, key)
			}
		}
	}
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

// idKeys gives keys that any two ids of one build share, though others may share them too.
func idKeys(id symtab.ID) []string {
	var keys []string
	for _, part := range []string{id.Code, id.Debug} {
		if key := strings.TrimRight(part[:min(len(part), 32)], "0"); key != "" {
			keys = append(keys, strings.ToLower(key))
		}
	}
	return keys
}

// nameKey folds case for the files of Windows, where it means nothing.
func nameKey(name string) string {
	switch lower := strings.ToLower(name); path.Ext(lower) {
	case ".dll", ".exe", ".pdb", ".sys":
		return lower
	case ".txt":
		return strings.TrimSuffix(name, path.Ext(name)) + ".txt"
	}
	return name
}

func (c *catalog) withID(id symtab.ID) []*object {
	var objects []*object
	for _, key := range idKeys(id) {
		objects = append(objects, c.byID[key]...)
	}
	return richestFirst(keep(objects, func(o *object) bool { return o.compareID(id) == same }))
}

func (c *catalog) named(names ...string) []*object { return collect(c.byName, names) }

func (c *catalog) inFiles(names ...string) []*object { return collect(c.byFile, names) }

func collect(index map[string][]*object, names []string) []*object {
	var objects []*object
	for _, name := range names {
		objects = append(objects, index[nameKey(build.BaseName(name))]...)
	}
	return richestFirst(objects)
}

// richestFirst sorts objects and drops repeats. The order does not depend on that of their adding.
func richestFirst(objects []*object) []*object {
	slices.SortFunc(objects, func(a, b *object) int {
		return cmp.Or(
			cmp.Compare(b.Detail, a.Detail),
			cmp.Compare(a.file.source.Fallback, b.file.source.Fallback),
			cmp.Compare(len(b.IDs), len(a.IDs)),
			cmp.Compare(a.File.Name, b.File.Name),
			cmp.Compare(b.File.Size, a.File.Size),
			cmp.Compare(a.file.Name, b.file.Name),
			cmp.Compare(slices.Index(a.file.objects, a), slices.Index(b.file.objects, b)),
		)
	})
	return slices.Compact(objects)
}

// keep returns the items that pass the test, in a new slice.
func keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
