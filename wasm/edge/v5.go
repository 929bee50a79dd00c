package edge

import (
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// serveV5 answers Mozilla's symbolication protocol. A module is found by its id alone:
// the protocol has no way to mark a name as a guess.
func (h *handler) serveV5(w http.ResponseWriter, r *http.Request) error {
	body, err := h.readBody(r, "the body")
	if err != nil {
		return err
	}
	jobs, err := readJobs(h.limited(body.Text()), h.maxFrames())
	if err != nil {
		return fmt.Errorf("the v5 request cannot be used: %w", err)
	}
	offsets := offsetsByID(jobs)
	if len(offsets) > maxUsedModules {
		return fmt.Errorf("the request is %w of %d modules with frames: split it", input.ErrLimit, maxUsedModules)
	}
	found := map[string]*answers{}
	err = h.withStore(r.Context(), func(store *storeView) (err error) {
		for id, offsets := range offsets {
			if found[id], err = store.lookup(symtab.ID{Debug: id}, offsets); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	writeV5(w, jobs, found)
	return nil
}

// offsetsByID gathers each module's distinct offsets from all jobs, to ask for them in one batch.
func offsetsByID(jobs []job) map[string][]uint64 {
	offsets := map[string][]uint64{}
	for _, job := range jobs {
		for _, f := range job.frames {
			if f.module >= 0 {
				id := job.modules[f.module].upperID
				offsets[id] = append(offsets[id], f.offset)
			}
		}
	}
	for id, list := range offsets {
		slices.Sort(list)
		offsets[id] = slices.Compact(list)
	}
	return offsets
}

func (v *storeView) lookup(id symtab.ID, offsets []uint64) (*answers, error) {
	if found, err := v.served.lookup(v.files, id, offsets); found != nil || err != nil {
		return found, err
	}
	object := v.find(symidx.Candidates(id, "", ""))
	if object == nil {
		return nil, nil
	}
	var found *answers
	table, err := object.Open(noCompanions{})
	if err == nil {
		found, err = lookup(table, offsets)
	}
	if err != nil {
		return nil, v.damaged(symidx.FileName(object), err)
	}
	return found, nil
}

// noCompanions suits an index, which needs no other file. The protocol has no place for notes.
type noCompanions struct{}

func (noCompanions) Find(string, symtab.ID) []*symtab.Object { return nil }
func (noCompanions) Note(string)                             {}

// answers are what one module's table said of its addresses, which ascend.
type answers struct {
	base      uint64
	addrs     []uint64
	locations []symtab.Location
}

func lookup(table symtab.Table, offsets []uint64) (*answers, error) {
	a := &answers{base: table.Layout().Base}
	for _, offset := range offsets {
		if offset <= math.MaxUint64-a.base {
			a.addrs = append(a.addrs, a.base+offset)
		}
	}
	var err error
	a.locations, err = table.Lookup(a.addrs)
	return a, err
}

func (a *answers) at(f frame) (addr uint64, at symtab.Location) {
	if a == nil || f.minusOne || f.offset > math.MaxUint64-a.base {
		return 0, symtab.Location{}
	}
	i, _ := slices.BinarySearch(a.addrs, a.base+f.offset)
	return a.addrs[i], a.locations[i]
}
