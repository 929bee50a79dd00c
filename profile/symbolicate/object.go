package symbolicate

import (
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// An object is a symtab.Object and what the session has learned of it.
type object struct {
	*symtab.Object
	file     *file
	table    *openTable
	checksum *uint32
}

// A verdict is the outcome of asking whether two things are of one build.
type verdict uint8

const (
	undecided verdict = iota
	same
	different
)

func (o *object) compareID(ids ...symtab.ID) verdict {
	result := undecided
	for _, own := range o.IDs {
		for _, id := range ids {
			if comparable, equal := own.Compare(id); equal {
				return same
			} else if comparable {
				result = different
			}
		}
	}
	return result
}

func (o *object) idText() string {
	if len(o.IDs) == 0 {
		return ""
	}
	return o.IDs[0].String()
}

// linksTo reports whether o's debug link has the name and checksum of target.
func (o *object) linksTo(target *object) bool {
	if o == target || o.Link.Name == "" || build.BaseName(o.Link.Name) != target.File.Base() {
		return false
	}
	if target.checksum == nil {
		hash := crc32.NewIEEE()
		_, _ = io.Copy(hash, target.File.Stream()) // A short read gives a checksum that fits nothing.
		target.checksum = new(hash.Sum32())
	}
	return *target.checksum == o.Link.CRC
}

// An openTable is an object's table. It turns faults into notes, and remembers its answers so
// that a file which arrives later costs only its own module's work.
type openTable struct {
	session *Session
	object  *object
	table   symtab.Table
	layout  symtab.Layout
	answers map[uint64]symtab.Location
	notes   []string
	// unreadable is set when the file gave no table at all.
	unreadable bool
	// notesAsOf is the session's generation if a later file can make the notes untrue, or else 0.
	// That file is a companion that was looked for, or one that answers in a stripped file's place.
	notesAsOf int
}

func (s *Session) open(o *object) *openTable {
	if t := o.table; t != nil && (t.notesAsOf == 0 || t.notesAsOf == s.generation || len(t.notes) == 0) {
		return t
	}
	empty := new(symtab.Index)
	t := &openTable{session: s, object: o, table: empty, answers: map[uint64]symtab.Location{}}
	if o.Detail == symtab.Exports {
		t.notesAsOf = s.generation
	}
	o.table = t
	_, err := guard(func() (any, error) {
		table, err := o.Open(t)
		if table != nil {
			t.table, t.layout = table, table.Layout()
		}
		return nil, err
	})
	t.unreadable = t.table == symtab.Table(empty)
	t.noteDamage(err)
	return t
}

// Find implements symtab.Companions.
func (t *openTable) Find(name string, id symtab.ID) []*symtab.Object {
	s := t.session
	t.notesAsOf = s.generation
	search := func(c *catalog) []*object {
		if id.IsZero() {
			return c.inFiles(name)
		}
		return c.withID(id)
	}
	objects := search(&s.given)
	if len(objects) == 0 {
		s.find(profile.Module{Name: build.BaseName(name), Path: name, ID: id}, symtab.Companion)
		objects = search(&s.found)
	}
	var companions []*symtab.Object
	for _, o := range objects {
		companions = append(companions, o.Object)
	}
	return companions
}

// Note implements symtab.Companions.
func (t *openTable) Note(message string) { t.notes = addNote(t.notes, message) }

func addNote(notes []string, note string) []string {
	const most = 20
	if len(notes) >= most || slices.Contains(notes, note) {
		return notes
	}
	return append(notes, note)
}

func (t *openTable) noteDamage(err error) {
	t.session.damaged(t.object.file, err)
	if err != nil && t.unreadable {
		t.Note(fmt.Sprintf("%s cannot be read: %v.", t.object.file.Name, err))
	} else if err != nil {
		t.Note(fmt.Sprintf("%s is damaged, so names may be lacking: %v. Copy or make it again.", t.object.file.Name, err))
	}
}

// Lookup implements symtab.Table.
func (t *openTable) Lookup(addrs []uint64) ([]symtab.Location, error) {
	const mostRemembered = 1 << 18
	if len(t.answers) > mostRemembered {
		clear(t.answers)
	}
	fresh := keep(addrs, func(addr uint64) bool { _, known := t.answers[addr]; return !known })
	var err error
	if len(fresh) > 0 {
		var found []symtab.Location
		found, err = guard(func() ([]symtab.Location, error) { return t.table.Lookup(fresh) })
		t.noteDamage(err)
		if len(found) == len(addrs) && (err != nil || len(found) > mostRemembered) {
			return found, err
		}
		for i, location := range found {
			t.answers[fresh[i]] = location
		}
	}
	locations := make([]symtab.Location, len(addrs))
	for i, addr := range addrs {
		locations[i] = t.answers[addr]
	}
	if err != nil {
		// The fault may pass, as a failed read can.
		clear(t.answers)
	}
	return locations, err
}

// Symbols implements symtab.Table.
func (t *openTable) Symbols() (*symtab.Index, error) {
	index, err := guard(t.table.Symbols)
	t.noteDamage(err)
	if index == nil {
		index = new(symtab.Index)
	}
	return index, err
}

// Boundaries implements symtab.Table.
func (t *openTable) Boundaries() ([]uint64, error) {
	bounds, err := guard(t.table.Boundaries)
	t.noteDamage(err)
	return bounds, err
}

// Layout implements symtab.Table.
func (t *openTable) Layout() symtab.Layout { return t.layout }
