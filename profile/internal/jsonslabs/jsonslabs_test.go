package jsonslabs_test

import (
	"encoding/binary"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/jsonslabs"
)

// container lays out synthetic slabs as FORMAT.md describes. The last is the root, and a string is JSON.
func container(slabs ...any) []byte {
	le := binary.LittleEndian
	table, _ := binary.Append([]byte("\xdc\xdfJSLB\x01\x00"), le, []uint32{1, uint32(len(slabs)), uint32(len(slabs) - 1)})
	data := make([]byte, 20+12*len(slabs))
	for position, slab := range slabs {
		kind := position // Arrays are given in the order of their types.
		if text, ok := slab.(string); ok {
			kind, slab = 10, []byte(text)
		}
		data = append(data, make([]byte, -len(data)&7)...)
		table, _ = binary.Append(table, le, []uint32{uint32(kind), uint32(len(data)), uint32(binary.Size(slab))})
		data, _ = binary.Append(data, le, slab)
	}
	copy(data, table)
	return data
}

func expand(data []byte) (string, error) {
	r, err := jsonslabs.Open(data)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

var everyType = container([]int8{-1, 2}, []uint8{255}, []int16{-300}, []uint16{}, []int32{-1}, []uint32{1 << 31}, []float32{0.5},
	[]float64{1.25, math.NaN()}, []int64{-1 << 40}, []uint64{math.MaxUint64},
	`[{"$s":0},{"$s":1},{"$s":2},{"$s":3},{"$s":4},{"$s":5},{"$s":6},{"$s":7},{"$s":8},{"$s":9}]`,
	`{"a":{ "$s" : 10 },"b":"{\"$s\":0}","c":{"$s":0,"d":"$s"},"e":{"f":1,"$s":0}}`)

func TestEveryTypeAndOnlyPlaceholdersAreExpanded(t *testing.T) {
	const want = `{"a":[[-1,2],[255],[-300],[],[-1],[2147483648],[0.5],[1.25,null],[-1099511627776],[18446744073709551615]],` +
		`"b":"{\"$s\":0}","c":{"$s":0,"d":"$s"},"e":{"f":1,"$s":0}}`
	if got, err := expand(everyType); got != want || err != nil || !jsonslabs.Sniff(everyType) {
		t.Errorf("got %s, %v", got, err)
	}
	if got, _ := expand(container(make([]int8, 50_000), `{"$s":0}`)); got != "["+strings.Repeat("0,", 49_999)+"0]" {
		t.Errorf("a long array is %d bytes", len(got))
	}
}

func TestDamageIsNamed(t *testing.T) {
	newer := container(`{}`)
	newer[8] = 2
	for want, data := range map[string][]byte{"holds itself": container(`[{"$s":0}]`), "names slab 7": container(`[{"$s":7}]`), "version 2": newer} {
		if _, err := expand(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for length := range everyType {
		if _, err := expand(everyType[:length]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut to %d bytes: %v", length, err)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add(everyType)
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = expand(data) }) // It must end, with no panic.
}
