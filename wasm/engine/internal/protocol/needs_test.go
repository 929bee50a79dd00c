package protocol

import (
	"io"
	"slices"
	"strings"
	"testing"
)

// The names are the debug ids that samply recorded.
func TestNeedsAreTheModulesThatLackLines(t *testing.T) {
	const demo = "62B4250982925BC72C4073E69C35DD680.symidx"
	for file, want := range map[string][]bool{
		"program/debug/lld/demo.debug": {true},
		"program/bin/gcc/demo":         {false},
		"program/debug/gcc/demo.debug": nil,
		"program/debug/gcc/demo.nm":    nil,
	} {
		server := serverWith(t, "samply-import/samply-gcc.json.gz", file)
		profile := server.session.Profiles()[0]
		var unserved []bool
		for _, n := range ask[struct{ Needs []need }](t, server, `{"op":"summary","profile":"`+profile+`"}`).Needs {
			if slices.Contains(n.Indexes, demo) {
				unserved = append(unserved, n.Unserved)
			}
		}
		if !slices.Equal(unserved, want) {
			t.Errorf("with %s, demo is needed and unserved: %v, want %v", file, unserved, want)
		}
	}
}

func TestAPacksExcerptIsNoBuildToRemember(t *testing.T) {
	const index = "D9C0FE6BF304FD64A5F10DB2E78F1CCB0.symidx"
	if whole := ask[[]build](t, serverWith(t, "cores/tiny-arm64"), `{"op":"builds"}`); len(whole) != 1 || whole[0].Index != index {
		t.Errorf("the whole program gives %+v", whole)
	}
	server := serverWith(t, "../frozen/v1.pack.zip")
	if builds := ask[[]build](t, server, `{"op":"builds"}`); len(builds) > 0 {
		t.Errorf("its excerpt gives %+v", builds)
	}
	if err := server.Handle(io.Discard, []byte(`{"op":"index","file":"`+index+`"}`)); err == nil || !strings.Contains(err.Error(), "none of the files") {
		t.Errorf("indexing the excerpt gives %v", err)
	}
}
