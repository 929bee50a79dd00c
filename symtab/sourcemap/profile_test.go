package sourcemap_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func corpus(t *testing.T, name string) []byte { return fixture.Bytes(t, "sourcemap/"+name) }

// withComment returns a bundle with another last comment.
func withComment(bundle []byte, comment string) []byte {
	code, _, _ := bytes.Cut(bundle, []byte("//# sourceMappingURL="))
	return slices.Concat(code, []byte(comment+"\n"))
}

func inlined(bundle, sourceMap []byte) []byte {
	return withComment(bundle, "//# sourceMappingURL=data:application/json;base64,"+base64.StdEncoding.EncodeToString(sourceMap))
}

// withField returns a map with one field changed.
func withField(t *testing.T, sourceMap []byte, key string, value any) []byte {
	var fields map[string]any
	if err := json.Unmarshal(sourceMap, &fields); err != nil {
		t.Fatal(err)
	}
	fields[key] = value
	changed, _ := json.Marshal(fields)
	return changed
}

func resolve(t *testing.T, recording string, files ...input.File) *symbolicate.Result {
	t.Helper()
	return drop.Resolve(t, nil, input.Bytes(recording, corpus(t, recording)), files...)
}

// functions lists the named functions in the program's source files, each with its place. The unminified recording
// has that from V8, and a minified one from the map.
func functions(result *symbolicate.Result) []string {
	found := map[string]bool{}
	for _, frame := range result.Frames {
		f := result.Funcs[result.Sites[frame.Site].Func]
		if linkage := result.Strings[f.Linkage]; strings.Contains(linkage, "/src/") && !strings.HasSuffix(linkage, ":1:1") {
			found[linkage] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func TestMinifiedProfilesGiveTheUnminifiedProgramsFunctions(t *testing.T) {
	want := functions(resolve(t, "original.cpuprofile"))
	if len(want) < 10 {
		t.Fatalf("the unminified profile has only %q", want)
	}
	for _, name := range []string{"esbuild.min", "terser.min", "plain"} {
		result := resolve(t, name+".cpuprofile", input.Bytes(name+".js.map", corpus(t, name+".js.map")))
		tabletest.Equal(t, name, functions(result), want)
		tabletest.Equal(t, name+"'s source", result.Sources()["file:///opt/shop/src/prices.js"], string(corpus(t, "src/prices.js")))
		for _, row := range drop.Top(t, result, symbolicate.TopOptions{}).Rows {
			if (row.Module == "(ignore list)") != (row.Function == "emitAll") {
				t.Errorf("%s: %s is in the module %q", name, row.Function, row.Module)
			}
		}
	}
}

func TestABundleThatIsNotMinifiedKeepsItsHotLines(t *testing.T) {
	hottest := func(result *symbolicate.Result) string {
		row := drop.Top(t, result, symbolicate.TopOptions{By: "line"}).Rows[0]
		return fmt.Sprint(row.File, ":", row.Line)
	}
	mapped := resolve(t, "plain.cpuprofile", input.Bytes("plain.js.map", corpus(t, "plain.js.map")))
	tabletest.Equal(t, "the hottest line", hottest(mapped), hottest(resolve(t, "original.cpuprofile")))
}

func TestWithoutSourcesNoNameIsWrong(t *testing.T) {
	placeless := func(linkage string) string { return linkage[:strings.LastIndexByte(linkage, ':')] }
	var right []string
	for _, linkage := range functions(resolve(t, "original.cpuprofile")) {
		right = append(right, placeless(linkage))
	}
	for _, name := range []string{"esbuild.min", "terser.min"} {
		bare := input.Bytes(name+".js.map", withField(t, corpus(t, name+".js.map"), "sourcesContent", nil))
		for want, files := range map[string][]input.File{"checkpoint": {bare}, "applyDiscount": {bare, input.Bytes(name+".js", corpus(t, name+".js"))}} {
			got := functions(resolve(t, name+".cpuprofile", files...))
			if !strings.Contains(strings.Join(got, " "), want) || slices.ContainsFunc(got, func(f string) bool { return !slices.Contains(right, placeless(f)) }) {
				t.Errorf("%s with %d files: got %q, want %s and nothing but %q", name, len(files), got, want, right)
			}
		}
	}
}

func TestHowAMapIsChosen(t *testing.T) {
	const name, id, otherID = "esbuild.min.js", "85314830-023f-4cf1-a267-535f4e37bb17", "1aad9d9e-2b50-454f-a5f2-0dd5e95c154c"
	code, right, wrong := corpus(t, name), corpus(t, name+".map"), corpus(t, "terser.min.js.map")
	padded := withField(t, withField(t, right, "a_filler", strings.Repeat("x", 100_000)), "debugId", id)
	late := slices.Concat(right[:len(right)-1], []byte(`,"x":"`+strings.Repeat("x", 100_000)+`","debugId":"`+id+`"}`))
	for about, c := range map[string]struct {
		files  map[string][]byte
		status profile.Status
		used   string
	}{
		"by debug id":           {map[string][]byte{name: withComment(code, "//# debugId="+id), "1.map": withField(t, right, "debugId", id), name + ".map": wrong}, profile.Matched, "1.map"},
		"by an id at the end":   {map[string][]byte{name: withComment(code, "//# debugId="+id), "1.map": late}, profile.Matched, "1.map"},
		"by URL":                {map[string][]byte{"js/" + name: withComment(code, "//# sourceMappingURL=../maps/a%20b.map?v=1"), "maps/a b.map": right, name + ".map": wrong}, profile.Matched, "maps/a b.map"},
		"inline":                {map[string][]byte{name: inlined(code, right), name + ".map": wrong}, profile.Matched, name},
		"inline and long":       {map[string][]byte{name: inlined(code, padded)}, profile.Matched, name},
		"by name":               {map[string][]byte{name + ".map": right}, profile.Guessed, name + ".map"},
		"by its field":          {map[string][]byte{"1.map": withField(t, right, "file", name)}, profile.Guessed, "1.map"},
		"by folder":             {map[string][]byte{"shop/" + name + ".map": right, "admin/" + name + ".map": wrong}, profile.Guessed, "shop/" + name + ".map"},
		"two alike":             {map[string][]byte{"a/" + name + ".map": right, "b/" + name + ".map": wrong}, profile.Ambiguous, ""},
		"of another debug id":   {map[string][]byte{name: withComment(code, "//# debugId="+id), name + ".map": withField(t, right, "debugId", otherID)}, profile.Mismatch, ""},
		"of another build":      {map[string][]byte{name + ".map": wrong}, profile.Mismatch, ""},
		"only the script given": {map[string][]byte{name: code}, profile.Missing, ""},
	} {
		var files []input.File
		for file, data := range c.files {
			files = append(files, input.Bytes(file, data))
		}
		result := resolve(t, "esbuild.min.cpuprofile", files...)
		report := drop.Report(t, result, name)
		hottest := drop.Top(t, result, symbolicate.TopOptions{}).Rows[0]
		tabletest.Equal(t, about+" is marked", hottest.Guessed, c.status == profile.Guessed)
		if used := append(report.Files, "")[0]; report.Status != c.status || used != c.used || (len(functions(result)) > 0) != (used != "") {
			t.Errorf("%s: %s with %q, want %s with %q", about, report.Status, used, c.status, c.used)
		}
	}
}

func TestAMapIsNotTakenForANamesake(t *testing.T) {
	for _, other := range []string{"file:///opt/admin/plain.js", "file:///opt/shop/node_modules/a/plain.js"} {
		recording := bytes.Replace(corpus(t, "plain.cpuprofile"), []byte("file:///opt/shop/plain.js"), []byte(other), 5)
		result := drop.Resolve(t, nil, input.Bytes("two.cpuprofile", recording), input.Bytes("shop/plain.js.map", corpus(t, "plain.js.map")))
		used := map[string]int{}
		for _, m := range result.Modules {
			if m.Name == "plain.js" {
				used[m.Path] = len(m.Report.Files)
			}
		}
		tabletest.Equal(t, path.Dir(other), used, map[string]int{other: 0, "file:///opt/shop/plain.js": 1})
	}
}

func TestAScriptWithNoMapLacksNothingUnlessItIsMinified(t *testing.T) {
	for recording, want := range map[string]bool{"original.cpuprofile": false, "terser.min.cpuprofile": true} {
		result := resolve(t, recording)
		tabletest.Equal(t, recording, slices.ContainsFunc(result.Modules, profile.Module.LacksSymbols), want)
		tabletest.Equal(t, recording+" warns", strings.Contains(drop.Said(result), "looks minified"), want)
	}
}
