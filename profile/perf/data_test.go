package perf_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestDataAgreesWithPerfScript(t *testing.T) {
	for data, script := range map[string]string{
		"perf-gcc/perf.data":                  "perf-gcc/perf-script-header-pid-task.txt",
		"perf-lld/perf.data":                  "perf-lld/perf-script-mmap.txt",
		"go/perf.data":                        "go/perf-script-mmap.txt",
		"node-jit/perf.data":                  "node-jit/perf-script-mmap.txt",
		"perf-variants/gcc-pipe.perf.data":    "perf-variants/gcc-pipe.script-mmap.txt",
		"perf-variants/gcc-zstd.perf.data":    "perf-variants/gcc-zstd.script-mmap.txt",
		"perf-variants/lld-bidmmap.perf.data": "perf-variants/lld-bidmmap.script-mmap.txt",
	} {
		t.Run(data, func(t *testing.T) {
			got, want := readData(t, fixture.Bytes(t, data)), readScript(t, string(fixture.Bytes(t, script)))
			expectStacks(t, got, stacks(want)...)
			expect(t, "threads", []any{got.Threads, got.Samples.Thread}, fmt.Sprint([]any{want.Threads, want.Samples.Thread}))
			expect(t, "metrics", []any{got.Metrics, got.Samples.Weights}, fmt.Sprint([]any{want.Metrics, want.Samples.Weights}))
			expect(t, "warnings", got.Warnings, "[]")
			// The text has microseconds.
			if !slices.EqualFunc(got.Samples.Time, want.Samples.Time, func(a, b float64) bool { return math.Abs(a-b) < 0.002 }) {
				t.Error("the times differ")
			}
		})
	}
}

func TestBuildIDsAreThoseThatPerfLists(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(fixture.Bytes(t, "perf-gcc/perf.data"))
	writer.Close()
	for _, data := range [][]byte{fixture.Bytes(t, "perf-gcc/perf.data"), packed.Bytes()} {
		ids := map[string]string{}
		for _, module := range readData(t, data).Modules {
			ids[module.Path] = module.ID.Code
		}
		for line := range strings.Lines(string(fixture.Bytes(t, "perf-gcc/buildids.txt"))) {
			id, path, _ := strings.Cut(strings.TrimSpace(line), " ")
			expect(t, path, ids[path], id)
		}
	}
}

// shell is a process that forks a child, which execs; its own code is then partly replaced.
// The samples come first, as they do when another CPU's buffer is written first.
func shell(order binary.ByteOrder) *recording {
	r := newRecording()
	r.order = order
	r.sample(70, 1, 0x1100, 0x2100, 0x3100)
	r.sample(50, 2, 0x1100, 0x2100)
	r.sample(15, 1, 0x1100, 0x2100, 0x3100)
	r.sample(30, 2, 0x1100)
	r.mmap(60, 1, 0x2000, 0x1000, 0, "/lib/c (deleted)")
	r.exec(40, 2, "b")
	r.mmap(41, 2, 0x1000, 0x1000, 0x7000, "/bin/b")
	r.exec(5, 1, "a")
	r.mmap(10, 1, 0x1000, 0x3000, 0x5000, "/bin/a")
	r.fork(20, 2, 2, 1)
	return r
}

var shellStacks = []string{"a+5100 a+6100^ a+7100^", "a+5100", "b+7100 @2100^", "a+5100 c+100^ a+7100^"}

func TestMappingsBelongToAProcessAndATime(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		expectStacks(t, readData(t, shell(order).pipe()), shellStacks...)
		p := readData(t, shell(order).file())
		expectStacks(t, p, shellStacks...)
		expect(t, "threads", p.Threads, "[{a a 1 1} {b b 2 2}]")
		expect(t, "build ID", p.Modules[1].ID.Code, strings.Repeat("ab", 16))
		expect(t, "facts", p.Facts, "[{hostname host}]")
	}
}

func TestMappingsAgreeWithALinearScan(t *testing.T) {
	fixture.Property(t, func(rt *rapid.T) {
		var records [][]byte
		var owners [48]string
		var want []string
		for time := range rapid.IntRange(1, 40).Draw(rt, "steps") {
			start, size, at := rapid.IntRange(0, 31).Draw(rt, "start"), rapid.IntRange(0, 16).Draw(rt, "size"), rapid.IntRange(0, 47).Draw(rt, "at")
			mapping, sample := newRecording(), newRecording()
			mapping.mmap(2*time, 1, start, size, 0, fmt.Sprint("/m", time))
			sample.sample(2*time+1, 1, uint64(at))
			for offset := range size {
				owners[start+offset] = fmt.Sprintf("m%d+%x", time, offset)
			}
			if want = append(want, owners[at]); owners[at] == "" {
				want[time] = fmt.Sprintf("@%x", at)
			}
			records = append(records, mapping.records, sample.records)
		}
		r := newRecording()
		r.records = slices.Concat(rapid.Permutation(records).Draw(rt, "order")...)
		if got := stacks(readData(t, r.pipe())); !slices.Equal(got, want) {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestEachEventIsAMetric(t *testing.T) {
	r := newRecording()
	r.events = 3
	for time, id := range []int{3, 1, 3, 99} {
		r.add(9, inUser, id, 0x10, int32(1), int32(1), time, 100*id, 0)
	}
	r.add(2, 0, 1, 7)
	r.add(13, 0, 7)
	p := readData(t, r.file())
	// The default is the first event recorded, though it has neither the first sample nor the most.
	expect(t, "metrics", []any{p.Metrics, p.DefaultMetric}, "[[{cpu-clock samples count} {cpu-clock nanoseconds} {page-faults samples count} {page-faults count}] 0]")
	expect(t, "weights", p.Samples.Weights, "[[0 1 0] [0 100 0] [1 0 1] [300 0 300]]")
	expectWarning(t, p, `default metric is "cpu-clock samples" (1); others are "page-faults samples" (2)`)
	expectWarning(t, p, "lost 7 records")
	expectWarning(t, p, "skipped 1 sample of no event that the file describes, at offset 0x")
}

func TestGroupCountersBecomePeriods(t *testing.T) {
	r := newRecording()
	r.events, r.fields, r.readFormat = 2, usualFields|withRead, 4|8
	r.add(9, inUser, 1, 0x10, int32(1), int32(1), 1, 5, 2, 100, 1, 40, 2, 0)
	r.add(9, inUser, 1, 0x10, int32(1), int32(1), 2, 5, 2, 250, 1, 40, 2, 0)
	expect(t, "weights", readData(t, r.pipe()).Samples.Weights, "[[1 0 1] [100 0 150] [0 1 0] [0 40 0]]")
}

const kernelText uint64 = 0xffffffff81000000

func TestKernelFrames(t *testing.T) {
	r := newRecording()
	r.change(0, 1, inKernel, int32(-1), int32(0), kernelText, 0x1000, kernelText, "[kernel.kallsyms]_text")
	r.change(0, 17, 0, kernelText+0x5000, uint32(0x100), uint16(1), uint16(0), "bpf_prog_1")
	r.mmap(0, 1, 0x1000, 0x1000, 0, "/bin/a")
	chain := []uint64{kernelContext, kernelText + 0x5012, kernelText + 0x20}
	r.add(9, inKernel, 1, kernelText+0x5010, int32(1), int32(1), 1, 1, 6, chain, userContext, 0x1010, 0x1020)
	// perf 6.19 can have the user part follow in a record of its own.
	r.add(9, inKernel, 1, kernelText+0x5010, int32(1), int32(1), 2, 1, 5, chain, deferredContext, 77)
	r.change(3, 22, inUser, 77, 2, 0x1010, 0x1020)
	p := readData(t, r.pipe())
	const want = "[kernel-generated code]@ffffffff81005010 [kernel.kallsyms]@ffffffff81000020^ a+10 a+20^"
	expectStacks(t, p, want, want)
	leaf := p.Frames[p.Stacks[p.Samples.Stack[0]].Frame]
	expect(t, "name", p.FuncName(p.Sites[leaf.Site].Func), "bpf_prog_1")
	expect(t, "space", []any{p.Spaces[leaf.Space].Name, p.Spaces[leaf.Space].Mappings[0].Path}, "[kernel [kernel.kallsyms]_text]")
}

func TestBranchRecordsGiveTheCallers(t *testing.T) {
	r := newRecording()
	r.fields, r.branchType = usualFields|withBranches, 1<<11|1<<17
	r.mmap(0, 1, 0x1000, 0x1000, 0, "/bin/a")
	r.add(9, inUser, 1, 0x1010, int32(1), int32(1), 1, 1, 0, 2, 31, 0x1100, 0x1000, 0, 0x1200, 0x10f0, 0)
	expectStacks(t, readData(t, r.pipe()), "a+10 a+100 a+200")
}

func TestAlignedCompressedRecords(t *testing.T) {
	r := shell(binary.LittleEndian)
	var packed bytes.Buffer
	writer, _ := zstd.NewWriter(&packed)
	_, _ = writer.Write(r.records)
	writer.Flush()
	r.records = nil
	for chunk := range slices.Chunk(packed.Bytes(), 13) {
		r.add(83, 0, len(chunk), chunk, make([]byte, -len(chunk)&7))
		r.add(66, 0, uint32(8), uint32(0))
		r.records = append(r.records, "payload!"...)
		r.add(200, 0, "a record of a later perf")
	}
	p := readData(t, r.file())
	expectStacks(t, p, shellStacks...)
	expect(t, "warnings", p.Warnings, "[]")
}

func TestCompressionBombIsRefused(t *testing.T) {
	r := newRecording()
	r.sample(1, 1, 0x10)
	writer, _ := zstd.NewWriter(nil)
	packed := writer.EncodeAll(bytes.Repeat(r.record(80, 0, 63), 50_001), nil)
	for range 100 {
		r.add(81, 0, packed)
	}
	if _, err := perf.DataFormat.Read(input.Bytes("bomb", r.pipe()), nil); !errors.Is(err, input.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestKilledRecorder(t *testing.T) {
	r := shell(binary.LittleEndian)
	data := r.file()
	data = data[:int(binary.LittleEndian.Uint64(data[40:]))+len(r.records)]
	clear(data[48:56])
	p := readData(t, data)
	expectStacks(t, p, shellStacks...)
	expectWarning(t, p, "did not end properly")
}

func TestCutDataIsRefusedOrFlagged(t *testing.T) {
	for step, data := range map[int][]byte{1: shell(binary.BigEndian).file(), 61: fixture.Bytes(t, "perf-variants/gcc-zstd.perf.data")} {
		for size := len(data) - 1; size >= 0; size -= step {
			if p, err := perf.DataFormat.Read(input.Bytes("cut", data[:size]), nil); err == nil && len(p.Warnings) == 0 {
				t.Fatalf("cut to %d of %d bytes, it is taken as whole", size, len(data))
			}
		}
	}
}

func TestDamageKeepsEarlierSamples(t *testing.T) {
	r := newRecording()
	r.sample(1, 1, 0x10)
	at := len(r.pipe())
	r.add(9, inUser, 1, 0x10, int32(1), int32(1), 2, 1, 1<<61)
	p := readData(t, r.pipe())
	expectStacks(t, p, "@10")
	expectWarning(t, p, fmt.Sprintf("offset %#x: it is too short", at))
}
