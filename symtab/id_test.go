package symtab

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"
)

const demoBuildID = "0925b4629282c75b2c4073e69c35dd682e38625a"

func TestBreakpadFormOfABuildID(t *testing.T) {
	raw, _ := hex.DecodeString(demoBuildID)
	// As samply wrote it for this build.
	if got := BuildID(raw, binary.LittleEndian).Debug; got != "62B4250982925BC72C4073E69C35DD680" {
		t.Errorf("little-endian: %s", got)
	}
	if got := BuildID(raw[:8], binary.BigEndian).Debug; got != "0925B4629282C75B00000000000000000" {
		t.Errorf("short and big-endian: %s", got)
	}
}

func TestCompareIDs(t *testing.T) {
	for _, c := range []struct {
		name             string
		a, b             ID
		comparable, same bool
	}{
		{"case", ID{Code: demoBuildID}, ID{Code: strings.ToUpper(demoBuildID)}, true, true},
		{"padded by perf", ID{Code: demoBuildID[:16]}, ID{Code: demoBuildID[:16] + strings.Repeat("0", 24)}, true, true},
		{"cut by perf", ID{Code: demoBuildID}, ID{Code: demoBuildID + "abcdef"}, true, true},
		{"a mere prefix", ID{Code: demoBuildID[:16]}, ID{Code: demoBuildID}, true, false},
		{"the whole id decides", ID{Code: "aa01", Debug: "AA0"}, ID{Code: "aa02", Debug: "AA0"}, true, false},
		{"Breakpad form alone", ID{Code: "aa01", Debug: "AA0"}, ID{Debug: "aa0"}, true, true},
		{"another age", ID{Debug: "AA1"}, ID{Debug: "AA10"}, true, false},
		{"zeros say nothing", ID{Debug: "000"}, ID{Debug: "000"}, false, false},
		{"no part in common", ID{Code: "aa"}, ID{Debug: "AA0"}, false, false},
	} {
		for _, pair := range [][2]ID{{c.a, c.b}, {c.b, c.a}} {
			if comparable, same := pair[0].Compare(pair[1]); comparable != c.comparable || same != c.same {
				t.Errorf("%s: comparable %v, same %v", c.name, comparable, same)
			}
		}
	}
}
