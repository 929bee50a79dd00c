package main

import (
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestVersionIsThePackages(t *testing.T) {
	npm := decoded[struct{ Version string }](t, contentOf(t, filepath.Join(fixture.Root(t), "package.json")))
	if got := version(nil, false); got != npm.Version {
		t.Errorf("the version is %s, and package.json has %s", got, npm.Version)
	}
	symdrop(t, "", "--version").expect(t, 0, "symdrop version "+npm.Version+"\n")
}

func TestARecordedVersionWins(t *testing.T) {
	for recorded, want := range map[string]string{
		"v1.2.3":                               "1.2.3",
		"v1.2.4-0.20260102030405-0123456789ab": "1.2.4-0.20260102030405-0123456789ab",
		"v0.0.0-20260102030405-0123456789ab":   packageVersion,
		"(devel)":                              packageVersion,
		"":                                     packageVersion,
	} {
		if got := version(&debug.BuildInfo{Main: debug.Module{Version: recorded}}, true); got != want {
			t.Errorf("%q gives %s, want %s", recorded, got, want)
		}
	}
}
