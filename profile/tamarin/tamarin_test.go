package tamarin_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const (
	buffer32, names32 = "avm/controlflow-recursive.samples32.bin", "avm/controlflow-recursive.names.tsv"
	buffer64, names64 = "avm/synthetic-edge.samples64.bin", "avm/synthetic-edge.names.tsv"
	script            = "controlflow-recursive.as$1:"
)

// Positions of the metrics.
const samples, allocated, live = 0, 1, 3

func facts(p *profile.Profile) string {
	var values []any
	for _, fact := range p.Facts {
		values = append(values, fact.Value)
	}
	return fmt.Sprint(values)
}

func self(t *testing.T, result *symbolicate.Result, metric string) map[string]int64 {
	return drop.Self(t, result, symbolicate.TopOptions{Metric: metric})
}

// spell returns a stack's functions and lines, innermost first.
func spell(p *profile.Profile, stack profile.StackID) string {
	var calls []string
	for _, site := range slices.Backward(p.AppendSites(nil, stack)) {
		calls = append(calls, strings.TrimSuffix(fmt.Sprintf("%s:%d", p.FuncName(site.Func), site.Line), ":0"))
	}
	return strings.Join(calls, " < ")
}

func TestTimeSamples(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.File(t, buffer32), fixture.File(t, names32))
	tabletest.Equal(t, "pointer size, records, their kinds and times", facts(result.Profile), "[4 744 439 294 11 0 1859789151 1860662167]")
	tabletest.Equal(t, "what it says", drop.Said(result), "")
	tabletest.Equal(t, "unresolved pointers", slices.ContainsFunc(result.Frames[1:], func(f profile.Frame) bool {
		return result.Funcs[result.Sites[f.Site].Func].Flags&profile.Unknown != 0
	}), false)
	ranking, _ := symbolicate.Top(result.Profile, symbolicate.TopOptions{})
	var rows []string
	for _, row := range ranking.Rows {
		rows = append(rows, fmt.Sprint(strings.TrimPrefix(row.Function, script), " ", row.Self, " ", row.Total))
	}
	tabletest.Equal(t, "self and total", strings.Join(rows[:4], ", "), "fib 197 197, tak 132 132, ack 110 110, global$init 0 439")
}

func TestStacksMatchTheRecords(t *testing.T) {
	p := drop.Resolve(t, nil, fixture.File(t, buffer32)).Profile
	var got, want []string
	deepest := 0
	for _, record := range fixture.Rows(fixture.Bytes(t, "avm/controlflow-recursive.records.tsv")) {
		if record[2] == "55555555" {
			want = append(want, record[7])
		}
	}
	for i, stack := range p.Samples.Stack {
		var frames []string
		for ; stack != 0 && p.Samples.Weights[samples][i] > 0; stack = p.Stacks[stack].Parent {
			f := p.Frames[p.Stacks[stack].Frame]
			frames = append(frames, fmt.Sprintf("%08x:%08x:%d", f.Address, p.Frames[f.FileFrom].Address, p.Sites[f.Site].Line))
		}
		if deepest = max(deepest, len(frames)); len(frames) > 0 {
			got = append(got, strings.Join(frames, " "))
		}
	}
	tabletest.Equal(t, "the stacks are those of the record list", slices.Equal(got, want), true)
	tabletest.Equal(t, "deepest stack", deepest, 249)
}

func TestObjects(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.File(t, buffer32), fixture.File(t, names32))
	byType := self(t, result, "live")
	tabletest.Equal(t, "live objects", result.Total(live), 283)
	tabletest.Equal(t, "live by type", fmt.Sprint(byType["String"], byType["Object"], byType["Array"], byType["Namespace"], byType["Date"]), "181 44 5 3 3")
	tabletest.Equal(t, "strings allocated", self(t, result, "allocated")["String"], 192)
	tabletest.Equal(t, "strings freed", self(t, result, "freed")["String"], 11)

	timed, liveAt, verifying := map[profile.StackID]bool{}, map[profile.StackID]int64{}, int64(0)
	for i, stack := range result.Samples.Stack {
		if weights := result.Samples.Weights; weights[samples][i] > 0 {
			timed[stack] = true
		} else {
			maker := result.Stacks[stack].Parent
			if liveAt[maker] += weights[live][i]; strings.HasPrefix(spell(result.Profile, maker), "[verify]") {
				verifying += weights[allocated][i]
			}
		}
	}
	tabletest.Equal(t, "allocations under [verify]", verifying, 132)
	tabletest.Equal(t, "distinct stacks of samples", len(timed), 104)
	tabletest.Equal(t, "distinct stacks of allocations", len(liveAt), 19)
	makers := slices.SortedFunc(maps.Keys(liveAt), func(a, b profile.StackID) int { return cmp.Compare(liveAt[b], liveAt[a]) })
	for i, want := range []string{"123 [verify] < Date$cinit < global$init < global$init:48", "82 Date$cinit < global$init < global$init:48", "33 (no stack)"} {
		tabletest.Equal(t, "live by stack", fmt.Sprint(liveAt[makers[i]], " ", spell(result.Profile, makers[i])), want)
	}
	for _, maker := range makers {
		timed[maker] = true
	}
	tabletest.Equal(t, "distinct stacks in all", len(timed), 123)
}

func TestSynthetic64(t *testing.T) {
	// The other run's names must not be mixed in.
	result := drop.Resolve(t, nil, fixture.File(t, buffer64), fixture.Files(t, names32, names64)...)
	tabletest.Equal(t, "pointer size, records and their kinds", strings.HasPrefix(facts(result.Profile), "[8 12 6 4 2 1 "), true)
	tabletest.Equal(t, "it warns of the end", strings.Contains(fmt.Sprint(result.Warnings), "offset"), false)
	tabletest.Equal(t, "self", fmt.Sprint(self(t, result, "")),
		"map[(anonymous 7f0000000200):2 (anonymous 7f0000000300):1 0x7f0000000500:1 Main/run:1 [mark]:1]")
	tabletest.Equal(t, "live", fmt.Sprint(self(t, result, "live")), "map[Point:1 String:1]")
	tabletest.Equal(t, "freed", result.Total(2), 2)
	tabletest.Equal(t, "the file is shown as a path", slices.Contains(result.Strings, `C:\src\demo\Main.as`), true)
	for i, stack := range result.Samples.Stack {
		if spelled := spell(result.Profile, stack); result.Samples.Weights[live][i] > 0 && strings.HasPrefix(spelled, "String") {
			tabletest.Equal(t, "the live string", spelled, "String < (no stack)")
		}
	}
	mark := slices.IndexFunc(result.Funcs, func(f profile.Func) bool { return result.Strings[f.Name] == "[mark]" })
	tabletest.Equal(t, "flags of [mark]", result.Funcs[mark].Flags&^profile.GuessedName, profile.Pseudo)
}

func TestWithoutNames(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.File(t, buffer32))
	ranking, _ := symbolicate.Top(result.Profile, symbolicate.TopOptions{})
	root := ranking.Rows[slices.IndexFunc(ranking.Rows, func(row symbolicate.Row) bool { return row.Total == 439 })]
	tabletest.Equal(t, "the root", root.Function, "0xf6c44ec8")
	tabletest.Equal(t, "it asks for the names", strings.Contains(drop.Said(result), "names.tsv"), true)
}
