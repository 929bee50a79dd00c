package crash_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func scriptTrace(t testing.TB, name string) string {
	return string(fixture.Bytes(t, "sourcemap/"+name))
}

// mapped resolves a trace with these files of the corpus's JavaScript program, and returns the text.
func mapped(t *testing.T, trace string, names ...string) string {
	t.Helper()
	var files []input.File
	for _, name := range names {
		files = append(files, fixture.File(t, "sourcemap/"+name))
	}
	return string(drop.Export(t, drop.Resolve(t, nil, input.Bytes("trace.txt", []byte(trace)), files...), "text"))
}

var sourceFrame = regexp.MustCompile(`(?m)^(?:\s*at (?:new )?)?(?:\w+\.)?([\w ]*?)(?: \[as \w+\])?(?: \(|@)?(?:file://)?/opt/shop/src/(\S+:\d+):\d+`)

// sourceFrames lists the frames in the program's sources as "function file:line", in any engine's spelling.
func sourceFrames(trace string) (frames []string) {
	for _, m := range sourceFrame.FindAllStringSubmatch(trace, -1) {
		// Minifiers replace the variable alias by its value, so their maps put that call one line up.
		frames = append(frames, m[1]+" "+strings.Replace(m[2], "main.js:24", "main.js:25", 1))
	}
	return frames
}

func TestMinifiedTracesGiveTheUnminifiedProgramsFrames(t *testing.T) {
	want := sourceFrames(scriptTrace(t, "original.txt"))
	if len(want) < 50 {
		t.Fatalf("the unminified program has only the frames %q", want)
	}
	for _, name := range []string{"plain.txt", "esbuild.min.txt", "esbuild.min.firefox.txt", "esbuild.min.safari.txt"} {
		bundle := strings.NewReplacer(".txt", "", ".firefox", "", ".safari", "").Replace(name)
		// The bundle wraps the program in one more call, which maps to its last line.
		got := slices.Compact(sourceFrames(mapped(t, scriptTrace(t, name), bundle+".js.map")))
		tabletest.Equal(t, name, got, want)
	}
}

// terser inlines functions, and its map has no place for some calls, so its lines are held to Node's reading of the map.
func TestPlacesAreNodesAndNoNameIsWrong(t *testing.T) {
	places := regexp.MustCompile(`/opt/shop/src/\S+:\d+:\d+`)
	original := sourceFrames(scriptTrace(t, "original.txt"))
	for _, name := range []string{"esbuild.min", "terser.min", "plain"} {
		got := mapped(t, scriptTrace(t, name+".txt"), name+".js.map")
		// Node also maps the bundle's own call, on the line after the last, to the last place before it.
		want := strings.Split(scriptTrace(t, name+".node.txt"), "\n")
		for i, line := range strings.Split(got, "\n") {
			if !strings.Contains(want[i], "Object.<anonymous>") {
				tabletest.Equal(t, fmt.Sprint(name, " line ", i+1), places.FindString(line), places.FindString(want[i]))
			}
		}
		for _, frame := range sourceFrames(got + mapped(t, scriptTrace(t, "terser.min.safari.txt"), "terser.min.js.map")) {
			if function, _, _ := strings.Cut(frame, " "); len(function) > 1 && !slices.Contains(original, frame) {
				t.Errorf("%s: the unminified program has no frame %q", name, frame)
			}
		}
	}
}

func TestScriptFramesKeepTheirEnginesSpelling(t *testing.T) {
	const url, source = "https://shop.test/js/esbuild.min.js?v=2", "https://shop.test/js/src/"
	for given, want := range map[string]string{
		"    at new i (" + url + ":1:393)":                            "    at new Basket (" + source + "main.js:7:17)",
		"    at async i.totalPrice (" + url + ":1:478) {":             "    at async Basket.totalPrice (" + source + "main.js:15:29) {",
		"    at l (" + url + ":1:532) request=7":                      "    at onOrder (" + source + "main.js:20:10) request=7",
		"12:00:01 web[7]:     at " + url + ":1:684":                   "12:00:01 web[7]:     at " + source + "main.js:34:22",
		"setTimeout handler*l@" + url + ":1:532":                      "setTimeout handler*onOrder@" + source + "main.js:20:10",
		"    at eval (eval at n (" + url + ":1:40), <anonymous>:1:1)": "",
		"n@" + url + " line 1 > eval:1:40":                            "",
		"    at Array.map (<anonymous>)":                              "",
		"    at n (https://shop.test/other.js:1:40)":                  "",
	} {
		if want == "" {
			want = given
		}
		got := mapped(t, "Error: x\n"+given+"\n    at n ("+url+":1:40)\n", "esbuild.min.js", "esbuild.min.js.map")
		tabletest.Equal(t, given, got, "Error: x\n"+want+"\n    at checkpoint ("+source+"prices.js:3:33)\n")
	}
}

func TestScriptTracesAsPasted(t *testing.T) {
	for _, name := range []string{"esbuild.min.txt", "esbuild.min.firefox.txt"} {
		lines := strings.SplitAfter(scriptTrace(t, name), "\n")
		trace := strings.Join(lines[:6], "")
		record, _ := json.Marshal(map[string]string{"level": "error", "stack": trace})
		for about, text := range map[string]string{
			"JSON": string(record) + "\n", "spaces": strings.Join(strings.Fields(trace), " ") + "\n",
			"no indent": strings.ReplaceAll(trace, "    ", ""), "quoted": "> " + strings.ReplaceAll(trace, "\n", "\n> "),
		} {
			got := mapped(t, text, "esbuild.min.js.map")
			if strings.Contains(got, "min.js") || !strings.Contains(got, "runShop") || about == "JSON" && !json.Valid([]byte(got)) {
				t.Errorf("%s, %s: got\n%s", name, about, got)
			}
			tabletest.Equal(t, about+", resolved again", mapped(t, got, "esbuild.min.js.map"), got)
		}
		want := sourceFrames(mapped(t, trace, "esbuild.min.js.map"))
		for form, saved := range fixture.Saved(trace) {
			got := strings.ReplaceAll(mapped(t, string(saved), "esbuild.min.js.map"), "\r", "")
			tabletest.Equal(t, form, sourceFrames(got), want)
		}
		readtest.Cuts(t, crash.Format, []byte(trace), func([]byte) bool { return true })
	}
}

func TestAScriptsErrorIsNoPartOfANativeCrash(t *testing.T) {
	native := string(fixture.Bytes(t, "glibc-backtrace/gcc.txt"))
	both := scriptTrace(t, "esbuild.min.txt") + native
	readtest.Want(t, readtest.Text(t, both), readtest.Stacks(readtest.Text(t, native).Profile))
	tabletest.Mentions(t, mapped(t, both, "esbuild.min.js.map"), "at onOrder (")
}

func TestMentionsOfScriptsAreNoCrash(t *testing.T) {
	for _, text := range []string{"warning: at src/a.js:1:2\n", "see the code at src/a.js:1:2\nand at src/b.js:3:4\n", "src/a.ts:3:1 - error TS1005\nsrc/b.ts:4:1 - error\n"} {
		if head, _ := input.Bytes("build.log", []byte(text)).Head(); crash.Format.Sniff(head) || crash.LogFormat.Sniff(head) {
			t.Errorf("it takes %q", text)
		}
	}
}

func FuzzScriptTraces(f *testing.F) {
	readtest.Fuzz(f, crash.Format, []byte(scriptTrace(f, "terser.min.txt")[:300]), []byte(scriptTrace(f, "terser.min.safari.txt")[:300]))
}
