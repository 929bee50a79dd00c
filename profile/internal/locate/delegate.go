package locate

import (
	"slices"

	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A Job is one lookup in one symbol file. It shares nothing, so another thread or process can run it.
type Job struct {
	// Files are the symbol file and then its companions, such as a dwz file.
	Files []input.File
	// Object is a position in the first file, which may hold several architectures.
	Object int
	// Addresses ascend.
	Addresses []uint64
}

// A Delegate offers a job to the host's other workers. It returns nil if they cannot take it. Otherwise collect
// gives what Job.Run gave there, or nil if no worker has begun the job or the one that did has failed.
// Unless told to wait, collect reports a job that is still running as pending, and is called again later.
type Delegate func(Job) (collect func(wait bool) (answer []byte, pending bool))

// Run returns the job's answer, which only the same build of the engine can read. It returns nil if the
// file has damage or lacks a companion: the session that offered the job then does it, and tells the user.
func (j Job) Run() []byte {
	files := catalog.New(formats.All, nil, catalog.Observer{})
	for _, f := range j.Files {
		_ = files.Add(catalog.Source{File: f, SymbolsOnly: true}) // It fails only past 200,000 files.
	}
	if len(j.Files) == 0 || !slices.IsSorted(j.Addresses) {
		return nil
	}
	objects := files.File(j.Files[0].Name).Objects
	if j.Object < 0 || j.Object >= len(objects) || objects[j.Object].Open == nil {
		return nil
	}
	t := New(files.Snapshot(), Cache{}).open(objects[j.Object])
	searches := len(t.searches)
	locations, _ := t.Lookup(j.Addresses) // Damage is among the notes.
	// A search for a further companion, such as a .dwo file, has to be made among all of the user's files.
	isNew := func(s companionSearch) bool {
		return !slices.ContainsFunc(t.searches[:searches], func(old companionSearch) bool { return old.name == s.name })
	}
	if len(t.notes) > 0 || slices.ContainsFunc(t.searches[searches:], isNew) {
		return nil
	}
	return encodeAnswer(locations)
}

// An Offer is a lookup that another worker may be doing.
type Offer struct {
	table   *openTable
	addrs   []uint64
	collect func(wait bool) ([]byte, bool)
}

// Effort is a rough measure of the work of looking up addresses: the size of the richest file, if it has lines.
func (t *Table) Effort() int64 {
	if t.IsEmpty() || t.objects[0].Detail != symtab.Lines {
		return 0
	}
	return t.objects[0].File.Size
}

// Offer hands to the Locator's Delegate the work that Lookup would give the richest file. It returns nil
// if there is none, or if the Delegate declines.
func (t *Table) Offer(addrs []uint64) *Offer {
	part := t.locator.open(t.objects[0])
	addrs, _ = t.toAsk(part, addrs, make([]symtab.Location, len(addrs)))
	if addrs = part.answers.unknown(addrs); len(addrs) == 0 || len(addrs) > mostRemembered || len(part.notes) > 0 {
		return nil
	}
	job := Job{[]input.File{part.object.File}, slices.Index(part.object.In.Objects, part.object), addrs}
	for _, search := range part.searches {
		if len(search.found) == 0 || search.id.IsZero() {
			return nil
		}
		job.Files = append(job.Files, search.found[0].File)
	}
	if collect := t.locator.Delegate(job); collect != nil {
		return &Offer{part, addrs, collect}
	}
	return nil
}

// Collect takes the other worker's answers, if there are any, so that Lookup finds them among its own.
// It adds the names that the worker demangled to demangled.
func (o *Offer) Collect(wait bool, demangled map[string]string) (pending bool) {
	answer, pending := o.collect(wait)
	if locations := decodeAnswer(answer, len(o.addrs), demangled); locations != nil {
		o.table.answers.put(o.addrs, locations)
	}
	return pending
}
