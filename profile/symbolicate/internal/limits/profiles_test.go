package limits

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture"
)

const (
	geckoHead      = `{"meta":{"version":2,"stackwalk":1},"threads":[{"samples":`
	geckoTableHead = `{"meta":{"preprocessedProfileVersion":49},"threads":[{"samples":{"stack":[`
	speedscopeHead = `{"shared":{"frames":[{"name":"f"}]},"profiles":[{"unit":"none",`
	cogHead        = `{"format":"cog-profile","version":1,"wordSize":8,"modules":[{"name":"vm","address":"0x1000","size":"0x1000"}],"samples":[`
	v8Head         = `{"nodes":[{"id":1,"callFrame":{"functionName":"f"}}],"samples":[`
	ipsHead        = `{"bug_type":"309"}` + "\n" + `{"procName":"demo","threads":[{"frames":[`
	heapHead       = "heap profile: 1: 8 [1: 8] @ heapprofile\n"
	jemallocHead   = "heap_v2/1\n  t*: 1: 8 [0: 0]\n"
	jslbHead       = "\xdc\xdfJSLB\x01\x00"
	perfHeader     = "demo 1 1.000001: 1 cycles:\n"
	perfFrame      = "\t            1000 main (/demo)\n"
	glibcFrame     = "./demo(+0x1000)[0x555555555000]\n"

	// pprofType is a sample type, and pprofHead adds the strings that name it and a location.
	pprofType = "\x0a\x04\x08\x01\x10\x02"
	pprofHead = pprofType + "\x32\x00\x32\x07samples\x32\x05count" + "\x22\x04\x08\x01\x18\x10"

	tamarinTimeSample = uint32(0x55555555)
)

var (
	gperftoolsHead = little(0, 3, 0, 10_000, 0)
	// perfPipeHead describes one event whose samples hold only an instruction pointer.
	perfPipeHead = "PERFILE2" + little(16, uint32(64), uint16(0), uint16(72), uint32(1), uint32(64), 0, 0, 1, [4]uint64{})
)

// lineProfiles and otherProfiles are sound recordings of any length, one sample to a unit.
var (
	lineProfiles = map[string]stream{
		"perf.txt":    {"", perfHeader + perfFrame + "\n"},
		"a.folded":    {"", "a;b 1\n"},
		"gecko.txt":   {"s-a\nc-b\n", "s-a\n"},
		"alloc.heap":  {heapHead, "1:8[1:8]@ 1\n"},
		"jeprof.heap": {jemallocHead, "@ 0x1\n t*: 1: 8 [0: 0]\n"},
	}
	otherProfiles = map[string]stream{
		"perf.data":       {perfPipeHead, little(uint32(9), uint16(2), uint16(16), 0x1000)},
		"gecko-2012.json": {geckoHead + `[{"frames":["f"]},`, "{},"},
		"gecko.json":      {geckoTableHead, "0,"},
		"a.cpuprofile":    {v8Head, "1,"},
		"sampled.json":    {speedscopeHead + `"type":"sampled","samples":[`, "[],"},
		"a.cog.json":      {cogHead, `["0x1",1],`},
		"cpu.pb":          {pprofHead, "\x12\x02\x10\x01"},
		"cpu.prof":        {gperftoolsHead, little(1, 1, 0x1000)},
		"tamarin.bin":     {"", little(1, tamarinTimeSample, uint32(0))},
	}
	crashTexts = map[string]stream{
		"backtrace.txt": {"", glibcFrame + "next\n"},
		"addresses.txt": {"", "0x1000\n"},
		"demo.ips":      {ipsHead, `{"imageOffset":1,"imageIndex":0},`},
	}
)

func joined(groups ...map[string]stream) map[string]stream {
	all := map[string]stream{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return all
}

// thenLine returns streams that fill a file's head as these do, and then never end a line.
func thenLine(streams map[string]stream) map[string]stream {
	long := map[string]stream{}
	for name, s := range streams {
		long[name] = stream{s.head + s.units(64*kiB), "x"}
	}
	return long
}

const reportHead = "<!doctype html>\n" + `<meta name="generator" content="symdrop report">`

func TestProfileSize(t *testing.T) {
	capped(t, "as stored", smallCap, func(t *testing.T) {
		for name, s := range joined(lineProfiles, otherProfiles, crashTexts, map[string]stream{"a.html": {reportHead, " "}}) {
			refused(t, s.file(name, 4*giB+1), "4 GiB for a profile", miB)
		}
	})
	// These readers keep nothing of the filling, so only the limit stops them.
	for name, s := range map[string]stream{
		"a.folded":    {lineProfiles["a.folded"].units(64 * kiB), strings.Repeat("#", miB) + "\n"},
		"perf.data":   {perfPipeHead, little(uint32(68), uint16(0), uint16(32*kiB), [32*kiB - 8]byte{})},
		"gecko.json":  {geckoTableHead, " "},
		"tamarin.bin": {otherProfiles["tamarin.bin"].unit, "\x00"},
	} {
		capped(t, "unpacked "+name, smallCap, func(t *testing.T) {
			skipUnlessLarge(t)
			refused(t, s.diluted(name, 5*giB), "4 GiB unpacked", 256*miB)
		})
	}
}

func TestSamples(t *testing.T) {
	refusedEach(t, joined(lineProfiles, otherProfiles), "50 million", 8*giB, 8*giB)
}

func TestStackDepth(t *testing.T) {
	refusedEach(t, map[string]stream{
		"perf.txt":     {perfHeader, perfFrame},
		"a.folded":     {lineProfiles["a.folded"].units(64 * kiB), strings.Repeat("a;", 4*miB) + "a 1\n"},
		"gecko.txt":    {"s-a\n", "c-b\n"},
		"alloc.heap":   {heapHead, "1:8[1:8]@" + strings.Repeat(" 1", 2*miB) + "\n"},
		"jeprof.heap":  {jemallocHead, "@" + strings.Repeat(" 0x1", miB) + "\n t*: 1: 8 [0: 0]\n"},
		"gecko.json":   {geckoHead + `[{"frames":[`, `"f",`},
		"sampled.json": {speedscopeHead + `"type":"sampled","samples":[[`, "0,"},
		"evented.json": {speedscopeHead + `"type":"evented","events":[`, `{"type":"O","at":0,"frame":0},`},
		"cpu.prof":     {gperftoolsHead + little(1, 1<<60), "\x01"},
		"tamarin.bin":  {little(1, tamarinTimeSample, uint32(1<<20)), "\x01"},
	}, "65,536", smallCap, 128*miB)

	for name, s := range map[string]stream{
		"cpu.pb":        {pprofHead + "\x12\x85\x80\x80\x08\x0a\x80\x80\x80\x08", "\x01"}, // A sample of 2^24 locations.
		"backtrace.txt": {"", glibcFrame},
		"demo.ips":      crashTexts["demo.ips"],
	} {
		capped(t, name, 2*smallCap, func(t *testing.T) { refused(t, s.file(name, int64(len(s.head))+16*miB), "65,536", 64*miB) })
	}
}

func TestJSONNesting(t *testing.T) {
	streams := map[string]stream{}
	for name, head := range map[string]string{
		"gecko.json": geckoTableHead, "gecko-2012.json": geckoHead + `[{"frames":[`, "a.cpuprofile": v8Head,
		"a.cog.json": cogHead + `],"more":`, "sampled.json": speedscopeHead + `"type":"sampled","samples":`,
	} {
		streams[name] = stream{head, "["}
	}
	streams["processes.json"] = stream{`{"meta":{"stackwalk":1},`, `"processes":[{`}
	streams["wrapped.cpuprofile"] = stream{`{"timeDeltas":[],`, `"profile":{`}
	refusedEach(t, streams, "256", smallCap, 8*miB)
	capped(t, "demo.ips", smallCap, func(t *testing.T) {
		refused(t, stream{ipsHead + `{"more":`, "["}.file("demo.ips", 16*miB), "256", 32*miB)
	})
}

func TestProfileLine(t *testing.T) {
	refusedEach(t, thenLine(lineProfiles), "16 MiB", smallCap, 64*miB)
	for name, s := range thenLine(crashTexts) {
		if name != "demo.ips" {
			capped(t, name, smallCap, func(t *testing.T) { refused(t, s.file(name, 17*miB), "16 MiB", 64*miB) })
		}
	}
}

func TestCrashText(t *testing.T) {
	for name, s := range crashTexts {
		capped(t, name, smallCap, func(t *testing.T) { refused(t, s.file(name, 256*miB+1), "256 MiB", miB) })
	}
	capped(t, "unpacked", smallCap, func(t *testing.T) {
		skipUnlessLarge(t)
		refused(t, crashTexts["backtrace.txt"].diluted("backtrace.txt", giB), "256 MiB", 256*miB)
	})
	for name, s := range joined(crashTexts, map[string]stream{"demo.ips": {ipsHead, `{}]},{"frames":[`}}) {
		capped(t, "frames of "+name, 2*giB, func(t *testing.T) { refused(t, s.file(name, 64*miB), "a million frames", 128*miB) })
	}
}

func TestPprof(t *testing.T) {
	refusedEach(t, map[string]stream{"types.pb": {pprofHead, pprofType}}, "256", smallCap, 8*miB)
	refusedEach(t, map[string]stream{"record.pb": {pprofHead + "\x12\xff\xff\xff\xff\x07", "\x01"}}, "64 MiB", smallCap, 128*miB)
	refusedEach(t, map[string]stream{"wide.pb": {pprofHead + strings.Repeat(pprofType, 255), "\x12\x00"}}, "200 million", 8*giB, 8*giB)
}

func TestPerfRecords(t *testing.T) {
	comm := little(uint32(3), uint16(0), uint16(24), int32(1), int32(1), [8]byte{'a'})
	refusedEach(t, map[string]stream{"mappings": {perfPipeHead, comm}}, "5 million", 4*giB, giB)
	compressed := little(uint32(81), uint16(0), uint16(8+len(wideZstd))) + wideZstd
	refusedEach(t, map[string]stream{"window": {perfPipeHead, compressed}}, "128 MiB", smallCap, 4*miB)
}

func TestJSONValue(t *testing.T) {
	refusedEach(t, map[string]stream{"a.cog.json": {cogHead + `],"arch":"`, "x"}}, "1 GiB", 4*giB, 2*giB)
}

func TestSavedReport(t *testing.T) {
	capped(t, "as stored", smallCap, func(t *testing.T) { refused(t, stream{reportHead, " "}.file("a.html", giB+1), "1 GiB", miB) })
	capped(t, "unpacked", smallCap, func(t *testing.T) { refused(t, stream{reportHead, " "}.bomb("a.html", 2*giB), "1 GiB", 8*miB) })
}

func TestJSLB(t *testing.T) {
	container := stream{jslbHead, "\x00"}
	capped(t, "as stored", smallCap, func(t *testing.T) { refused(t, container.file("a.jslb", giB+1), "1 GiB", miB) })
	capped(t, "unpacked", smallCap, func(t *testing.T) { refused(t, container.bomb("a.jslb", 2*giB), "1 GiB", 8*miB) })
}

func TestEmptyDescriptions(t *testing.T) {
	refusedEach(t, map[string]stream{"threads.json": {geckoHead + "[]},", "{},"}}, "500,000", bombCap, 8*miB)
	refusedEach(t, map[string]stream{"a.cpuprofile": {v8Head + `1],"nodes":[`, "{},"}}, "5 million", 4*giB, 32*miB)
}

func TestLongEmptyDescriptions(t *testing.T) {
	fixture.Long(t)
	refusedEach(t, map[string]stream{
		"processes.json":  {geckoHead + `[]}],"processes":[`, "{},"},
		"in strings.json": {geckoHead + "[]},", `"{\"threads\":[{},{},{}]}",`},
		"libs.json":       {geckoHead + `[]}],"libs":[`, "{},"},
		"categories.json": {geckoHead + `[]}],"meta":{"categories":[`, "{},"},
		"speedscope.json": {speedscopeHead + `"type":"sampled"},`, "{},"},
	}, "500,000", bombCap, 16*miB)
}

func TestMergedSamples(t *testing.T) {
	capped(t, "three of 26 million", 8*giB, func(t *testing.T) {
		session, names := symbolicate.NewSession(symbolicate.Options{}), []string{"a", "b", "c"}
		for _, name := range names {
			_ = session.Add(symbolicate.Source{File: lineProfiles["a.folded"].file(name, 6*26_000_000)}) // Merge fails without it.
		}
		if _, err := session.Merge(names...); !strings.Contains(fmt.Sprint(err), "with b, the profile is over the limit of 50 million") {
			t.Errorf("got %v, want a refusal at the second", err)
		}
	})
}
