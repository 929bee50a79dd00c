package factor_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/factor"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const (
	demoRecording          = "factor/demo.perf-script.txt"
	oldRecording, oldWords = "factor/0.98-x86-64.perf-script.txt", "factor/0.98-x86-64.words.tsv"
)

// inCodeHeap returns the samples of each name that an image or a word table gave, and their sum.
func inCodeHeap(t *testing.T, result *symbolicate.Result) (self map[string]int64, sum int64) {
	ranking, err := symbolicate.Top(result.Profile, symbolicate.TopOptions{})
	if err != nil {
		t.Fatal(err)
	}
	self = map[string]int64{}
	for _, module := range result.Modules {
		for _, row := range ranking.Rows {
			if len(module.Report.Files) > 0 && row.Module == module.Name && !strings.HasPrefix(row.Function, "0x") {
				self[row.Function] += row.Self
				sum += row.Self
			}
		}
	}
	return self, sum
}

func withoutMappings(t *testing.T, name string) input.File {
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(fixture.Bytes(t, name))), func(line []byte) bool { return bytes.Contains(line, []byte("MMAP")) })
	return input.Bytes(name, bytes.Join(lines, nil))
}

func TestRecordingWithImage(t *testing.T) {
	expected := map[string]int64{}
	for _, row := range fixture.Rows(fixture.Bytes(t, "factor/demo.expected.tsv")) {
		expected[row[1]], _ = strconv.ParseInt(row[0], 10, 64)
	}
	image, bare := fixture.File(t, demoImage), withoutMappings(t, demoRecording)
	for source, result := range map[string]*symbolicate.Result{
		"perf's mappings":         drop.Resolve(t, nil, fixture.File(t, demoRecording), image),
		"a memory map":            drop.Resolve(t, nil, bare, image, fixture.File(t, "factor/demo.maps.txt")),
		"another run's words too": drop.Resolve(t, nil, fixture.File(t, demoRecording), image, fixture.File(t, oldWords)),
	} {
		self, sum := inCodeHeap(t, result)
		equal(t, source+": samples", fmt.Sprint(result.Total(0), sum), "769 612")
		equal(t, source+": base", strings.Contains(drop.Said(result), "start at 0x7f96712a7000"), true)
		if !maps.Equal(self, expected) {
			t.Errorf("%s: got %v, want %v", source, self, expected)
		}
	}
	// With no mapping, nothing tells how far the code that was compiled later reaches.
	self, _ := inCodeHeap(t, drop.Resolve(t, input.Settings{"code-base": "0x7f96712a7000"}, bare, image))
	delete(expected, "[runtime code]")
	equal(t, "with a typed base", maps.Equal(self, expected), true)

	result := drop.Resolve(t, nil, bare, image)
	_, sum := inCodeHeap(t, result)
	equal(t, "named with no base", sum, 0)
	equal(t, "it asks for the base", strings.Contains(drop.Said(result), "code-base"), true)
}

func TestRecordingWithWordTable(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.File(t, oldRecording), fixture.File(t, oldWords))
	self, sum := inCodeHeap(t, result)
	equal(t, "samples: all, in the heap, unlisted; and words", fmt.Sprint(result.Total(0), sum, self["[factor code]"], len(self)-1), "1520 1401 363 65")
	equal(t, "top", fmt.Sprint(self["math:-"], self["math:<"], self["demo:fib"], self["math:+"], self["demo:größe-λ→𝄞"]), "331 180 139 115 85")
	objects, _ := factor.WordsFormat.Read(fixture.File(t, oldWords))
	d, err := objects[0].Describe()
	equal(t, "words", fmt.Sprint(d.Facts[0].Value, err), "11252 <nil>")
}

// names returns what the files call each address, asking the placements by rank.
func names(files map[*symtab.Format][]byte, run symtab.Run) (found []string, notes string) {
	run.Note = func(note string) { notes += note + "\n" }
	for format, data := range files {
		objects, _ := format.Read(input.Bytes("file", data))
		objects[0].File, objects[0].Format = input.Bytes("file", data), format.Name
		run.Peers = append(run.Peers, objects[0])
	}
	var placements []symtab.Placement
	for _, peer := range run.Peers {
		placed, _ := peer.Attach(run)
		placements = append(placements, placed...)
	}
	slices.SortFunc(placements, func(a, b symtab.Placement) int { return a.Rank - b.Rank })
	found = make([]string, len(run.Addresses))
	for _, placement := range placements {
		locations, _ := placement.Table.Lookup(run.Addresses)
		for i, location := range locations {
			if len(location.Frames) > 0 {
				found[i] = location.Frames[0].Name
			}
		}
	}
	return found, notes
}

func TestWordTableGivesTheBaseAndWins(t *testing.T) {
	found, notes := names(map[*symtab.Format][]byte{
		&factor.ImageFormat: fixture.Bytes(t, "factor/tiny-64.image"),
		&factor.WordsFormat: []byte("75020\t750a0\ttiny\tmain\n750d0\t750f0\ttiny\tgröße-λ→𝄞\n75150\t75160\ttiny\tnewer\n"),
	}, symtab.Run{
		Mappings:  []symtab.Mapping{{Start: 0x70000, End: 0x80000, Perms: "rwxp"}},
		Addresses: []uint64{0x75150, 0x75180, 0x751c0, 0x76000},
	})
	equal(t, "names", strings.Join(found, ", "), "tiny:newer, fixnum=>main, [PIC tiny:main], [runtime code]")
	equal(t, "notes", strings.Contains(notes, "0x75000, on which 2 of the 2 words") && strings.Contains(notes, "best guess"), true)
}

func TestBootImage(t *testing.T) {
	data := fixture.Bytes(t, "factor/tiny-64.image")
	clear(data[40:48])
	_, notes := names(map[*symtab.Format][]byte{&factor.ImageFormat: data[:len(data)-528]}, symtab.Run{Addresses: []uint64{1}})
	equal(t, "it says so", strings.Contains(notes, "holds no code"), true)
}

func frozenWords(t testing.TB) string {
	data, err := os.ReadFile(filepath.Join(fixture.Root(t), "testdata/frozen/v1.words.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func frozenNames(data []byte) ([]string, string) {
	return names(map[*symtab.Format][]byte{&factor.WordsFormat: data}, symtab.Run{Addresses: []uint64{0x7f00000010ff, 0x7f0000001100, 0x7f0000001120}})
}

func TestFrozenWordTableInEverySavedForm(t *testing.T) {
	forms := fixture.Saved(frozenWords(t))
	forms["clean"], forms["upper case"] = []byte(frozenWords(t)), []byte(strings.ReplaceAll(frozenWords(t), "7f", "7F"))
	for form, data := range forms {
		head, _ := input.Bytes("words", data).Head()
		found, notes := frozenNames(data)
		equal(t, form, fmt.Sprintf("%v %q%s", factor.WordsFormat.Sniff(head), found, notes), `true ["math:+" "[factor code]" "demo:λ"]`)
	}
}

func TestCutWordTableIsFlagged(t *testing.T) {
	text := frozenWords(t)
	for size := strings.Index(text, "\n") + 2; size < len(text); size++ {
		_, notes := frozenNames([]byte(text[:size]))
		equal(t, "it names the line", strings.Contains(notes, "line 2"), true)
	}
}

func FuzzWords(f *testing.F) {
	f.Add([]byte(frozenWords(f)))
	image := fixture.Bytes(f, "factor/tiny-64.image")
	f.Fuzz(func(t *testing.T, data []byte) {
		found, _ := names(map[*symtab.Format][]byte{&factor.ImageFormat: image, &factor.WordsFormat: data}, symtab.Run{Addresses: []uint64{0x7f0000001120}})
		equal(t, "a name holds a line end", strings.Contains(found[0], "\n"), false)
	})
}

func TestSeveralImages(t *testing.T) {
	script, demo := fixture.File(t, "factor/demo.perf-script.txt"), fixture.File(t, "factor/demo.layout.image.gz")
	image := unpack(t, "factor/demo.layout.image.gz")
	shorter := slices.Clone(image[:len(image)-16])
	binary.LittleEndian.PutUint64(shorter[40:], binary.LittleEndian.Uint64(shorter[40:])-16)
	for _, c := range []struct {
		other []byte
		fib   int64
	}{{fixture.Bytes(t, "factor/tiny-64.image"), 67}, {image, 67}, {shorter, 0}} {
		result := drop.Resolve(t, nil, script, demo, input.Bytes("a.image", c.other))
		self, _ := inCodeHeap(t, result)
		equal(t, "demo:fib", self["demo:fib"], c.fib)
		equal(t, "it says why", strings.Contains(fmt.Sprint(result.Warnings), "a.image may as well be"), c.fib == 0)
	}
}

func TestLongWordIsFlagged(t *testing.T) {
	_, notes := frozenNames([]byte(frozenWords(t) + "7f0000002000\t7f0000002010\tdemo\t" + strings.Repeat("x", symtab.MaxName) + "\n"))
	equal(t, "it names the limit", strings.Contains(notes, "line 3: a name is over the limit of 1 MiB"), true)
}

func TestAnImageThatTheWordTableContradictsNamesNothing(t *testing.T) {
	found, notes := names(map[*symtab.Format][]byte{
		&factor.ImageFormat: fixture.Bytes(t, "factor/tiny-64.image"),
		&factor.WordsFormat: []byte("75020\t750a0\ttiny\tmain\n750f0\t75110\ttiny\tgröße-λ→𝄞\n"),
	}, symtab.Run{
		Mappings:  []symtab.Mapping{{Start: 0x70000, End: 0x80000, Perms: "rwxp"}},
		Addresses: []uint64{0x75030, 0x75180, 0x751c0},
	})
	all := strings.Join(found, ", ")
	equal(t, "names", strings.HasPrefix(all, "tiny:main") && !strings.Contains(all, "fixnum") && !strings.Contains(all, "PIC"), true)
	equal(t, "notes", strings.Contains(notes, "not used: it disagrees with the word table"), true)
}
