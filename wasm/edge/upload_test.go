package edge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestRacingUploadsLeaveTheRichest(t *testing.T) {
	debug, stripped := corpus(t, "program/debug/lld/demo.debug"), corpus(t, "program/bin/lld/demo")
	indexOf := func(file string) string {
		s := newServer(t, Config{})
		s.put("", file).want(200, demoIndex)
		return string(s.store.indexes[demoIndex])
	}
	rich, poor := indexOf(debug), indexOf(stripped)
	for range 50 {
		s := newServer(t, Config{})
		var uploads sync.WaitGroup
		for _, index := range []string{poor, rich, poor} {
			uploads.Go(func() { s.put("", index).want(200, demoIndex) })
		}
		uploads.Wait()
		if string(s.store.indexes[demoIndex]) != rich {
			t.Fatal("the stripped binary's index won")
		}
	}
}

// answers spells out what every stored index says at each of its boundaries.
func (s *memoryStore) answers(t *testing.T) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.indexes)) {
		objects, err := symidx.Format.Read(input.Bytes(name, s.indexes[name]))
		if err != nil {
			t.Fatal(err)
		}
		table, _ := objects[0].Open(noCompanions{})
		bounds, _ := table.Boundaries()
		locations, _ := table.Lookup(bounds)
		fmt.Fprintln(&text, name, bounds, locations)
	}
	return text.String()
}

// A text file that is cut short is often still well formed, and states the same id and detail as the whole.
func TestCutUploadLosesNothing(t *testing.T) {
	for query, name := range map[string]string{
		"":                    "breakpad/libgeom.so/81A4B1421F116901405597FF7EA8A5E20/libgeom.so.sym",
		"?name=libgeom.so.nm": "program/debug/lld/libgeom.so.nm-SC",
		"?name=libgeom.nm":    "program/debug/lld/libgeom.so.nm",
	} {
		s, whole := newServer(t, Config{}), corpus(t, name)
		s.put(query, whole).want(200, `"stored":["`)
		want, kept := s.store.answers(t), 0
		for size := 1; size < len(whole); size++ {
			if size%13 != 0 && whole[size-1] != '\n' {
				continue
			}
			if strings.Contains(s.put(query, whole[:size]).Body.String(), `"kept":["`) {
				kept++
			} else if got := s.store.answers(t); got != want {
				t.Errorf("%s, cut after %q, changed the answers", name, whole[max(0, size-40):size])
				s.put(query, whole)
			}
		}
		if kept == 0 {
			t.Errorf("no cut of %s reached the comparison", name)
		}
	}
}

func TestNewBuildWithoutAnIDReplacesALargerOne(t *testing.T) {
	s := newServer(t, Config{})
	s.put("?name=demo.nm", "0000000000001000 T a\n0000000000001100 T b\n0000000000001200 T c\n").want(200, `"stored":["name-`)
	s.put("?name=demo.nm", "0000000000001000 T a\n0000000000001100 T b\n").want(200, `"kept":["name-`)
	s.put("?name=demo.nm", "0000000000001000 T a\n0000000000001100 T c\n").want(200, `"stored":["name-`)
}

func TestDebugFileAloneKeepsTheIndexWithItsBinary(t *testing.T) {
	s := newServer(t, Config{}, "program/debug/lld/demo.debug")
	body, contentType := form(t, fixture.Files(t, "program/bin/lld/demo", "program/debug/lld/demo.debug")...)
	s.put("", body, "Content-Type", contentType).want(200, `"stored":["`+demoIndex)
	s.put("", corpus(t, "program/debug/lld/demo.debug")).want(200, `"kept":["`+demoIndex)
}

func TestFailedReadNeverLetsAPoorerIndexIn(t *testing.T) {
	s := newServer(t, Config{}, "program/debug/lld/demo.debug")
	rich := string(s.store.indexes[demoIndex])
	for failing := range 8 {
		s.store.asked, s.store.failOnly = nil, failing+1
		s.put("", corpus(t, "program/bin/lld/demo"))
		if string(s.store.indexes[demoIndex]) != rich {
			t.Fatalf("the failure of call %d let the stripped binary's index in", failing+1)
		}
	}
}
