package symbolicate_test

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestIndexKeepsOnlyDoubtsThatApply(t *testing.T) {
	for want, files := range [][]string{{"pe/orbit.exe", "pe/orbit.pdb"}, {"pe/orbit.exe"}} {
		indexes, _ := sessionOf(t, files...).Indexes()
		warnings, err := indexes[0].Write(io.Discard)
		if err != nil || strings.Count(strings.Join(warnings, " "), "estimated") != want {
			t.Errorf("%v: %q, %v", files, warnings, err)
		}
	}
}

func TestIndexOfAnEmbeddedImageIsNotItsHost(t *testing.T) {
	host := fixture.Bytes(t, "program/bin/gcc/demo")
	data := append(slices.Concat(host, fixture.Bytes(t, "factor/tiny-64.image")), "\x0c\x0d\x0e\x0f\x00\x00\x00\x00"...)
	data = binary.LittleEndian.AppendUint64(data, uint64(len(host)))
	indexes, _ := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, input.Bytes("demo", data)).Indexes()
	if len(indexes) != 2 || indexes[0].Name != "name-demo.embedded.symidx" {
		t.Errorf("indexes = %v", indexes)
	}
}
