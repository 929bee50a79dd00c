package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

const gccDemoIndex = "62B4250982925BC72C4073E69C35DD680.symidx"

// indexInto runs `symdrop index` on corpus files, and returns the names that it printed and its messages.
func indexInto(t *testing.T, folder string, wantCode int, names ...string) (written, messages string) {
	t.Helper()
	args := []string{"index", "--no-system", "-o", folder}
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = fixture.Path(t, name)
		}
		args = append(args, name)
	}
	var stdout, stderr bytes.Buffer
	if code := run(args, nil, &stdout, &stderr); code != wantCode {
		t.Fatalf("exit %d, want %d: %s", code, wantCode, &stderr)
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(stdout.String(), folder+string(filepath.Separator), "")), " "), stderr.String()
}

func TestIndexStandsInForItsSources(t *testing.T) {
	top := func(symbols ...string) string {
		var stdout, stderr bytes.Buffer
		args := []string{"top", "--no-system", "--by", "line", "-n", "0", fixture.Path(t, "perf-lld/perf.data")}
		if code := run(append(args, symbols...), nil, &stdout, &stderr); code != 0 {
			t.Fatalf("exit %d: %s", code, &stderr)
		}
		return stdout.String()
	}
	folder := filepath.Join(t.TempDir(), "new")
	indexInto(t, folder, 0, "program/bin/lld", "program/debug/lld")
	got, want := top(folder), top(fixture.Path(t, "program/bin/lld"), fixture.Path(t, "program/debug/lld"))
	if got != want || !strings.Contains(got, "geom.cpp:19") {
		t.Errorf("from the indexes:\n%s\nfrom their sources:\n%s", got, want)
	}
}

func TestIndexNamesAndLeavesOut(t *testing.T) {
	for _, c := range []struct {
		files            []string
		code             int
		written, message string
	}{
		{[]string{"program/bin/gcc/demo", "program/debug/gcc/demo.debug"}, 0, gccDemoIndex, ""},
		{[]string{"program/debug/gcc/demo.nm", "program/debug/gcc/demo.nm-SC"}, 0, "name-demo.symidx", ""},
		{[]string{"program/debug/gcc/demo.nm", "program/debug/lld/demo.nm"}, exitFailed, "", "are of different builds"},
		{[]string{"factor/demo.maps.txt"}, exitFailed, "", "describes one run"},
		{[]string{"program/debug/gcc/demo.debug", "program/src/main.cpp"}, exitFailed, gccDemoIndex, "1 file could not be indexed"},
		{nil, exitUsage, "", "files or folders"},
	} {
		if written, messages := indexInto(t, t.TempDir(), c.code, c.files...); written != c.written || !strings.Contains(messages, c.message) {
			t.Errorf("%s gave %q and said %q; want %q and %q", c.files, written, messages, c.written, c.message)
		}
	}
}

func TestIndexAgain(t *testing.T) {
	folder := t.TempDir()
	indexInto(t, folder, 0, "program/bin/gcc/demo")
	if written, _ := indexInto(t, folder, 0, "program/debug/gcc/demo.debug", folder); written != gccDemoIndex {
		t.Errorf("a richer index gave %q", written)
	}
	if written, messages := indexInto(t, folder, 0, "program/bin/gcc/demo", folder); written != "" || !strings.Contains(messages, "is kept") {
		t.Errorf("a poorer index gave %q and said %q", written, messages)
	}
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
