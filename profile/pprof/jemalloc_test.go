package pprof_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/pprof"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestSampledJemallocHeapAgreesWithJeprof(t *testing.T) {
	const folder = "traps/jemalloc/"
	result := drop.Corpus(t, folder+"sampled.heap", folder+"catalog", folder+"catalog.debug")
	for _, metric := range result.Metrics {
		self, checked := drop.Self(t, result, symbolicate.TopOptions{Metric: metric.Name}), 0
		for row := range strings.Lines(string(fixture.Bytes(t, folder+"sampled."+metric.Name+".txt"))) {
			cells := strings.Fields(row)
			want, _ := strconv.ParseInt(cells[0], 10, 64)
			if name := cells[len(cells)-1]; want > 0 && !strings.HasPrefix(name, "std::") {
				// jeprof cuts off the fraction, and we round it.
				if checked++; self[name] != want && self[name] != want+1 {
					t.Errorf("%s of %s is %d, want %d", metric.Name, name, self[name], want)
				}
			}
		}
		if checked < 3 {
			t.Errorf("%s: only %d functions were checked", metric.Name, checked)
		}
	}
}

// jemallocHeap is synthetic. Its second stack lies wholly inside the allocator.
const jemallocHeap = "heap_v2/1\n  t*: 3: 96 [0: 0]\n  t0: 3: 96 [0: 0] main\n" +
	"@ 0x9011 0x8011\n  t*: 2: 64 [0: 0]\n  t0: 2: 64 [0: 0]\n@ 0x9021\n  t*: 1: 32 [0: 0]\n\nMAPPED_LIBRARIES:\n" +
	"00009000-0000a000 r-xp 00000000 08:01 8 /lib/libjemalloc.so.2\n" + maps32

func TestJemallocDropsItsOwnFramesButNoSample(t *testing.T) {
	readtest.Want(t, readtest.Text(t, jemallocHeap), map[string]int64{"my app+0x1011": 64, "libjemalloc.so.2+0x21": 32})
	readtest.Saved(t, jemallocHeap)
}

func TestDamagedJemallocHeaps(t *testing.T) {
	readtest.Cuts(t, pprof.JemallocFormat, []byte(jemallocHeap), func(cut []byte) bool {
		return readtest.AtLineEnd(cut) && strings.Contains(string(cut), "libjemalloc")
	})
	bare := input.Bytes("bare", []byte(strings.ReplaceAll(jemallocHeap, "\n", "\r")))
	if _, err := drop.Session(t, nil, bare).Resolve(bare.Name); err == nil || !strings.Contains(err.Error(), "carriage returns") {
		t.Errorf("bare CRs give %v", err)
	}
	readtest.Refuses(t, pprof.JemallocFormat, "heap_v2/1\n@"+strings.Repeat(" 0x10", 70_000)+"\n t*: 1: 8 [0: 0]\n", "65,536")
	if said := drop.Said(readtest.Text(t, strings.Replace(jemallocHeap, "  t*: 2: 64 [0: 0]\n", "", 1))); !strings.Contains(said, "skipped 1 line") {
		t.Errorf("a stack with no counts gives %q", said)
	}
}

func FuzzJemalloc(f *testing.F) { readtest.Fuzz(f, pprof.JemallocFormat, []byte(jemallocHeap)) }
