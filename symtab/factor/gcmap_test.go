package factor

import (
	"encoding/binary"
	"fmt"
	"testing"
)

func TestMapWithFiveBitmaps(t *testing.T) {
	// Two call sites and bitmaps of 1, 0, 2, 1 and 3 bits. Least significant bit first, the rows
	// are 1 0, then none, 01 10, 0 1, and 101 010.
	code := append(make([]byte, 30), 0b1001_1001, 0b0001_0101)
	code, _ = binary.Append(code, binary.LittleEndian, []uint32{5, 20, 1, 0, 2, 1, 3, 0, 2})
	for _, layout := range gcLayouts[:2] {
		if _, fits := parseGCMap(code, layout); fits {
			t.Errorf("it also fits %v", layout)
		}
	}
	m, fits := parseGCMap(code, gcLayouts[2])
	var got []any
	for site := range m.sites {
		got = append(got, m.returnAddress(site))
		for bitmap := range gcLayouts[2] {
			got = append(got, m.bits(bitmap, site))
		}
	}
	if want := "[5 [0] [] [1] [] [0 2] 20 [] [] [0] [0] [1]]"; !fits || fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
