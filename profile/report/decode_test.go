package report

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// tiny has a row in every table.
func tiny() *profile.Profile {
	b := build.New(build.Count)
	module := b.Module(profile.Module{
		Path: "/lib/a.so", Start: 0xffff_ffff_8100_0001, Files: []string{"a.nm"},
		Live:   &profile.LiveSymbols{Anchors: map[string]uint64{"f": 1}, Labels: []symtab.Symbol{{Name: "L", Kind: symtab.Label}}, Notes: []string{"cut"}},
		Report: profile.Report{Status: profile.Mismatch, Rejected: []profile.Rejected{{File: "a.debug", ID: "ab"}}},
	})
	b.Space(profile.Space{PID: 7, Mappings: []profile.Mapping{{Module: module}}})
	stack := b.Stack(b.Stack(0, b.NamedFrame("main", 0)), b.NamedFrame("größe", 0))
	b.TimedSample(stack, b.Thread(profile.Thread{Name: "main"}), 1.5, 1<<60+1)
	b.P.Markers = []profile.Marker{{Name: b.String("GC"), Start: 1, End: 2}}
	b.P.Crash = &profile.Crash{Text: "#0 main", WithoutRules: []string{"app"}, Spans: []profile.Span{{Start: 3, End: 7, Frame: 1, Given: 1, Style: "s", Opening: "o", Separator: "\n", Before: "b", After: "a", Quoted: true}}}
	b.Fact("version", 3)
	b.Warnf("lost")
	return b.P
}

func encoded(t testing.TB, p *profile.Profile) []byte {
	var data bytes.Buffer
	if err := Encode(&data, p); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

type announced struct {
	bytes.Buffer
	size int
}

func (a *announced) Grow(size int) { a.size = size }

func TestTheAnnouncedSizeIsExact(t *testing.T) {
	for _, p := range []*profile.Profile{tiny(), build.New(build.Count).P} {
		var w announced
		if err := Encode(&w, p); err != nil || w.size != w.Len() {
			t.Errorf("announced %d bytes and wrote %d: %v", w.size, w.Len(), err)
		}
	}
}

func TestAddressesAndWeightsKeepAllTheirBits(t *testing.T) {
	p, err := decode(encoded(t, tiny()))
	if err != nil {
		t.Fatal(err)
	}
	if p.Modules[1].Start != 0xffff_ffff_8100_0001 || p.Total(0) != 1<<60+1 {
		t.Errorf("start %#x, weight %d", p.Modules[1].Start, p.Total(0))
	}
}

func TestCrashAndLiveSymbolsAreKeptWhole(t *testing.T) {
	saved := tiny()
	p, err := decode(encoded(t, saved))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(p.Crash, saved.Crash) || !reflect.DeepEqual(p.Modules[1].Live, saved.Modules[1].Live) {
		t.Errorf("got %+v and %+v", p.Crash, p.Modules[1].Live)
	}
}

func TestDataCutAtAnyByteIsRefused(t *testing.T) {
	data := encoded(t, tiny())
	for size := range data {
		if _, err := decode(data[:size]); err == nil {
			t.Fatalf("data cut at %d of %d bytes was read", size, len(data))
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	header := func(data []byte, name string) []byte { return data[bytes.Index(data, []byte(name+"\x00"))+nameSize:] }
	for want, damage := range map[string]func(data []byte){
		"use a newer symdrop":        func(data []byte) { data[len(magic)]++ },
		"does not hold 16777218 row": func(data []byte) { header(data, "module.name")[3] = 1 },
		"50 million samples":         func(data []byte) { header(data, "sample.stack")[3] = 0x7f },
		"lies outside it":            func(data []byte) { header(data, "string.text")[8+7] = 1 },
		"span 0 refers to a row":     func(data []byte) { header(data, "span.end")[8] = 8 },
		"live module 0 refers":       func(data []byte) { header(data, "live.module")[8] = 9 },
		"live symbol 0 has":          func(data []byte) { header(data, "liveSymbol.kind")[8] = 9 },
		"stack 1 refers to a row":    func(data []byte) { binary.LittleEndian.PutUint32(header(data, "stack.parent")[8+4:], 2) },
	} {
		data := encoded(t, tiny())
		damage(data)
		if _, err := decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyOptionalColumnsMayBeAbsent(t *testing.T) {
	saved := tiny()
	saved.Frames[1].Guessed = true
	without := func(name string) []byte {
		return bytes.Replace(encoded(t, saved), []byte(name+"\x00"), []byte(strings.ToUpper(name)+"\x00"), 1)
	}
	if p, err := decode(encoded(t, saved)); err != nil || !p.Frames[1].Guessed {
		t.Errorf("an optional column is not read: %v", err)
	}
	if p, err := decode(without("frame.guessed")); err != nil || p.Frames[1].Guessed || p.Frames[1].Site == 0 {
		t.Errorf("data without an optional column is misread: %v", err)
	}
	if _, err := decode(without("frame.return")); err == nil || !strings.Contains(err.Error(), "frame.return is missing") {
		t.Errorf("without a required column: %v", err)
	}
}

func TestDepthsAreLimited(t *testing.T) {
	deepStack, deepChain := tiny(), tiny()
	for range build.MaxStackDepth {
		deepStack.Stacks = append(deepStack.Stacks, profile.Stack{Parent: profile.StackID(len(deepStack.Stacks) - 1), Frame: 1})
	}
	for range build.MaxInlineDepth + 1 {
		deepChain.Sites = append(deepChain.Sites, profile.Site{Outer: profile.SiteID(len(deepChain.Sites) - 1)})
	}
	for _, p := range []*profile.Profile{deepStack, deepChain} {
		if _, err := decode(encoded(t, p)); !errors.Is(err, input.ErrLimit) {
			t.Errorf("got %v, want a limit", err)
		}
	}
}

// FuzzRead takes its input both as bare columns and as a page, since few changes survive gzip's checksum.
func FuzzRead(f *testing.F) {
	var page bytes.Buffer
	if err := write(&page, tiny(), []byte(signature+placeholder)); err != nil {
		f.Fatal(err)
	}
	f.Add(page.Bytes())
	f.Add(encoded(f, tiny()))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := decode(data)
		if err != nil {
			p, err = read(input.Bytes("fuzz.html", data), nil)
		}
		if err != nil {
			return
		}
		if _, err := decode(encoded(t, p)); err != nil {
			t.Errorf("what was read cannot be saved and read again: %v", err)
		}
	})
}
