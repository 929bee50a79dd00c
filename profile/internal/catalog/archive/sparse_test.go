package archive

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestSparseMembers(t *testing.T) {
	const hole = 1 << 17
	tool, folder := fixture.Tool(t, "tar"), t.TempDir()
	want := tree{"holed": "head" + strings.Repeat("\x00", hole), "next": "whole"}
	must(0, os.WriteFile(filepath.Join(folder, "holed"), []byte("head"), 0o600))
	must(0, os.Truncate(filepath.Join(folder, "holed"), 4+hole))
	must(0, os.WriteFile(filepath.Join(folder, "next"), []byte("whole"), 0o600))
	for _, format := range []string{"gnu", "posix"} {
		data, err := exec.Command(tool, "-cSf", "-", "--format="+format, "-C", folder, "holed", "next").Output()
		if err != nil || len(data) > hole {
			t.Skip("this tar or file system makes no sparse members")
		}
		for _, packed := range [][]byte{data, compress("gz", data)} {
			var w Walker
			members := must(list(&w, input.Bytes("x", packed)))
			w.Trim()
			if got := must(readAll(members, "x/")); !maps.Equal(got, want) {
				t.Errorf("%s: the members are %.20q", format, got)
			}
		}
	}
}

func TestUnknownZipMethodIsNamed(t *testing.T) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(must(w.CreateRaw(&zip.FileHeader{Name: "a", Method: 14, CompressedSize64: 1, UncompressedSize64: 9})).Write([]byte{0}))
	must(0, w.Close())
	_, err := readAll(must(list(new(Walker), input.Bytes("x", out.Bytes()))), "")
	if err == nil || !strings.Contains(err.Error(), "zip method 14") {
		t.Errorf("the error is %v", err)
	}
}
