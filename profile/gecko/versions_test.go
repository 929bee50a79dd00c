package gecko_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/gecko"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// These synthetic profiles all record main calling work twice, and main alone once. The call is
// main's last instruction, so its return address is the first byte of work.
const (
	listing = "0000000000000000 T __executable_start\n0000000000001000 T main\n0000000000001100 T work\n0000000000001200 T _etext\n"
	libs    = `[{"start":65536,"end":131072,"name":"/bin/app"}]`
	tabular = `{"name":"main","pid":7,"stringTable":["0x11100","0x11010","tick"],
		"samples":{"schema":{"time":0,"stack":1},"data":[[1,1],[2,1],[3,2]]},
		"markers":{"schema":{"name":0,"time":1,"data":2},"data":[
			[2,1,{"interval":"start","stack":{"samples":{"schema":{"stack":0},"data":[[0]]}}}],[2,3,{"interval":"end"}]]},
		"stackTable":{"schema":{"prefix":0,"frame":1},"data":[[null,0],[0,0],[null,1]]},
		"frameTable":{"schema":{"location":0,"line":1},"data":[[0],[1]]}}`
	funcs   = `"funcTable":{"length":1,"name":[0],"resource":[0]},"resourceTable":{"length":1,"lib":[0]}`
	frames  = `"frameTable":{"length":3,"address":[4351,4352,4112],"func":[0,0,0]}`
	stacks  = `"stackTable":{"length":3,"prefix":[null,0,null],"frame":[0,1,2]}`
	samples = `"samples":{"length":3,"stack":[1,1,2],"time":[1,2,3]}`
	app     = `"libs":[{"name":"app"}]`
)

func processed(version int, rest string) string {
	return `{"meta":{"preprocessedProfileVersion":` + strconv.Itoa(version) + `},` + rest + `}`
}

var rawV2 = `{"libs":` + strconv.Quote(libs) + `,"meta":{"version":2},"threads":[{"samples":[
	{"frames":[{"location":"0x11100"},{"location":"0x11100"}],"marker":["tick"]},
	{"frames":[{"location":"0x11100"},{"location":"0x11100"}]},{"frames":[{"location":"0X11010"}]}]}]}`

var rawV27 = `{"meta":{"version":27,"stackwalk":1},"libs":` + libs + `,"threads":[` + tabular + `]}`

var versions = map[string]string{
	"raw 2":              rawV2,
	"raw 3, child":       `{"meta":{"version":3,"stackwalk":1},"libs":"[]","threads":[` + strconv.Quote(rawV27) + `]}`,
	"raw 5, child":       `{"meta":{"version":5,"stackwalk":1},"libs":[],"threads":[],"processes":[` + rawV27 + `]}`,
	"raw 27":             rawV27,
	"raw, under profile": `{"profile":` + rawV27 + `}`,
	"raw, after bulk":    `{"counters":"` + strings.Repeat("x", 70_000) + `",` + rawV27[1:],
	"wrapper of samples": `{"format":"profileJSONWithSymbolicationTable,1","symbolicationTable":{"0":"main (in app) + 52","1":"work (in app)"},
		"profileJSON":[{"frames":[0,1],"extraInfo":{"time":1}},{"frames":[0,1]},{"frames":["0"]}]}`,
	"processed 36": processed(36, `"threads":[{"libs":`+libs+`,"stringArray":["0x1"],`+funcs+`,`+strings.Replace(frames, "4351", "4352", 1)+`,`+stacks+`,`+samples+`}]`),
	"processed 41": processed(41, app+`,"threads":[{"stringArray":["0x1"],`+funcs+`,`+frames+`,`+stacks+`,`+samples+`}]`),
	"processed 56": processed(56, app+`,"shared":{"stringArray":["0x1"]},"threads":[{`+funcs+`,`+frames+`,`+stacks+`,
		"samples":{"length":2,"stack":[1,2],"timeDeltas":[1,2],"weight":[2,1]}}]`),
	"processed 60": processed(60, app+`,"shared":{"stringArray":["0x1"],`+funcs+`,`+frames+`,`+stacks+`},"threads":[{`+samples+`}]`),
	"processed 70": processed(70, app+`,"threads":[{`+samples+`}],"shared":{"stringArray":["0x1"],"funcTable":{"name":[0],"resource":[-1]},
		"frameTable":{"address":[4351,4352,4112],"func":[0,0,0],"lib":[0,0,0]},"stackTable":{"prefixOffset":[0,1,0],"frame":[0,1,2]}}`),
}

func TestEveryVersionGivesTheSameStacks(t *testing.T) {
	for name, text := range versions {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(name, err)
		}
		// Sorted keys put rows before their schema, and the version after the libraries.
		sorted, _ := json.MarshalIndent(value, "", " ")
		for _, data := range [][]byte{[]byte(text), sorted} {
			t.Run(name, func(t *testing.T) {
				result := drop.Resolve(t, nil, input.Bytes("profile.json", data), input.Bytes("app.nm", []byte(listing)))
				if readtest.Want(t, result, map[string]int64{"main;work": 2, "main": 1}); len(result.Warnings) > 0 {
					t.Error(result.Warnings)
				}
			})
		}
	}
}

func TestChildTimesAndMarkers(t *testing.T) {
	child := strings.Replace(rawV27, `"version":27`, `"version":27,"startTime":1500`, 1)
	text := `{"meta":{"version":27,"stackwalk":1,"startTime":1000},"processes":[` + child + `]}`
	p := drop.Resolve(t, nil, input.Bytes("profile.json", []byte(text)), input.Bytes("app.nm", []byte(listing)))
	if p.Samples.Time[0] != 501 || len(p.Markers) != 1 || p.Markers[0].Start != 501 || p.Markers[0].End != 503 {
		t.Fatalf("times %v, markers %+v", p.Samples.Time, p.Markers)
	}
	if got := readtest.Spell(p.Profile, p.Markers[0].Stack); got != "main" {
		t.Errorf("the marker's stack is %s: its top is a return address in main", got)
	}
}

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		"load (chrome://a/b.js:96:7)":             "load|chrome://a/b.js|",
		"init (resource://a.mjs:57:7)[4]":         "init|resource://a.mjs|",
		"https://a.test:8080/b.js:9":              "https://a.test:8080/b.js:9|https://a.test:8080/b.js|",
		"values (self-hosted:440:22)":             "values|self-hosted|",
		"f(int) (in XUL) + 360":                   "f(int)||XUL",
		`g (in C:\Program Files (x86)\a.dll)`:     "g||a.dll",
		"Observe mozilla.org/service;1 port:8080": "Observe mozilla.org/service;1 port:8080||",
		"array[4]": "array[4]||",
	} {
		p := readtest.Text(t, `{"threads":[{"samples":[{"frames":[`+strconv.Quote(location)+`]}]}]}`)
		f := p.Funcs[p.AppendSites(nil, p.Samples.Stack[0])[0].Func]
		if got := p.Strings[f.Name] + "|" + p.Strings[f.File] + "|" + p.Modules[f.Module].Name; got != want {
			t.Errorf("%s is %s, want %s", location, got, want)
		}
	}
}

func TestBrokenTablesLoseNoSample(t *testing.T) {
	for _, change := range [][2]string{{"[[null,0],[0,0]", "[[1,0],[0,0]"}, {"[0,0],[null,1]", "[0,9],[null,1]"}, {"[3,2]", "[3,99]"}, {"[[0],[1]]", "[[0],[7]]"}} {
		p := readtest.Text(t, strings.Replace(rawV27, change[0], change[1], 1))
		if p.Total(0) != 3 || !strings.Contains(drop.Said(p), "(lost frames)") {
			t.Errorf("with %s: %d samples, and it said %q", change[1], p.Total(0), p.Warnings)
		}
	}
}

// flagged is synthetic. Script calls a label, which calls two functions inlined into a third.
// Each 9 is a filler that the flags leave out, as is the library of the first two frames.
const flagged = `{"meta":{"preprocessedProfileVersion":75},"libs":[{"name":"app"}],
	"threads":[{"samples":{"stack":[4,4,2],"timeDeltas":[1,1,1],"weight":null,"weightType":"samples"}}],
	"shared":{"stringArray":["run","label","main","mix","add","a.js","a.c"],"sources":{"filename":[5,6]},
	"stackTable":{"prefixOffset":[0,1,1,1,1],"frame":[0,1,2,3,4]},
	"frameTable":{"flags":[16,0,18,19,3],"address":[9,9,4112,4112,4112],"lib":[0,0,0,0,0],"func":[0,1,2,3,4],"line":[3,9,20,7,9]},
	"funcTable":{"name":[0,1,2,3,4],"source":[0,0,1,1,1],"flags":[9,0,8,8,8]}}}`

func TestFlagsTakeThePlaceOfNulls(t *testing.T) {
	p := readtest.Text(t, flagged)
	readtest.Want(t, p, map[string]int64{"run:3;label;main:20;mix:7;add": 2, "run:3;label;main:20": 1})
	var got []string
	for _, site := range p.AppendSites(nil, p.Samples.Stack[2]) {
		f := p.Funcs[site.Func]
		got = append(got, fmt.Sprint(p.Modules[f.Module].Name, "|", p.Strings[f.File], "|", f.Flags))
	}
	want := []string{fmt.Sprint("|a.js|", profile.Script), fmt.Sprint("||", profile.Pseudo), "app|a.c|0"}
	if !slices.Equal(got, want) || len(p.Warnings) > 0 {
		t.Errorf("got %q, want %q; warnings %q", got, want, p.Warnings)
	}
	// An address is one frame with its inline chain, or symbols would repeat the chain for each row.
	if leaf, outer := p.Stacks[p.Samples.Stack[0]], p.Stacks[p.Samples.Stack[2]]; leaf.Parent != outer.Parent {
		t.Errorf("the inlined calls are frames of their own, under %s", readtest.Spell(p.Profile, leaf.Parent))
	}
}

func TestANewerVersionIsFlaggedOrRefused(t *testing.T) {
	newer, newerRaw := strings.Replace(flagged, ":75", ":99", 1), strings.Replace(rawV27, ":27", ":99", 1)
	for _, text := range []string{newer, newerRaw} {
		if said := drop.Said(readtest.Text(t, text)); !strings.Contains(said, "version 99 is newer") {
			t.Error(said)
		}
	}
	for _, c := range [][3]string{
		{newer, `"flags":[16`, "frameTable.flags"}, {newer, `"flags":[9`, "funcTable.flags"}, {newer, `"address"`, "frameTable.address"},
		{newer, `"lib"`, "frameTable.lib"}, {newer, `"prefixOffset"`, "stackTable.prefixOffset"}, {newer, `"stack"`, "samples.stack"},
		{newer, `"weight"`, "samples.weight"}, {newer, `"filename"`, "sources.filename"}, {newer, `"stringArray"`, "stringArray"},
		{newerRaw, `"location"`, "frameTable.location"}, {flagged, `"flags":[16`, "frameTable.flags"},
	} {
		renamed := strings.Replace(c[0], c[1], `"x`+c[1][1:], 1)
		if _, err := gecko.Format.Read(input.Bytes("profile.json", []byte(renamed)), nil); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with no %s: %v", c[2], err)
		}
	}
}

func TestTheBinaryContainerReadsAsItsJSONDoes(t *testing.T) {
	const container = "samply-import/synthetic-lld-v75.jslb.gz"
	want := drop.Corpus(t, "samply-import/samply-lld.json.gz", "program/debug/lld")
	got := drop.Corpus(t, container, "program/debug/lld")
	if readtest.Want(t, got, readtest.Stacks(want.Profile)); len(got.Warnings) > 0 || !slices.Equal(got.Threads, want.Threads) {
		t.Errorf("threads %v, want %v; warnings %q", got.Threads, want.Threads, got.Warnings)
	}
	whole := fixture.Bytes(t, container)
	if _, err := gecko.Format.Read(input.Bytes("cut", whole[:len(whole)/2]), nil); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Error(err)
	}
}

func TestWhatIsSkippedIsCounted(t *testing.T) {
	for want, text := range map[string]string{
		"2 values where a process, a thread or a sample belongs; the first is at byte": strings.Replace(rawV27, "[2,1],[3,2]", `7,"x"`, 1),
		"1 value where a process": strings.Replace(rawV2, `"samples":[`, `"samples":[7,`, 1),
		"1 JSON document after":   rawV27 + "\n" + rawV27,
		`2 lines with no tag such as s- or c-, or above the first s-; the first is line 1: "c-lost"`: "c-lost\n" + tagged + "work\n",
	} {
		if said := drop.Said(readtest.Text(t, text)); !strings.Contains(said, want) {
			t.Errorf("it says %q, want %q", said, want)
		}
	}
}

const tagged = "m-Start\ns-main\nc-work\nr-1.5\ns-main\nc-work\ns-main\n"

func TestTextFormat(t *testing.T) {
	readtest.Want(t, readtest.Text(t, tagged), map[string]int64{"main;work": 2, "main": 1})
	readtest.Saved(t, tagged)
	readtest.Cuts(t, gecko.TextFormat, []byte(tagged), readtest.AtLineEnd)
}

func TestSavedAndCut(t *testing.T) {
	readtest.Saved(t, rawV27)
	readtest.Cuts(t, gecko.Format, []byte(flagged), nil)
	for _, name := range []string{"raw 2", "raw 3, child", "wrapper of samples", "processed 70"} {
		readtest.Cuts(t, gecko.Format, []byte(versions[name]), nil)
	}
}

func TestLimits(t *testing.T) {
	readtest.Refuses(t, gecko.Format, strings.Repeat(`{"processes":[`, 200), "256")
	readtest.Refuses(t, gecko.TextFormat, "s-a\n"+strings.Repeat("c-a\n", 65_536), "65,536")
}

func TestOtherJSONIsNotTaken(t *testing.T) {
	for _, text := range []string{`{"meta":{"version":2},"libs":["a"]}`, `{"threads":[{"frames":[]}]}`, `{"shared":{"frames":[]}}`, "# Notes\nText.\nMore.\n" + rawV27} {
		if head, _ := input.Bytes("a.json", []byte(text)).Head(); gecko.Format.Sniff(head) {
			t.Errorf("it takes %.40s", text)
		}
	}
}

func FuzzJSON(f *testing.F) {
	seeds := [][]byte{drop.Export(f, readtest.Text(f, richRaw), "firefox"), []byte(richRaw), []byte(flagged)}
	for _, text := range versions {
		if len(text) < 10_000 {
			seeds = append(seeds, bytes.Join(bytes.Fields([]byte(text)), []byte(" ")))
		}
	}
	readtest.Fuzz(f, gecko.Format, seeds...)
}

func FuzzText(f *testing.F) { readtest.Fuzz(f, gecko.TextFormat, []byte(tagged)) }
