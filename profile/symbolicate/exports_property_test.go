package symbolicate_test

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// awkwardNames gives what each name becomes in folded stacks, which cannot quote.
var awkwardNames = [][2]string{
	{"main", "main"},
	{"</script><img src=x onerror=alert(1)>", "</script><img src=x onerror=alert(1)>"},
	{"=1+1", "=1+1"},
	{"<[u8; 4]>::f", "<[u8: 4]>::f"},
	{"two\nlines 7\r\nx", "two lines 7  x"},
	{`"quoted\" 12`, `"quoted\" 12`},
	{"größe\x00λ→𝄞", "größe λ→𝄞"},
	{"bad\xffbyte", "bad\uFFFDbyte"},
}

// drawProfile returns a resolved profile, and the same as folded stacks can hold it.
func drawProfile(t *rapid.T) (p *profile.Profile, folded map[string]int64) {
	unit := rapid.SampledFrom([]string{"count", "bytes", "nanoseconds"}).Draw(t, "unit")
	b := build.New(profile.Metric{Name: "other", Unit: "count"}, profile.Metric{Name: "chosen", Unit: unit})
	b.P.DefaultMetric = 1
	b.Thread(profile.Thread{Name: awkwardNames[1][0]})
	b.Thread(profile.Thread{Name: awkwardNames[4][0], PID: 5, TID: 6})
	module := b.Module(profile.Module{Path: "/lib/\"odd\n.so"})
	folded = map[string]int64{}
	for range rapid.IntRange(1, 12).Draw(t, "samples") {
		var stack profile.StackID
		var names []string
		for _, chain := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(awkwardNames), 1, 3), 0, 4).Draw(t, "stack") {
			var site profile.SiteID
			for _, name := range chain {
				function := b.Func(profile.Func{Module: module, Name: b.String(name[0]), File: b.String("a;b.c")})
				site = b.Site(profile.Site{Func: function, File: b.String("a;b.c"), Line: rapid.Uint32Range(0, 2).Draw(t, "line"), Outer: site})
				names = append(names, name[1])
			}
			stack = b.Stack(stack, b.Frame(profile.Frame{Site: site}))
		}
		weight := rapid.Int64Range(1, 1e12).Draw(t, "weight")
		b.TimedSample(stack, rapid.Int32Range(0, 1).Draw(t, "thread"), float64(rapid.IntRange(0, 9).Draw(t, "time")), 3, weight)
		folded[strings.Join(names, ";")] += weight
	}
	return b.P, folded
}

func TestEveryExportKeepsEveryStackAndItsWeight(t *testing.T) {
	fixture.Property(t, func(r *rapid.T) {
		p, folded := drawProfile(r)
		whole, lineless := map[string]int64{}, map[string]int64{}
		for stack, weight := range readtest.Stacks(p) {
			whole[strings.ToValidUTF8(stack, "\uFFFD")] = weight
			lineless[strings.NewReplacer(":1", "", ":2", "").Replace(strings.ToValidUTF8(stack, "\uFFFD"))] += weight
		}
		for name, want := range map[string]map[string]int64{"firefox": whole, "pprof": whole, "speedscope": lineless, "folded": folded, "html": readtest.Stacks(p)} {
			out := written(r, p, name)
			if name != "pprof" && !utf8.Valid(out) {
				r.Fatalf("%s is not UTF-8: %q", name, out)
			}
			again := drop.Resolve(t, nil, input.Bytes("again."+name, out))
			if got := readtest.Stacks(again.Profile); !maps.Equal(got, want) || len(again.Warnings) > 0 {
				r.Fatalf("%s: got %#v, want %#v; warnings %q", name, got, want, again.Warnings)
			}
		}
	})
}
