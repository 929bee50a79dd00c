//go:build !js

package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

const lldDemoID = "1C27C25F957DD57476A3AC3ACF627EFE0"

// wantInAnswers asks both routes for the address that samply gives as line 55 of the lld build's main.cpp.
func wantInAnswers(t *testing.T, base, inV5, inText string) {
	t.Helper()
	for path, c := range map[string]struct{ body, want string }{
		"symbolicate/v5": {`{"memoryMap":[["demo","` + lldDemoID + `"]],"stacks":[[[0,11315]]]}`, inV5},
		"symbolicate":    {"    #0 0x55d0c8a02c33  (/opt/demo+0x2c33) (BuildId: 5fc2271c7d9574d576a3ac3acf627efe104d7459)\n", inText},
	} {
		response, err := http.Post(base+path, "text/plain", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != http.StatusOK || !strings.Contains(string(body), c.want) {
			t.Errorf("%s: %d %s\nwant %q", path, response.StatusCode, body, c.want)
		}
	}
}

func TestServeFollowsItsFiles(t *testing.T) {
	folder := t.TempDir()
	path := place(t, "program/debug/lld/demo.debug", folder, "demo.debug")
	base := startServing(t, folder)
	named := func() { t.Helper(); wantInAnswers(t, base, `"line":55`, "main.cpp:55") }
	missing := func() { t.Helper(); wantInAnswers(t, base, lldDemoID+`":false`, "0x55d0c8a02c33  (/opt") }
	touch := func(hours time.Duration) {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(hours*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	touch(1)
	named()
	touch(2)
	named()
	place(t, "program/debug/gcc/demo.debug", folder, "demo.debug")
	missing()
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	missing()
	place(t, "program/debug/lld/demo.debug", folder, "demo.debug")
	named()
}

func TestServeSeesItsStoreChangeAtOnce(t *testing.T) {
	store := t.TempDir()
	base := startServing(t, "--store", store)
	indexInto(t, store, 0, "program/bin/lld/demo")
	wantInAnswers(t, base, lldDemoID+`":true`, "0x55d0c8a02c33  (/opt")
	indexInto(t, store, 0, "program/debug/lld/demo.debug")
	wantInAnswers(t, base, `"line":55`, "main.cpp:55")
	if err := os.Remove(store + "/" + lldDemoID + ".symidx"); err != nil {
		t.Fatal(err)
	}
	wantInAnswers(t, base, lldDemoID+`":false`, "0x55d0c8a02c33  (/opt")
}
