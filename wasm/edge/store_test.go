package edge

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// largeSymbols is a synthetic Breakpad file for demo whose index takes several pages.
func largeSymbols(prefix string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "MODULE Linux x86_64 %s demo\n", demoID)
	for i := range uint64(10_000) {
		fmt.Fprintf(&text, "FUNC %x 10 0 %s%d_%x\n", 16*i, prefix, i, i*i*0x9e3779b97f4a7c15)
	}
	return text.String()
}

func frameIn(function int) string {
	return strings.Replace(oneFrame, "11315", fmt.Sprint(16*function), 1)
}

func TestCacheSparesTheStore(t *testing.T) {
	s := newServer(t, Config{})
	s.put("", largeSymbols("f")).want(200, demoIndex)
	s.restart()
	var requests sync.WaitGroup
	for _, function := range []int{0, 3333, 6666, 9999} {
		requests.Go(func() { s.v5(frameIn(function)).want(200, fmt.Sprintf(`"f%d_`, function)) })
	}
	requests.Wait()
	cold := len(s.store.asked)
	s.v5(frameIn(9999)).want(200, `"f9999_`)
	if cold > 8 || len(s.store.asked) != cold {
		t.Errorf("%d reads when cold, and %d more when warm", cold, len(s.store.asked)-cold)
	}
}

func TestCacheIsBounded(t *testing.T) {
	c := &NewHandler(Config{}).(*handler).cache
	data := make([]byte, pageSize)
	for number := range int64(2 * cacheBytes / pageSize) {
		c.put(&page{pageKey: pageKey{number: number}, data: data})
		if c.get(pageKey{number: 0}) == nil {
			t.Fatal("the page in use was dropped")
		}
	}
	if len(c.pages)*pageSize > cacheBytes || c.get(pageKey{number: 1}) != nil {
		t.Errorf("%d pages are kept", len(c.pages))
	}
}

func TestIndexReplacedElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, Config{})
		other := *s
		other.restart()
		other.put("", largeSymbols("old")).want(200, demoIndex)
		s.v5(frameIn(0)).want(200, `"old0_`)
		other.put("", largeSymbols("new")).want(200, demoIndex)
		s.v5(frameIn(9999)).want(200, `"new9999_`)

		other.put("", largeSymbols("last")).want(200, demoIndex)
		time.Sleep(freshFor)
		s.v5(frameIn(9999)).want(200, `"last9999_`)
	})
}

const backtrace = "./demo(+0x2c34)[0x55d0c8a02c34]\n./demo(+0x27000)[0x55d0c8a27000]\n"

func TestStoreFailureIsNeverNotFound(t *testing.T) {
	s := newServer(t, Config{})
	s.put("", largeSymbols("f")).want(200, demoIndex)
	s.store.err = errors.New("the disk is on fire")
	for s.store.okFor = range 2 {
		s.restart()
		s.v5(frameIn(9999)).want(502, "the disk is on fire")
		s.restart()
		s.post("?symbols=demo="+demoID, backtrace).want(502, "the disk is on fire")
		s.restart()
		s.put("", corpus(t, "breakpad/demo/"+demoID+"/demo.sym")).want(502, "the disk is on fire")
	}
	s.store.err = nil
	s.v5(frameIn(9999)).want(200, `"f9999_`)
}

func TestDamagedIndexIsAServerError(t *testing.T) {
	s := newServer(t, Config{}, "breakpad")
	sound := s.store.indexes[demoIndex]
	changed := func(at int) []byte {
		data := bytes.Clone(sound)
		data[at]++
		return data
	}
	another := s.store.indexes["81A4B1421F116901405597FF7EA8A5E20.symidx"]
	for _, damaged := range [][]byte{{}, sound[:len(sound)-1], changed(0), changed(45), changed(len(sound) / 2), another} {
		s.store.indexes[demoIndex] = damaged
		s.restart()
		s.v5(oneFrame).want(500, demoIndex+" is damaged")
		s.post("?symbols=demo="+demoID, backtrace).want(500, demoIndex+" is damaged")
	}
	s.put("", string(sound)).want(200, `"stored":["`+demoIndex)
	s.v5(oneFrame).want(200, "dump_and_exit")

	served := sources(t, "breakpad/libgeom.so")
	served[0].File = input.Bytes("demo.symidx", changed(len(sound)/2))
	s = newServer(t, Config{Symbols: served})
	for range 2 {
		s.v5(oneFrame).want(500, "demo.symidx is damaged")
		s.post("", backtrace).want(500, "demo.symidx is damaged")
	}
}

func TestUploads(t *testing.T) {
	s := newServer(t, Config{})
	s.v5(oneFrame).want(200, demoID+`":false`)
	body, contentType := form(t, fixture.Files(t, "program/bin/lld/demo", "program/debug/lld/demo.debug")...)
	s.put("", body, "Content-Type", contentType).want(200, `{"stored":["`+demoIndex+`"],"kept":[],"warnings":[]}`)
	s.put("", corpus(t, "program/bin/lld/demo")).want(200, `{"stored":[],"kept":["`+demoIndex+`"]`)
	s.v5(oneFrame).want(200, `"line":55`)

	index := string(s.store.indexes[demoIndex])
	s = newServer(t, Config{})
	s.put("", index[:len(index)-1]+"\x55").want(400, "fails its checksum")
	s.put("", "hello").want(400, "no profile, crash report or symbol file")
	s.put("", "").want(400, "empty")
	s.put("", backtrace).want(400, "it is a profile")
	s.put("", corpus(t, "program/debug/lld/demo.debug")[:20_000]).want(400, "")
	s.put("", corpus(t, "program/debug/lld/demo.nm")).want(400, "add ?name=")
	s.put("", body[:len(body)-10], "Content-Type", contentType).want(400, "did not arrive whole")
	if len(s.store.indexes) > 0 {
		t.Errorf("%d refused uploads were stored", len(s.store.indexes))
	}
	s.put("", gzipped(index)).want(200, demoIndex)
	if string(s.store.indexes[demoIndex]) != index {
		t.Error("the index was not stored as it was written")
	}
	s.put(`?name=../../a%5Cb:c.nm`, corpus(t, "program/debug/lld/demo.nm")).want(200, "name-")
	s.checkNamesArePlain()
}
