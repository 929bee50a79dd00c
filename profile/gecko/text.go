package gecko

import (
	"bytes"
	"cmp"
	"math"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

// The tags of the text format. A line is a tag, a dash and a value.
const (
	tagRoot   = 's'
	tagCallee = 'c'
	tagLeaf   = 'l'
	tagMarker = 'm'
	// The others are responsiveness, time, line number, frame number and the list of libraries.
	allTags = "sclmrtnfh"
)

func cutTag(line []byte) (tag byte, value []byte, ok bool) {
	if len(line) < 2 || line[1] != '-' || bytes.IndexByte([]byte(allTags), line[0]) < 0 {
		return 0, nil, false
	}
	return line[0], bytes.TrimSpace(line[2:]), true
}

func sniffText(head input.Head) bool {
	const promptLines = 2
	tagged, others := 0, 0
	var roots, more bool
	for line := range head.Lines() {
		tag, _, ok := cutTag(line)
		switch {
		case ok:
			tagged++
			roots, more = roots || tag == tagRoot, more || tag != tagRoot
		case tagged == 0 || len(line) > 1:
			others++
		}
		if others > promptLines {
			return false
		}
	}
	return roots && more && tagged > 2*others
}

func readText(file input.File, _ input.Settings) (*profile.Profile, error) {
	var d document
	t := d.root.addThread().inlined()
	var damage error
	var skipped salvage.Skipped
	depth := 0
	lines := file.Lines()
	for lines.Next() {
		tag, value, ok := cutTag(lines.Bytes())
		if lines.Cut() {
			damage = cmp.Or(damage, lines.Errorf("it has no line end, so the file may be cut short"))
		}
		switch {
		case !ok && depth > 0 && len(bytes.TrimSpace(lines.Bytes())) > 0, (tag == tagCallee || tag == tagLeaf) && depth == 0:
			skipped.Line(lines.Number(), lines.Bytes())
		case tag == tagRoot:
			t.samples.add([]float64{t.push(0, t.intern(value), 0)})
			depth = 1
		case tag == tagCallee || tag == tagLeaf:
			t.samples.columns[0][t.samples.count-1] = t.push(depth, t.intern(value), 0)
			depth++
		case tag == tagMarker:
			// With no times, a marker's place is the number of samples before it.
			t.markers.add([]float64{float64(t.intern(value)), float64(t.samples.count), math.NaN()})
		}
		if depth > build.MaxStackDepth {
			return nil, lines.Errorf("%w", build.ErrStackDepth)
		}
		if max(t.samples.count, t.markers.count) > build.MaxSamples {
			return nil, lines.Errorf("%w", build.ErrSamples)
		}
	}
	if damage == nil && t.samples.count+t.markers.count == 0 {
		damage = lines.Errorf("the file ends before any sample")
	}
	b := build.New()
	skipped.Warn(b, "line", "with no tag such as s- or c-, or above the first s-")
	return d.toProfile(b, cmp.Or(lines.Err(), damage))
}
