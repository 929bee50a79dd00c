//go:build !js

package main

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// useServers points the client at these servers and at an empty cache, which it returns.
func useServers(t *testing.T, urls ...string) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("DEBUGINFOD_URLS", strings.Join(urls, " "))
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "symdrop", "debuginfod")
}

// startDebuginfod runs elfutils' server over a folder, and returns once it serves these kinds of file for each of the modules.
func startDebuginfod(t *testing.T, folder string, kinds []string, modules ...string) (url string, stop func()) {
	program := fixture.Tool(t, "debuginfod")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	server := exec.Command(program, "-F", "-p", fmt.Sprint(port), "-d", filepath.Join(t.TempDir(), "db"), folder)
	server.Env = []string{"HOME=" + t.TempDir()} // With no DEBUGINFOD_URLS it asks no other server.
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() { _ = server.Process.Kill(); _ = server.Wait() }
	t.Cleanup(stop)
	url = fmt.Sprintf("http://127.0.0.1:%d", port)
	for line := range strings.Lines(string(fixture.Bytes(t, "perf-gcc/buildids.txt"))) {
		if id, path, _ := strings.Cut(strings.TrimSpace(line), " "); slices.Contains(modules, filepath.Base(path)) {
			for _, kind := range kinds {
				awaitFile(t, url+"/buildid/"+id+"/"+kind)
			}
		}
	}
	return url, stop
}

func awaitFile(t *testing.T, url string) {
	for range 300 {
		if response, err := http.Get(url); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("debuginfod never served " + url)
}

func TestDebuginfodHitMissCacheAndWrongFile(t *testing.T) {
	served := t.TempDir()
	file := place(t, geomDebug[1:], served, "libgeom.so.debug")
	url, stop := startDebuginfod(t, served, []string{"debuginfo"}, "libgeom.so")
	top := func() outcome { return symdrop(t, "", "top", "--no-system", "--debuginfod", samply) }

	useServers(t, url)
	top().expect(t, 0, "crunch", "demo: debuginfod: "+url+": it does not have the file")
	warmHome := os.Getenv("HOME")

	// The server trusts a file's time, so one replaced with its time kept is served under the old id.
	info, _ := os.Stat(file)
	place(t, "program/debug/lld/libgeom.so.debug", served, "libgeom.so.debug")
	if err := os.Chtimes(file, info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
	cache := useServers(t, url)
	wrong := top().expect(t, 0, "it sent a file with build ID")
	if kept, _ := os.ReadDir(cache); strings.Contains(wrong.stdout, "geom::") || len(kept) > 0 {
		t.Errorf("the wrong file was used or kept (%v):\n%s", kept, wrong.stdout)
	}

	stop()
	t.Setenv("HOME", warmHome)
	t.Setenv("XDG_CACHE_HOME", warmHome)
	top().expect(t, 0, "crunch")
}

func TestDebuginfodIsAskedOnlyByFlagAndASilentServerOnlyOnce(t *testing.T) {
	var requests atomic.Int32
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	}))
	defer silent.Close()
	useServers(t, silent.URL)
	t.Setenv("DEBUGINFOD_TIMEOUT", "1")
	if symdrop(t, "", "top", "--no-system", samply).expect(t, 0); requests.Load() != 0 {
		t.Error("a server was asked without --debuginfod")
	}
	if symdrop(t, "", "top", "--no-system", "--debuginfod", samply).expect(t, 0, "silent for 1s"); requests.Load() != 1 {
		t.Errorf("the silent server was asked %d times", requests.Load())
	}
	useServers(t)
	symdrop(t, "", "top", "--debuginfod", samply).expect(t, exitUsage, "DEBUGINFOD_URLS")
}

// A DWARF-mode recording is unwound by the rules in the binaries, which debug files lack.
func TestDebuginfodGivesBinariesWhenUnwindingNeedsThem(t *testing.T) {
	served := t.TempDir()
	for _, name := range []string{"bin/gcc/demo", "bin/gcc/libgeom.so", "debug/gcc/demo.debug", "debug/gcc/libgeom.so.debug"} {
		place(t, "program/"+name, served, name)
	}
	const recording = "@perf-variants/gcc-dwarf.perf.data"
	want := symdrop(t, "", "--no-system", "--format", "folded", recording, served).expect(t, 0, "demo::").stdout
	url, _ := startDebuginfod(t, served, []string{"executable", "debuginfo"}, "demo", "libgeom.so")

	asServer := t.TempDir()
	for line := range strings.Lines(string(fixture.Bytes(t, "perf-gcc/buildids.txt"))) {
		if id, path, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(path, "/opt") {
			place(t, "program/bin/gcc/"+filepath.Base(path), asServer, "buildid/"+id+"/executable")
			place(t, "program/debug/gcc/"+filepath.Base(path)+".debug", asServer, "buildid/"+id+"/debuginfo")
		}
	}
	for _, entry := range []string{url, "file://" + served, "file://" + asServer} {
		useServers(t, "ftp://bad", "file:///no/such/folder", entry)
		got := symdrop(t, "", "--no-system", "--debuginfod", "--format", "folded", recording).expect(t, 0, "entry 1 of DEBUGINFOD_URLS")
		if got.stdout != want {
			t.Errorf("from %s:\n%s%s", entry, got.stdout, got.stderr)
		}
	}

	cache := useServers(t, url)
	symdrop(t, "", "top", "--no-system", "--debuginfod", "@perf-gcc/perf.data").expect(t, 0, "geom::potential")
	if fetched, _ := filepath.Glob(filepath.Join(cache, "*.executable")); len(fetched) > 0 {
		t.Errorf("a recording with whole stacks fetched %v", fetched)
	}
	symdrop(t, "", "annotate", "--no-system", "--debuginfod", "potential", "@perf-gcc/perf.data").expect(t, 0, "sqrtsd")
}

func TestPackTakesLackingSourcesFromDebuginfod(t *testing.T) {
	served, here := t.TempDir(), t.TempDir()
	const code = "int work(void) { return 42; }\nint main(void) { return work(); }\n"
	source, program := filepath.Join(served, "c++ 100%.c"), filepath.Join(served, "app")
	if err := os.WriteFile(source, []byte(code), 0o666); err != nil {
		t.Fatal(err)
	}
	id := strings.Repeat("ab", 20)
	if out, err := exec.Command(fixture.Tool(t, "gcc"), "-g", "-nostdlib", "-pie", "-emain", "-Wl,-Ttext=0x1000,--build-id=0x"+id, source, "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	url, _ := startDebuginfod(t, served, nil)
	awaitFile(t, url+"/buildid/"+id+"/debuginfo")
	useServers(t, url)
	crash, output := "    #0 0x555555555004  (/gone/app+0x1004) (BuildId: "+id+")\n", filepath.Join(here, "p.zip")
	pack := func(flags ...string) outcome {
		return symdrop(t, crash, append([]string{"pack", "-v", "--no-system", "--debuginfod", "-o", output, "-"}, flags...)...).expect(t, 0)
	}
	if out := pack(); strings.Contains(out.stdout, "sources/") {
		t.Errorf("source code went in unasked:\n%s", out.stdout)
	}
	out := pack("--sources", here)
	archive, err := zip.OpenReader(output)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if got, err := fs.ReadFile(archive, "sources"+filepath.ToSlash(source)); string(got) != code {
		t.Errorf("%v, %q:\n%s%s", err, got, out.stdout, out.stderr)
	}
}
