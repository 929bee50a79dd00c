package symbolicate_test

import (
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestOnlyLargeUnreadSymbolsAreWorthAPreview(t *testing.T) {
	const recording = "perf-gcc/perf.data"
	padded := func(name string) input.File {
		return input.Bytes(name, slices.Concat(fixture.Bytes(t, name), make([]byte, 32<<20)))
	}
	session := sessionOf(t, recording, "program/debug/gcc/demo.debug")
	assertNone := func(when string) {
		t.Helper()
		if p, err := session.Preview(recording); p != nil || err != nil {
			t.Errorf("%s: there is a preview, or the error %v", when, err)
		}
	}
	assertNone("with small files")
	addAll(t, session, symbolicate.Source{}, padded("program/debug/lld/libgeom.so.debug"))
	assertNone("with a large file of another build")

	addAll(t, session, symbolicate.Source{}, padded("program/debug/gcc/libgeom.so.debug"))
	preview, err := session.Preview(recording)
	if err != nil || preview == nil {
		t.Fatalf("no preview: %v", err)
	}
	potential := func(function string) bool {
		return function == "geom::potential(geom::Vec3<double> const*, unsigned long)"
	}
	if total, named := preview.Total(0), symbolicate.Through(preview, potential); total != 574 || named != 0 {
		t.Errorf("the preview has %d samples, %d of them named", total, named)
	}
	if named := symbolicate.Through(resolveOnly(t, session).Profile, potential); named != 195 {
		t.Errorf("after the preview, geom::potential has %d samples", named)
	}
	assertNone("once the file is decoded")
}
