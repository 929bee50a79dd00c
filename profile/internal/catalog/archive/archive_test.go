package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/symdrop/symdrop/symtab/input"
)

type tree map[string]string

var sample = tree{"usr/lib/a.debug": strings.Repeat("first ", 30_000), "b.nm": "second", "empty": ""}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipOf(files tree, method uint16) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(w.Create("usr/"))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: name, Method: method})), files[name]))
	}
	must(0, w.Close())
	return out.Bytes()
}

func tarOf(files tree) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	must(0, w.WriteHeader(&tar.Header{Name: "./link", Typeflag: tar.TypeSymlink, Linkname: "b.nm"}))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: "./" + name, Size: int64(len(files[name]))}))
		must(io.WriteString(w, files[name]))
	}
	must(0, w.Close())
	return out.Bytes()
}

func compress(suffix string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch suffix {
	case "gz":
		w = gzip.NewWriter(&out)
	case "zst":
		w = must(zstd.NewWriter(&out))
	default:
		w = must(xz.NewWriter(&out))
	}
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func debOf(dataName string, data []byte) []byte {
	out := []byte(arMagic)
	for _, part := range [][2]string{{"debian-binary", "2.0\n"}, {"control.tar.xz", "odd"}, {dataName, string(data)}} {
		out = fmt.Appendf(out, "%-16s%-12d%-6d%-6d%-8d%-10d`\n%s", part[0], 0, 0, 0, 100644, len(part[1]), part[1])
		out = append(out, "\n"[:len(part[1])%2]...)
	}
	return out
}

func everyKind(files tree) map[string][]byte {
	kinds := map[string][]byte{"stored.zip": zipOf(files, zip.Store), "deflated.zip": zipOf(files, zip.Deflate), "plain.tar": tarOf(files)}
	for _, suffix := range []string{"gz", "zst", "xz"} {
		kinds["x.tar."+suffix] = compress(suffix, tarOf(files))
		kinds[suffix+".deb"] = debOf("data.tar."+suffix, kinds["x.tar."+suffix])
	}
	return kinds
}

// list walks nested archives too, and reads only the head of each member, as sniffing does.
func list(w *Walker, f input.File) (members []input.File, err error) {
	head, _ := f.Head()
	if Sniff(head) == "" {
		return []input.File{f}, nil
	}
	err = w.Walk(head, func(member input.File) error {
		inner, err := list(w, member)
		members = append(members, inner...)
		return err
	})
	return members, err
}

func readAll(members []input.File, prefix string) (tree, error) {
	files := tree{}
	for _, member := range slices.Backward(members) {
		data, err := io.ReadAll(io.NewSectionReader(member, 0, member.Size))
		if err != nil || int64(len(data)) != member.Size {
			return nil, errors.Join(err, io.ErrUnexpectedEOF)
		}
		files[strings.TrimPrefix(member.Name, prefix)] = string(data)
	}
	return files, nil
}

func TestMembersCanBeReadAfterTheWalk(t *testing.T) {
	for name, data := range everyKind(sample) {
		var w Walker
		members := must(list(&w, input.Bytes(name, data)))
		w.Trim()
		if got := must(readAll(members, name+"/")); !maps.Equal(got, sample) {
			t.Errorf("%s holds %v", name, slices.Sorted(maps.Keys(got)))
		}
	}
}

func TestOnlyMembersThatAreReadAreKept(t *testing.T) {
	var w Walker
	members := must(list(&w, input.Bytes("x.tar.gz", compress("gz", tarOf(tree{"needed": "yes", "other": "no"})))))
	must(members[0].ReadAt(make([]byte, 3), 0))
	w.Trim()
	if needed, other := members[0].ReaderAt.(*member), members[1].ReaderAt.(*member); string(needed.data) != "yes" || other.data != nil {
		t.Errorf("kept %q and %q", needed.data, other.data)
	}
}

type countedFile struct {
	io.ReaderAt
	read int
}

func (c *countedFile) ReadAt(p []byte, offset int64) (int, error) {
	c.read += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestLoadingTakesOnePass(t *testing.T) {
	files := tree{}
	for i := range 50 {
		files[fmt.Sprint(i)] = fmt.Sprint("content ", i)
	}
	f := input.Bytes("x.tar.gz", compress("gz", tarOf(files)))
	counted := &countedFile{ReaderAt: f.ReaderAt}
	f.ReaderAt = counted
	var w Walker
	members := must(list(&w, f))
	w.Trim()
	counted.read = 0
	unwanted := members[7]
	members = slices.Delete(members, 7, 8)
	w.Load(slices.Values(members))
	delete(files, strings.TrimPrefix(unwanted.Name, "x.tar.gz/"))
	if got := must(readAll(members, "x.tar.gz/")); !maps.Equal(got, files) || unwanted.ReaderAt.(*member).data != nil {
		t.Errorf("got %v", got)
	}
	if counted.read >= 2*int(f.Size) {
		t.Errorf("%d bytes were read of an archive of %d", counted.read, f.Size)
	}
}

func TestNesting(t *testing.T) {
	data := []byte("innermost")
	for depth := 1; depth <= maxNesting+1; depth++ {
		data = zipOf(tree{"in": string(data)}, zip.Deflate)
		members, err := list(new(Walker), input.Bytes("top", data))
		if depth > maxNesting {
			if !errors.Is(err, input.ErrLimit) {
				t.Errorf("at depth %d the error is %v", depth, err)
			}
		} else if got := must(readAll(members, "top")); got[strings.Repeat("/in", depth)] != "innermost" {
			t.Errorf("at depth %d: %v", depth, got)
		}
	}
}

func TestFalseSizes(t *testing.T) {
	claiming := func(size uint64) input.File {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		must(must(w.CreateRaw(&zip.FileHeader{Name: "bomb", Method: zip.Deflate, UncompressedSize64: size, CompressedSize64: 2})).Write([]byte{3, 0}))
		must(0, w.Close())
		return input.Bytes("x.zip", out.Bytes())
	}
	if _, err := list(new(Walker), claiming(maxUnpacked+1)); !errors.Is(err, input.ErrLimit) {
		t.Errorf("past the archive's limit: %v", err)
	}
	bomb := must(list(new(Walker), claiming(2<<30)))[0]
	if _, err := bomb.ReadAt(make([]byte, 1), bomb.Size-1); !errors.Is(err, input.ErrLimit) {
		t.Errorf("past the member's limit: %v", err)
	}
	if _, err := must(list(new(Walker), claiming(1<<28)))[0].ReadAt(make([]byte, 1), 1<<27); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("past the real content: %v", err)
	}
}

func TestACutArchiveNeverGivesWrongContent(t *testing.T) {
	small := tree{"a": "first", "b": strings.Repeat("second", 100)}
	for name, data := range everyKind(small) {
		for cut := 0; cut < len(data); cut += 7 {
			f := input.Bytes(name, data[:cut])
			if head, _ := f.Head(); Sniff(head) == "" {
				continue
			}
			members, walkErr := list(new(Walker), f)
			got, readErr := readAll(members, name+"/")
			if walkErr == nil && readErr == nil && !maps.Equal(got, small) {
				t.Fatalf("%s cut at %d passes for whole with %d members", name, cut, len(got))
			}
		}
	}
}

func FuzzWalk(f *testing.F) {
	for _, data := range everyKind(tree{"a": "first", "b.zip": string(zipOf(tree{"c": "inner"}, zip.Deflate))}) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _ := list(new(Walker), input.Bytes("x", data))
		for _, member := range members {
			var last [1]byte
			if n, err := member.ReadAt(last[:], max(member.Size-1, 0)); n == 0 && err == nil {
				t.Errorf("%s: no byte and no error", member.Name)
			}
		}
	})
}
