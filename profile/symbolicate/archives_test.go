package symbolicate_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// zipWithDebugFile returns a zip file in which each of these entries holds demo's debug file.
func zipWithDebugFile(t *testing.T, entries ...zip.FileHeader) input.File {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range entries {
		member, err := w.CreateHeader(&entry)
		if err == nil {
			_, err = member.Write(fixture.Bytes(t, "program/debug/gcc/demo.debug"))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return input.Bytes("symbols.zip", out.Bytes())
}

func TestBackslashesInAZipSeparateFolders(t *testing.T) {
	archive := zipWithDebugFile(t, zip.FileHeader{Name: `out\debug\demo.debug`})
	report := drop.Report(t, drop.Resolve(t, nil, fixture.File(t, "glibc-backtrace/gcc.txt"), archive), "demo")
	if report.Status != profile.Guessed || report.Files[0] != "symbols.zip/out/debug/demo.debug" {
		t.Errorf("%+v", report)
	}
}

func TestAnEncryptedZipIsCalledSoAndItsPlainMembersAreRead(t *testing.T) {
	const encrypted = 1
	files := drop.Session(t, nil, zipWithDebugFile(t, zip.FileHeader{Name: "secret.debug", Flags: encrypted}, zip.FileHeader{Name: "demo.debug"})).Files()
	const want = "it is encrypted, so secret.debug cannot be read. Unpack it with its password"
	if len(files) != 2 || !strings.HasPrefix(files[0].Message, want) || files[1].Kind != symbolicate.KindSymbols {
		t.Errorf("%+v", files)
	}
}

func TestBzip2IsTransparentAndACutShows(t *testing.T) {
	plain := []byte("BZh9;main;work 3\n")
	tool := exec.Command(fixture.Tool(t, "bzip2"))
	tool.Stdin = bytes.NewReader(plain)
	packed, err := tool.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{plain, packed} {
		f := input.Bytes("a.folded.bz2", data)
		if got, err := io.ReadAll(f.Stream()); err != nil || !bytes.Equal(got, plain) || f.Base() != "a.folded" {
			t.Errorf("%s holds %q: %v", f.Base(), got, err)
		}
	}
	const magicSize = 10
	for cut := magicSize; cut < len(packed); cut++ {
		if _, err := io.ReadAll(input.Bytes("a.bz2", packed[:cut]).Stream()); err == nil {
			t.Errorf("cut at %d, it passes for whole", cut)
		}
	}
}
