//go:build !js

package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// startServing runs `symdrop serve` on a free port until the test ends, and returns its URL.
func startServing(t *testing.T, args ...string) string {
	ctx, stop := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	cmd := newServeCommand()
	cmd.SetArgs(append(args, "--addr", "127.0.0.1:0"))
	cmd.SetOut(stdout)
	cmd.SetErr(io.Discard)
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.ExecuteContext(ctx)
		stdout.Close()
	}()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal("the server did not start")
	}
	return strings.Fields(line[strings.Index(line, "http://"):])[0]
}

func TestServe(t *testing.T) {
	t.Setenv("SYMDROP_WRITE_TOKEN", "secret")
	store := t.TempDir()
	base := startServing(t, "--store", store, "--allow-origin", "https://friend.example", fixture.Path(t, "breakpad/demo"))
	check := func(method, path, corpusFile, header string, status int, want string) {
		t.Helper()
		r, _ := http.NewRequest(method, base+path, bytes.NewReader(fixture.Bytes(t, corpusFile)))
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else if name != "" {
			r.Header.Set(name, value)
		}
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), want) {
			t.Errorf("%s with %q: %d %s\nwant %d with %q", path, header, response.StatusCode, body, status, want)
		}
	}
	v5 := func(header string, status int, want string) {
		t.Helper()
		check("POST", "symbolicate/v5", "symbolicate-v5/request.json", header, status, want)
	}
	const libgeom = "81A4B1421F116901405597FF7EA8A5E20"
	v5("Host: localhost:1", 200, "demo::dump_and_exit()")
	v5("Host: localhost.example", 403, "Host")
	v5("Origin: https://stranger.example", 403, "--allow-origin")
	v5("Origin: https://friend.example", 200, libgeom+`":false`)
	check("PUT", "symbols", "program/debug/lld/libgeom.so.debug", "Authorization: Bearer secret", 200, libgeom)
	v5("", 200, "geom::potential")
	if _, err := os.Stat(filepath.Join(store, libgeom+".symidx")); err != nil {
		t.Error(err)
	}
	if err := os.RemoveAll(store); err != nil {
		t.Fatal(err)
	}
	v5("", 502, "is gone")
}

func TestServeRefusesBadFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--addr=8080":                "loopback address and a port",
		"--allow-origin=example.com": "scheme and host",
	} {
		var stderr bytes.Buffer
		if code := run([]string{"serve", flag, fixture.Path(t, "breakpad")}, nil, io.Discard, &stderr); code != exitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit %d, %s", flag, code, &stderr)
		}
	}
	for host, want := range map[string]bool{"127.0.0.1": true, "::1": true, "LOCALHOST": true, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		if isLoopback(host) != want {
			t.Errorf("isLoopback(%q) is not %v", host, want)
		}
	}
}
