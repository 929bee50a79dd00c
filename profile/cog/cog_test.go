package cog_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/cog"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const example64 = "cog/example/synthetic-64.cog.json"

func resolveExample(t *testing.T, f input.File, settings input.Settings) *symbolicate.Result {
	listings := slices.DeleteFunc(fixture.Files(t, "cog"), func(f input.File) bool { return !strings.HasSuffix(f.Base(), ".txt") })
	return drop.Resolve(t, settings, f, listings...)
}

func wantSelf(t *testing.T, result *symbolicate.Result, by string, want map[string]int64) {
	t.Helper()
	got := drop.Self(t, result, symbolicate.TopOptions{By: by})
	for name, count := range want {
		if got[name] != count {
			t.Errorf("by %s, %s has %d samples, want %d; all: %v", by, name, got[name], count, got)
		}
	}
}

func TestEveryPC(t *testing.T) {
	for _, name := range []string{"cog/example/synthetic-64", "cog/example/synthetic-32"} {
		result := resolveExample(t, fixture.File(t, name+".cog.json"), nil)
		expected := fixture.Rows(fixture.Bytes(t, name+".expected.tsv"))[1:]
		if len(expected) != len(result.Samples.Stack) {
			t.Fatalf("%s has %d samples, want %d", name, len(result.Samples.Stack), len(expected))
		}
		for i, want := range expected {
			pc, _ := input.Hex(want[0])
			// The table has a column for labels and one for spans, of which at most one is filled.
			want = append(want[:6], want[6]+want[7])
			got := []string{want[0], strconv.FormatInt(result.Samples.Weights[0][i], 10), "", "", "", "", ""}
			places, err := result.At(pc)
			if err != nil {
				t.Fatal(err)
			}
			for _, place := range places {
				if got[2] = place.Module; len(place.Frames) > 0 {
					got[3], got[5], got[6] = place.Frames[0].Function, fmt.Sprintf("%#x", place.Offset), place.Label
				}
			}
			for symbol := range result.Symbols(symbolicate.Query{Kinds: []string{"public", "private"}, From: pc, To: pc + 1}) {
				if symbol.Name == got[3] {
					got[4] = symbol.Kind
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if module := result.Frames[result.Stacks[result.Samples.Stack[i]].Frame].Module; result.Modules[module].Name != want[2] {
				t.Errorf("the sample at %s counts under %q, want %q", want[0], result.Modules[module].Name, want[2])
			}
		}
	}
}

func TestTotals(t *testing.T) {
	result := resolveExample(t, fixture.File(t, example64), nil)
	if result.Total(0) != 209 {
		t.Errorf("%d samples, want 209", result.Total(0))
	}
	wantSelf(t, result, "group", map[string]int64{"generated code": 93, "VM": 70, "other libraries": 31, "not in any function": 15})
	wantSelf(t, result, "function", map[string]int64{"Integer>>benchFib": 64, "interpret": 50, "copyAndForward": 12})
	wantSelf(t, result, "label", map[string]int64{
		"Integer>>benchFib 0-33": 5, "Integer>>benchFib 33-41": 40, "Integer>>benchFib 41-46": 15, "Integer>>benchFib 46-end": 4,
		"split_helper": 2, "split_helper Lretry": 5, "split_helper Ldone": 3,
	})
	ranking, _ := symbolicate.Top(result.Profile, symbolicate.TopOptions{})
	namesakes := slices.DeleteFunc(ranking.Rows, func(row symbolicate.Row) bool { return row.Function != "copyBits" })
	if len(namesakes) != 2 || namesakes[0].Self != 3 || namesakes[1].Self != 2 {
		t.Errorf("the two copyBits are %+v, want 3 and 2 samples", namesakes)
	}
	for _, want := range []string{"inconsistent slide", "filtered", "libsplit.dylib1.nm.txt"} {
		if !strings.Contains(drop.Said(result), want) {
			t.Errorf("nothing says %q in:\n%s", want, drop.Said(result))
		}
	}
}

func TestSlides(t *testing.T) {
	result := resolveExample(t, fixture.File(t, example64), nil)
	for _, c := range []struct {
		module, function string
		start            uint64
	}{
		{"Squeak", "warning", 0x1000077c0 + 0x4a3c000},
		{"MD5Plugin", "getModuleName", 0x3552 + 0x10c200000},
		{"libcache.dylib", "cache_init", 0xf00 + 0x7fff90000000},
		{"libsplit.dylib", "split_open", 0x1040 + 0x10d000000},
		{"libsplit.dylib", "split_read", 0x1300 + 0x10d001000},
		{"libsplit.dylib", "split_hidden", 0},
	} {
		if got := symbolNamed(result, c.module, c.function); uint64(got.Start) != c.start {
			t.Errorf("%s starts at %#x, want %#x", c.function, uint64(got.Start), c.start)
		}
	}
	if end := symbolNamed(result, "libsplit.dylib", "split_tail").End; end != 0x10d002500 {
		t.Errorf("split_tail ends at %#x, want the end that the size listing gives", uint64(end))
	}
	if marker := symbolNamed(result, "Squeak.CogCode", "methodZoneBase"); marker.Start != 0x110001000 || marker.End != marker.Start {
		t.Errorf("the marker is %+v, want it listed and empty", marker)
	}
}

func symbolNamed(result *symbolicate.Result, module, name string) symbolicate.Symbol {
	for symbol := range result.Symbols(symbolicate.Query{Module: module, Text: name}) {
		if symbol.Name == name {
			return symbol
		}
	}
	return symbolicate.Symbol{}
}

func TestModulesAreListedByStart(t *testing.T) {
	var names []string
	for module := range resolveExample(t, fixture.File(t, example64), nil).Symbols(symbolicate.Query{Kinds: []string{"module"}}) {
		names = append(names, module.Name)
	}
	want := []string{"libnotext.dylib", "Squeak", "MD5Plugin", "libsplit.dylib", "libsplit.dylib1", "CogCode", "libcache.dylib", "HIToolbox"}
	if !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestFilter(t *testing.T) {
	result := resolveExample(t, fixture.File(t, example64), input.Settings{"skip-modules": "Squeak, libcache"})
	wantSelf(t, result, "function", map[string]int64{"interpret": 50, "cache_get": 0, "0x7fff90000f90": 3})
}

func TestSavedForms(t *testing.T) {
	text := string(fixture.Bytes(t, example64))
	want := drop.Self(t, resolveExample(t, fixture.File(t, example64), nil), symbolicate.TopOptions{})
	forms := fixture.Saved(text)
	forms["upper case"] = []byte(strings.NewReplacer("0x104a4388e", "0X104A4388E", "0xfa070", "0xFA070").Replace(text))
	for form, data := range forms {
		if got := drop.Self(t, resolveExample(t, input.Bytes("run.json", data), nil), symbolicate.TopOptions{}); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", form, got, want)
		}
	}
}

func TestFrozenSample(t *testing.T) {
	frozen := fixture.Disk(t, filepath.Join(fixture.Root(t), "testdata/frozen/v1.cog.json"))
	listing := input.Bytes("vm.nm.txt", []byte("0000000100000000 T __mh_execute_header\n0000000100003000 T _interpret\n"))
	wantSelf(t, drop.Resolve(t, nil, frozen, listing), "label", map[string]int64{
		"interpret": 1, "ceSend0Args": 2, "Point>>dist: 25-end": 3, "[] in Point>>dist:": 4, "OpenPIC x": 5,
		"cPIC y - 1 (nil->doesNotUnderstand:)": 6,
	})
}

func TestCutAtAnyByte(t *testing.T) {
	data := fixture.Bytes(t, example64)
	kept := 0
	for size := range len(strings.TrimSpace(string(data))) {
		p, err := cog.Format.Read(input.Bytes("cut", data[:size]), nil)
		if err == nil && len(p.Warnings) == 0 {
			t.Fatalf("cut to %d bytes, it passes for whole", size)
		}
		if err == nil {
			kept++
		}
	}
	if kept == 0 {
		t.Error("no cut file kept its samples")
	}
}

func TestRefusals(t *testing.T) {
	text := string(fixture.Bytes(t, "cog/example/synthetic-32.cog.json"))
	for _, c := range [][3]string{
		{`"version": 1`, `"version": 2`, "version 2"},
		{`"wordSize": 4`, `"wordSize": 2`, "4 or 8"},
		{`"0x90001000", "size"`, `2415923200, "size"`, "hex digits"},
		{`"0x10001000", 2`, `"0x10001000", -2`, "whole number"},
		{`"0x10001000", 2`, `"0x10001000", 9223372036854775807`, "over the limit"},
		{`"intel"`, strings.Repeat("[", 300), "over the limit"},
	} {
		_, err := cog.Format.Read(input.Bytes("bad", []byte(strings.Replace(text, c[0], c[1], 1))), nil)
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.40s: got %v, want %q", c[1], err, c[2])
		}
	}
}
