package locate

import (
	"slices"
	"testing"

	"github.com/symdrop/symdrop/symtab"
)

func sameLocation(a, b symtab.Location) bool {
	return a.Start == b.Start && a.Size == b.Size && a.Label == b.Label && slices.Equal(a.Also, b.Also) && slices.Equal(a.Frames, b.Frames)
}

// FuzzAnswer wants any bytes either refused, or read as locations that survive being written again.
func FuzzAnswer(f *testing.F) {
	inlined := []symtab.Frame{{Name: "_Z3mixi", File: "größe.h", Line: 16}, {Name: "main", Display: "Main", File: "a.c", Line: 1<<32 - 1, Runtime: true}}
	locations := []symtab.Location{{Start: 1 << 63, Size: 64, Label: "loop", Also: []string{"twin", "main"}, Frames: inlined}, {}, {Frames: inlined[1:]}}
	answer, demangled := encodeAnswer(locations), map[string]string{}
	if got := decodeAnswer(answer, len(locations), demangled); !slices.EqualFunc(got, locations, sameLocation) || demangled["_Z3mixi"] != "mix(int)" {
		f.Fatalf("the seed is read as %+v, with the names %q", got, demangled)
	}
	for size := range len(answer) + 1 {
		f.Add(answer[:size], uint8(len(locations)))
	}
	f.Fuzz(func(t *testing.T, answer []byte, count uint8) {
		read := decodeAnswer(answer, int(count), map[string]string{})
		if read == nil {
			return
		}
		if again := decodeAnswer(encodeAnswer(read), int(count), map[string]string{}); len(read) != int(count) || !slices.EqualFunc(again, read, sameLocation) {
			t.Errorf("%d locations are read as %+v, and then as %+v", count, read, again)
		}
	})
}
