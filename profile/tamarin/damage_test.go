package tamarin_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/tamarin"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// record returns a record's header, followed by 32-bit words.
func record(kind, depth uint32, words ...uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{1000, 0, kind, depth}, words...))
	return data
}

func TestDamage(t *testing.T) {
	whole := fixture.Bytes(t, buffer32)
	sample, object := record(0x55555555, 1, 0x1000, 0, 0, 0), record(0xaaaaaaaa, 0, 1, 0, 0x2000, 0x3000)
	for _, c := range []struct {
		why            string
		data           []byte
		facts, warning string
	}{
		{"cut early", whole[:100_000], "[4 473 ", "offset 98808, is cut"},
		{"cut by a byte", whole[:len(whole)-1], "[4 743 ", "offset 222160, is cut"},
		{"unused tail", slices.Concat(object, make([]byte, 10_001)), "[4 1 ", ""},
		{"data after zeros", slices.Concat(sample, make([]byte, 10_000), sample), "[4 1 ", "offset 32: its kind, 0x0,"},
		{"unknown kind", slices.Concat(sample, record(0x12345678, 0), sample), "[4 1 ", "offset 32: its kind, 0x12345678,"},
		{"false depth", slices.Concat(sample, record(0x55555555, 0xffffffff)), "[4 1 ", "offset 32, is cut"},
		{"a later VM's raw memory", slices.Concat(sample, record(0xeeeeeeee, 0)), "[4 1 ", "after mid-2007"},
		{"a later VM's deallocation", slices.Concat(object, record(0xdddddddd, 0, 1, 0, 64, 0), sample), "[4 2 ", "after mid-2007"},
		{"two buffers", slices.Concat(object, object), "[4 2 ", "ids start again"},
	} {
		p, err := tamarin.Format.Read(input.Bytes("buffer", c.data), nil)
		if err != nil {
			t.Fatalf("%s: %v", c.why, err)
		}
		if warnings := strings.Join(p.Warnings, "\n"); !strings.HasPrefix(facts(p), c.facts) || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: got %s and %q", c.why, facts(p), warnings)
		}
	}
}

func TestCutAtAnyByte(t *testing.T) {
	data, unflagged := fixture.Bytes(t, buffer64), 0
	data = data[:len(data)-64]
	for size := range len(data) + 1 {
		if p, err := tamarin.Format.Read(input.Bytes("cut", data[:size]), input.Settings{"pointer-size": "8"}); err == nil && len(p.Warnings) == 0 {
			unflagged++
		}
	}
	// Nothing shows a cut between two records.
	tabletest.Equal(t, "sizes that pass for whole", unflagged, 12)
}

func TestPointerSizeSetting(t *testing.T) {
	p, err := tamarin.Format.Read(fixture.File(t, buffer64), input.Settings{"pointer-size": "4"})
	if err != nil || !strings.HasPrefix(facts(p), "[4 ") || len(p.Warnings) == 0 {
		t.Errorf("forced to 4 bytes: %v", err)
	}
	if _, err := tamarin.Format.Read(fixture.File(t, buffer64), input.Settings{"pointer-size": "64"}); err == nil {
		t.Error("a pointer size of 64 is accepted")
	}
}

func TestDepthLimit(t *testing.T) {
	const depth = 65_538
	_, err := tamarin.Format.Read(input.Bytes("deep", record(0x55555555, depth, make([]uint32, 3*depth)...)), nil)
	tabletest.Equal(t, "refused", errors.Is(err, input.ErrLimit), true)
}

func FuzzRead(f *testing.F) {
	f.Add(fixture.Bytes(f, buffer64))
	f.Add(fixture.Bytes(f, buffer32)[:1500])
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := tamarin.Format.Read(input.Bytes("fuzz", data), nil); err == nil {
			tabletest.Equal(t, "freed and live", p.Total(2)+p.Total(live), p.Total(allocated))
		}
	})
}
