package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
)

func packed(text string, open func(io.Writer) (io.WriteCloser, error)) []byte {
	var out bytes.Buffer
	w, _ := open(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.Bytes()
}

func gzipped(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }

func TestEveryWayOfSavingGivesTheSameLines(t *testing.T) {
	const text = "größe\n\nlast\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("größe\r\n\r\nlast\r\n")
	for name, data := range map[string][]byte{
		"plain":          []byte(text),
		"mark and CRLF":  []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")),
		"UTF-16":         []byte(utf16),
		"gzipped UTF-16": packed(utf16, gzipped),
		"zstd":           packed(text, func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }),
		"xz":             packed(text, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }),
	} {
		var got []string
		lines := Bytes(name, data).Lines()
		for lines.Next() && !lines.Cut() {
			got = append(got, string(lines.Bytes()))
		}
		if !slices.Equal(got, []string{"größe", "", "last"}) || lines.Err() != nil {
			t.Errorf("%s: %q, %v", name, got, lines.Err())
		}
		head, _ := Bytes(name, data).Head()
		if sniffed := bytes.Join(slices.Collect(head.Lines()), []byte("|")); string(sniffed) != "größe|last" {
			t.Errorf("%s: the head has %q", name, sniffed)
		}
	}
}

func TestACutIsTold(t *testing.T) {
	lines := Bytes("x", []byte("0x12")).Lines()
	if !lines.Next() || !lines.Cut() {
		t.Error("a last line with no end is not marked")
	}
	whole := packed(strings.Repeat("some text\n", 1000), gzipped)
	if _, err := Bytes("x.gz", whole[:len(whole)-9]).Unpacked(); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a cut gzip file gives %v", err)
	}
}

func TestLimits(t *testing.T) {
	lines := Bytes("x", append([]byte("short\n"), make([]byte, maxLine+1)...)).Lines()
	for lines.Next() {
	}
	if err := lines.Err(); !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("an overlong line gives %v", err)
	}
	bomb := Bytes("x.gz", packed(strings.Repeat("0", 1<<20), gzipped))
	if n, err := io.Copy(io.Discard, bomb.open(1000, headSize)); !errors.Is(err, ErrLimit) || n > headSize {
		t.Errorf("a bomb gives %d bytes and %v", n, err)
	}
}

func TestUnpackedHasEveryByteInPlace(t *testing.T) {
	zeros := strings.Repeat("\x00", 2*pageSize)
	for _, content := range []string{"", "short", zeros, "a" + zeros + "b", zeros + strings.Repeat("xyz", pageSize) + zeros} {
		f, err := Bytes("x.gz", packed(content, gzipped)).Unpacked()
		if err != nil || f.Size != int64(len(content)) {
			t.Fatalf("%d bytes unpack to %d: %v", len(content), f.Size, err)
		}
		for offset := 0; offset <= len(content)+pageSize; offset += pageSize/2 - 1 {
			got, want := make([]byte, pageSize+3), make([]byte, pageSize+3)
			n, err := f.ReadAt(got, int64(offset))
			wantN, wantErr := strings.NewReader(content).ReadAt(want, int64(offset))
			if n != wantN || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
				t.Errorf("at %d of %d: read %d, %v; want %d, %v", offset, len(content), n, err, wantN, wantErr)
			}
		}
	}
}

func TestTheSizeThatXZStates(t *testing.T) {
	inBlocks := packed(strings.Repeat("some text\n", 1000), func(w io.Writer) (io.WriteCloser, error) {
		return xz.WriterConfig{BlockSize: 3000}.NewWriter(w)
	})
	if size := Bytes("x.xz", inBlocks).statedXZSize(); size != 10_000 {
		t.Errorf("it states %d bytes", size)
	}
	padding := make([]byte, 8)
	if size := Bytes("x.xz", slices.Concat(inBlocks, inBlocks, padding, inBlocks, padding)).statedXZSize(); size != 30_000 {
		t.Errorf("three streams state %d bytes", size)
	}
	for length := range inBlocks {
		if size := Bytes("x.xz", inBlocks[:length]).statedXZSize(); size != 0 {
			t.Errorf("cut at %d it states %d bytes", length, size)
		}
	}
}

func FuzzWrappersAndLines(f *testing.F) {
	const text = "\xff\xfea\x00\r\x00\n\x00b\x00"
	f.Add([]byte("a\r\n\nb"))
	f.Add(packed(text, gzipped))
	f.Add(packed(text, func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }))
	f.Add(packed(text, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }))
	f.Fuzz(func(t *testing.T, data []byte) {
		for lines := Bytes("fuzzed", data).Lines(); lines.Next() && lines.Number() < 1000; {
			if bytes.Contains(lines.Bytes(), []byte("\n")) {
				t.Fatalf("line %d holds a line end", lines.Number())
			}
		}
	})
}

func FuzzHex(f *testing.F) {
	for _, seed := range []string{"", "0x", "0", "0X1aF", "ffffffffffffffff", "10000000000000000", "g", "@", "`", "0x0x1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		digits := text
		if len(text) > 2 && strings.EqualFold(text[:2], "0x") {
			digits = text[2:]
		}
		want, err := strconv.ParseUint(digits, 16, 64)
		if got, ok := Hex(text); ok != (err == nil && len(digits) <= 16) || ok && got != want {
			t.Errorf("Hex(%q) = %#x, %v", text, got, ok)
		}
	})
}

func TestBareCarriageReturnsAreRefused(t *testing.T) {
	lines := Bytes("x", []byte("10 T a\r20 T b\r")).Lines()
	if lines.Next() || !strings.Contains(lines.Err().Error(), "carriage returns") {
		t.Errorf("got %q, %v", lines.Bytes(), lines.Err())
	}
}
