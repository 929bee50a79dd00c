package limits

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/ulikunitz/xz"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// bombCap leaves room under 1 GB for what the process has before its cap is set.
const bombCap = 640 * miB

// A wrapper compresses content such that several results in a row are one valid file.
type wrapper func(t *testing.T, content string) []byte

func asZstd(_ *testing.T, content string) []byte { return packed(content) }

func asGzip(t *testing.T, content string) []byte {
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, gzip.BestCompression)
	return written(t, &out, w, err, content)
}

func asXZ(t *testing.T, content string) []byte {
	var out bytes.Buffer
	w, err := xz.NewWriter(&out)
	return written(t, &out, w, err, content)
}

func asBzip2(t *testing.T, content string) []byte {
	tool := exec.Command(fixture.Tool(t, "bzip2"))
	tool.Stdin = strings.NewReader(content)
	out, err := tool.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func written(t *testing.T, out *bytes.Buffer, w io.WriteCloser, err error, content string) []byte {
	if err == nil {
		_, err = io.WriteString(w, content)
		err = errors.Join(err, w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// wrapped returns about size bytes of s, compressed.
func (s stream) wrapped(t *testing.T, wrap wrapper, name string, size int) input.File {
	units := s.units(4 * miB)
	return input.Bytes(name, slices.Concat(wrap(t, s.head), bytes.Repeat(wrap(t, units), size/len(units))))
}

// everyReader returns a stream that each reader would go on reading, by file name.
func everyReader(t *testing.T) map[string]stream {
	streams := joined(lineProfiles, otherProfiles, crashTexts, textSymbols, map[string]stream{
		"a.html":       {reportHead, "x"},
		"string.json":  {geckoHead + `[{"frames":["`, "x"},
		"threads.json": {geckoHead + "[]},", "{},"},
		"strings.pb":   {pprofHead, "\x32\x01x"},
		"a.tar":        {tarHeader(t, "a.folded", giB), "a;b 1\n"},
		"a.zip":        {"PK\x03\x04", "x"},
		"a.deb":        {"!<arch>\ndebian-binary   ", "x"},
		"a.js.map":     {sourceMapHead, ";"},
		"jit-1.dump":   jitDump,
		"core":         {coreHead(1), "x"},
		"a.dmp":        {minidumpHead(1), "x"},
		"filled.debug": {elfHeader(2*giB, 1), "x"},
	})
	for name := range binaries {
		streams[strings.ReplaceAll(name, "/", " ")] = padded(t, name)
	}
	return streams
}

func refuseBombs(t *testing.T, wrap wrapper, size int, names ...string) {
	for name, s := range everyReader(t) {
		if len(names) == 0 || slices.Contains(names, name) {
			capped(t, name, bombCap, func(t *testing.T) { refused(t, s.wrapped(t, wrap, name, size), "", 64*miB) })
		}
	}
}

func TestBombs(t *testing.T) {
	t.Run("gzip", func(t *testing.T) { refuseBombs(t, asGzip, 5*giB, "a.folded", "filled.debug") })
	t.Run("zstd", func(t *testing.T) { refuseBombs(t, asZstd, 2*giB, "gecko.json", "cpu.pb", "demo.nm", "a.tar") })
	// Only the first stream can be unpacked, so the refusal must come from the sizes that the others state.
	capped(t, "xz in many streams", smallCap, func(t *testing.T) {
		sound := asXZ(t, lineProfiles["a.folded"].units(2*miB))
		damaged := bytes.Clone(sound)
		clear(damaged[24:64])
		refused(t, input.Bytes("a.folded", slices.Concat(sound, bytes.Repeat(damaged, 1000))), "200 times", 16*miB)
	})
	capped(t, "zip", bombCap, func(t *testing.T) {
		start := strings.Repeat("a;b 1\n", miB)
		refused(t, zipOf(t, start, 900*miB), "200 times", 16*miB)
		refused(t, zipOf(t, start, 3*giB), "1 GiB", 16*miB)
	})
	capped(t, "perf record -z", bombCap, func(t *testing.T) {
		frame := string(packed(otherProfiles["perf.data"].units(4 * miB)))
		record := little(uint32(81), uint16(0), uint16(8+len(frame))) + frame
		refused(t, input.Bytes("perf.data", []byte(perfPipeHead+strings.Repeat(record, 500))), "2 million samples", 16*miB)
	})
}

func TestLongBombsForEveryReader(t *testing.T) {
	fixture.Long(t)
	t.Run("gzip", func(t *testing.T) { refuseBombs(t, asGzip, 5*giB) })
	t.Run("xz", func(t *testing.T) { refuseBombs(t, asXZ, 2*giB, "a.folded", "a.tar", "filled.debug") })
	t.Run("bzip2", func(t *testing.T) { refuseBombs(t, asBzip2, 2*giB, "a.tar") })
}

func TestWhatOnlyCompressesWellIsRead(t *testing.T) {
	capped(t, "zeros after a binary", smallCap, func(t *testing.T) {
		const name = "program/debug/gcc/libgeom.so.debug"
		if !strings.Contains(functionsOf(t, padded(t, name).wrapped(t, asZstd, name, 900*miB)), "potential") {
			t.Error("its functions are not found")
		}
	})
	capped(t, "one stack again and again", smallCap, func(t *testing.T) {
		line := strings.Repeat("a", 1019) + ";b 1\n"
		p, err := sessionOf(t, stream{"", line}.wrapped(t, asZstd, "a.folded", 200*miB)).Read("a.folded")
		if err != nil || p.Total(0) != 200*miB/kiB {
			t.Errorf("not every sample was read: %v", err)
		}
	})
}
