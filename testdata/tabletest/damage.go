package tabletest

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// An Outcome is all that comes of using a file.
type Outcome struct {
	// Answers are those at every boundary of every object.
	Answers []symtab.Location
	Notes   []string
	Err     error
}

// Use reads a file that may be damaged, and asks its tables everything.
func Use(t testing.TB, format symtab.Format, f input.File) Outcome {
	t.Helper()
	if !Sniffs(format, f) {
		return Outcome{Err: errors.New("not a " + format.Name)}
	}
	objects, err := format.Read(f)
	outcome := Outcome{Err: err}
	for _, object := range objects {
		o := &Opened{Object: object}
		table, err := object.Open(o)
		if outcome.Err = errors.Join(outcome.Err, err); err != nil {
			continue
		}
		_, symbolsErr := table.Symbols()
		bounds, boundsErr := table.Boundaries()
		answers, lookupErr := table.Lookup(bounds)
		if len(answers) != len(bounds) || !slices.IsSorted(bounds) {
			t.Fatalf("%d answers at the boundaries %x", len(answers), bounds)
		}
		if object.Describe != nil {
			_, err = object.Describe()
		}
		outcome.Err = errors.Join(outcome.Err, symbolsErr, boundsErr, lookupErr, err)
		outcome.Answers, outcome.Notes = append(outcome.Answers, answers...), append(outcome.Notes, o.Notes...)
	}
	return outcome
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Fuzz checks that no input makes format panic, hang or allocate out of proportion.
func Fuzz(f *testing.F, format symtab.Format, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := input.Bytes("fuzzed", data)
		size, _ := io.Copy(io.Discard, file.Stream())
		before := allocated()
		Use(t, format, file)
		if used := allocated() - before; used > 64<<20+2000*uint64(size) {
			t.Fatalf("%d bytes made it allocate %d", size, used)
		}
	})
}

// CheckCuts cuts data at every step'th byte. Each cut must be reported, or change no answer.
// Nothing tells a text file that was cut after a whole line, so with text those cuts are passed over.
func CheckCuts(t *testing.T, format symtab.Format, data []byte, step int, text bool) {
	t.Helper()
	whole := Use(t, format, input.Bytes("cut", data))
	if check(t, whole.Err); len(whole.Answers) == 0 {
		t.Fatal("the whole file gives no answer")
	}
	for size := 0; size < len(data); size += step {
		cut := Use(t, format, input.Bytes("cut", data[:size]))
		reported := cut.Err != nil || slices.ContainsFunc(cut.Notes, func(note string) bool { return strings.Contains(note, "cut short") })
		if !reported && !reflect.DeepEqual(cut.Answers, whole.Answers) && (!text || data[size-1] != '\n') {
			t.Fatalf("cutting to %d of %d bytes changes the answers without a word", size, len(data))
		}
	}
}

// CheckSavedForms checks that text gives the same answers however it was saved.
func CheckSavedForms(t *testing.T, format symtab.Format, text string) {
	t.Helper()
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	check(t, err)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err = io.WriteString(w, text)
	check(t, errors.Join(err, w.Close()))

	want := Use(t, format, input.Bytes("saved", []byte(text)))
	check(t, want.Err)
	for form, saved := range map[string]string{
		"CRLF":            crlf,
		"byte-order mark": "\ufeff" + text,
		"UTF-16":          utf16,
		"gzip":            zipped.String(),
		"blank lines":     "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		"trailing blanks": strings.ReplaceAll(text, "\n", "  \n"),
		"prompt":          "me@box:~/src$ cat saved\n" + text,
	} {
		Equal(t, form, Use(t, format, input.Bytes("saved", []byte(saved))), want)
	}
}
