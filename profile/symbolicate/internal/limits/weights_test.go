package limits

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const (
	// Twice this count is 2^63, one more than fits.
	half     = "4611686018427387904"
	tooLarge = "18446744073709551617"
)

func geckoOf(weights string) string {
	return `{"meta":{"preprocessedProfileVersion":49},"threads":[{"samples":{"length":2,"stack":[null,null],"weight":[` + weights + `]}}]}`
}

func v8Of(first, second string) string {
	return `{"nodes":[{"id":1,"callFrame":{"functionName":"f"},"hitCount":` + first +
		`},{"id":2,"callFrame":{"functionName":"g"},"hitCount":` + second + `}],"startTime":0,"endTime":1}`
}

func TestCountsThatWouldWrapAreRefused(t *testing.T) {
	pprofSample := "\x12\x0c\x08\x01\x10" + string(binary.AppendUvarint(nil, 1<<62))
	sampled := speedscopeHead + `"type":"sampled","samples":[[0],[0]],"weights":[`
	for name, content := range map[string]string{
		"sum.folded":        "a;b " + half + "\na;c " + half + "\n",
		"signs.folded":      "a;b " + half + "\na;c -" + half + "\n",
		"one.folded":        "a;b 1\na;c " + tooLarge + "\n",
		"fraction.folded":   "a;b 1\na;c " + tooLarge + ".5\n",
		"sum.json":          sampled + half + "," + half + "]}]}",
		"one.json":          sampled + "1,1e19]}]}",
		"sum.gecko.json":    geckoOf(half + "," + half),
		"one.gecko.json":    geckoOf("1,1e19"),
		"sum.cpuprofile":    v8Of(half, half),
		"one.cpuprofile":    v8Of("1", "1e19"),
		"sum.cog.json":      cogHead + `["0x1000",` + half + `],["0x1001",` + half + `]]}`,
		"sum.pb":            pprofHead + pprofSample + pprofSample,
		"sum.heap":          heapHead + strings.Repeat("1:"+half+"[1:8]@ 0x1\n", 2),
		"one.heap":          heapHead + "1:8[1:8]@ 0x1\n1:" + tooLarge + "[1:8]@ 0x1\n",
		"unsampled.heap":    "heap profile: 1: 8 [1: 8] @ heap_v2/524288\n" + half + ":" + half + "[1:8]@ 0x1\n",
		"sum.prof":          gperftoolsHead + little(1<<62, 1, 0x1000, 1<<62, 1, 0x1001, 0, 1, 0),
		"period.prof":       gperftoolsHead + little(1<<50, 1, 0x1000, 0, 1, 0),
		"unsigned.prof":     gperftoolsHead + little(-1, 1, 0x1000, 0, 1, 0),
		"saved before.html": heavyReport(t),
	} {
		t.Run(name, func(t *testing.T) { refused(t, input.Bytes(name, []byte(content)), "63 bits", miB) })
	}
}

// heavyReport returns a saved report whose counts wrap round, as the first release could write one.
func heavyReport(t *testing.T) string {
	p := drop.Resolve(t, nil, input.Bytes("a.folded", []byte("a;b 1\na;c 1\n"))).Profile
	p.Samples.Weights[0] = []int64{1 << 62, 1 << 62}
	var page bytes.Buffer
	if err := report.ExportWith([]byte(reportHead+"<!--symdrop:data-->")).Write(&page, p); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestASecondMetricThatWouldWrapCostsNoSample(t *testing.T) {
	const eventWithPeriods, sample = 1 | 1<<8, uint32(9)
	perfHead := "PERFILE2" + little(16, uint32(64), uint16(0), uint16(72), uint32(1), uint32(64), 0, 0, eventWithPeriods, [4]uint64{})
	for name, c := range map[string]struct {
		content string
		total   int64
	}{
		"perf.data": {perfHead + little(sample, uint16(2), uint16(24), 0x1000, -1), 1},
		"perf.txt":  {strings.Repeat("demo 1 1.000001: 999999999999999 cycles:\n"+perfFrame+"\n", 10_000), 10_000},
		"a.heap":    {heapHead + "1:8[1:" + tooLarge + "]@ 0x1\n", 8},
	} {
		result := drop.Resolve(t, nil, input.Bytes(name, []byte(c.content)))
		if total := result.Total(result.DefaultMetric); total != c.total || !strings.Contains(drop.Said(result), "63 bits, so that metric is left out") {
			t.Errorf("%s: the total is %d, want %d, and it says %q", name, total, c.total, drop.Said(result))
		}
	}
}

func TestTheLargestSumIsRankedAndExported(t *testing.T) {
	result := drop.Resolve(t, nil, input.Bytes("a.folded", []byte("a;b;a 9223372036854775800\na;b;a 4\na;c 3\n")))
	ranking := drop.Top(t, result, symbolicate.TopOptions{})
	if first := ranking.Rows[0]; ranking.Total != math.MaxInt64 || first.Total != math.MaxInt64 || first.Self != math.MaxInt64-3 {
		t.Errorf("got %+v", ranking)
	}
	if got, want := string(drop.Export(t, result, "folded")), "a;b;a 9223372036854775804\na;c 3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	again := drop.Resolve(t, nil, input.Bytes("a.pb", drop.Export(t, result, "pprof")))
	if !slices.Equal(again.Metrics, []profile.Metric{{Name: "samples", Unit: "count"}}) || again.Total(0) != math.MaxInt64 {
		t.Errorf("pprof has %d in %v", again.Total(0), again.Metrics)
	}
}
