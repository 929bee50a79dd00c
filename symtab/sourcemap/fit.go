package sourcemap

// A script is paired with its map by a URL and with a recording by its name, and both stay the same from build to
// build. This file tests both pairings against the script's own text.

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/jsscan"
)

// A grid tells, for each line and column of a script, whether a word has a character there.
type grid [][]bool

func gridOf(text string) (lines grid) {
	cells, start := make([]bool, 0, len(text)), 0
	for at, r := range text {
		switch {
		case r == '\n' && at > 0 && text[at-1] == '\r':
		case r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
			lines, start = append(lines, cells[start:]), len(cells)
		default:
			for range utf16.RuneLen(r) {
				cells = append(cells, r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' || r == '_' || r == '$')
			}
		}
	}
	return append(lines, cells[start:])
}

// isAstray reports whether no token can start at a position, since it is outside the text or inside a word.
func (g grid) isAstray(at jsscan.Position) bool {
	if uint64(at.Line()) >= uint64(len(g)) || uint64(at.Column()) > uint64(len(g[at.Line()])) {
		return true
	}
	line, column := g[at.Line()], int(at.Column())
	return column > 0 && column < len(line) && line[column-1] && line[column]
}

// strays counts the segments of a range that are astray, and all that are judged.
func (t *scriptTable) strays(text grid, from, to int) (astray, judged int) {
	for i := max(from, 0); i < min(to, len(t.segments)); i++ {
		// Some tools give every character a segment.
		if s := t.segments[i]; s.source != none && (i == 0 || t.segments[i-1].generated+1 != s.generated) {
			if judged++; text.isAstray(s.generated) {
				astray++
			}
		}
	}
	return astray, judged
}

// Contradiction says how the script's text contradicts the map or the recorded places, or returns "".
// isSure is clear where the names may still be right.
func (t *scriptTable) Contradiction(places []symtab.ScriptPlace) (sign string, isSure bool) {
	const fewestStrays, neighbours = 5, 20
	text := t.grid()
	if text == nil {
		return "", false
	}
	var nearAstray, nearJudged, offToken, offSegment int
	for _, place := range places {
		at := jsscan.At(place.Line-1, place.Column-1)
		astray, judged := t.strays(text, t.after(at)-neighbours, t.after(at)+neighbours)
		if nearAstray, nearJudged = nearAstray+astray, nearJudged+judged; text.isAstray(at) {
			offToken++
		}
		if i := t.after(at) - 1; i < 0 || t.segments[i].generated != at {
			offSegment++
		}
	}
	astray, judged := t.strays(text, 0, len(t.segments))
	differing, compared := t.compareFunctions(places)
	mapSign := fmt.Sprintf("%d of the map's %d mappings lie outside the script or inside its words", astray, judged)
	placeSign := fmt.Sprintf("%d of the %d recorded places lie outside the script or inside its words", offToken, len(places))
	nameSign := fmt.Sprintf("the script has other functions than the recorded ones at %d of %d places", differing, compared)
	switch {
	case astray >= fewestStrays && 10*nearAstray > nearJudged:
		return mapSign, true
	case offToken >= 2 && 5*offToken >= len(places):
		return placeSign, true
	case differing >= 2 && 2*differing > compared:
		// A program can rename its functions as it runs. Few places of another build would start a mapping.
		return nameSign, differing >= 3 && 5*offSegment > len(places)
	case astray >= fewestStrays && 50*astray > judged:
		return mapSign, false
	case offToken > 0 && 50*offToken > len(places):
		return placeSign, false
	}
	return "", false
}

// compareFunctions counts the named places at which the script has no function of that name, or none that starts there.
func (t *scriptTable) compareFunctions(places []symtab.ScriptPlace) (differing, compared int) {
	lastWord := func(name string) string { return name[strings.LastIndexAny(name, ". /")+1:] }
	for _, place := range places {
		name := lastWord(place.Name)
		if name == "" || strings.ContainsAny(place.Name, "<[") || t.generated() == nil {
			continue
		}
		at := jsscan.At(place.Line-1, place.Column-1)
		f := t.generated().Enclosing(at)
		if place.IsStart {
			f = t.generated().Introduced(at)
		}
		if f == nil && !place.IsStart || f != nil && (f.Unsure || f.Name == "") {
			continue
		}
		// A bundler may give functions their original names back as the script runs.
		origin, _ := t.Origin(place)
		if compared++; f == nil || name != lastWord(f.Name) && name != f.Class && name != lastWord(origin.Function) {
			differing++
		}
	}
	return differing, compared
}
