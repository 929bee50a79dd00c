package edge

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/symdrop/symdrop/testdata/fixture"
)

type v5Frame struct {
	Frame, Line    int
	Module, File   string
	Function       string
	ModuleOffset   string `json:"module_offset"`
	FunctionOffset string `json:"function_offset"`
	FunctionSize   string `json:"function_size"`
	Inlines        []v5Frame
}

type v5Response struct {
	Results []struct {
		Stacks       [][]v5Frame
		FoundModules map[string]*bool `json:"found_modules"`
	}
}

// respell gives a frame samply's spelling where they differ only in that samply drops the return type
// and keeps a path's leading "./".
func respell(got *v5Frame, want v5Frame) {
	if "./"+got.File == want.File {
		got.File = want.File
	}
	if strings.HasSuffix(got.Function, " "+want.Function) {
		got.Function = want.Function
	}
	for i := range min(len(got.Inlines), len(want.Inlines)) {
		respell(&got.Inlines[i], want.Inlines[i])
	}
}

func TestV5GivesSamplysAnswers(t *testing.T) {
	files := []string{"program/debug/lld/demo.debug", "program/debug/lld/libgeom.so.debug",
		"macho/fat/orbit.dSYM/Contents/Resources/DWARF/orbit", "pe/orbit.pdb"}
	var want v5Response
	fixture.JSON(t, "symbolicate-v5/truth-response.json", &want)
	// samply leaves out the module that no frame uses; Mozilla's server says null.
	want.Results[0].FoundModules["demo/62B4250982925BC72C4073E69C35DD680"] = nil
	for name, s := range map[string]*server{
		"store": newServer(t, Config{}, files...),
		"files": newServer(t, Config{Symbols: sources(t, files...)}),
	} {
		var got v5Response
		body := s.v5(corpus(t, "symbolicate-v5/request.json")).want(200, `"module_errors":{"libmissing.so/`).Body
		if err := json.Unmarshal(body.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		for j, result := range want.Results {
			for k, stack := range result.Stacks {
				for i, frame := range stack {
					respell(&got.Results[j].Stacks[k][i], frame)
				}
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("from the %s: %s", name, body)
		}
	}
}

func TestV5FramesThatHaveNoAnswer(t *testing.T) {
	s := newServer(t, Config{}, "breakpad/demo")
	id := strings.ToLower(demoID)
	s.v5(`{"version":5,"stacks":[[[-1,16],[0,-1],[0,18446744073709551615]],[]],"memoryMap":[["x","`+id+`"],["x","`+id+`"],["y",""]]}`).
		want(200, `{"results":[{"stacks":[[{"frame":0,"module":"<unknown>","module_offset":"0x10"},`+
			`{"frame":1,"module":"x","module_offset":"-0x1"},{"frame":2,"module":"x","module_offset":"0xffffffffffffffff"}],[]],`+
			`"found_modules":{"x/`+id+`":true,"y/":null}}]}`)
	s.v5(`{"jobs":[]}`).want(200, `{"results":[]}`)
}

func TestV5NeverGuessesByName(t *testing.T) {
	const listing = "program/debug/lld/demo.nm"
	newServer(t, Config{Symbols: sources(t, listing)}, listing).v5(oneFrame).want(200, demoID+`":false`)
}

func TestV5AsPeopleSaveIt(t *testing.T) {
	s := newServer(t, Config{}, "breakpad/demo")
	want := s.v5(oneFrame).want(200, "dump_and_exit").Body.String()
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+oneFrame)))
	for _, body := range []string{"\ufeff" + oneFrame, "\r\n" + oneFrame + "\r\n\r\n", string(wide), gzipped(oneFrame)} {
		s.v5(body).want(200, want)
	}
}

func repeat(item string, n int) string { return strings.TrimSuffix(strings.Repeat(item+",", n), ",") }

func TestV5Refusals(t *testing.T) {
	s := newServer(t, Config{MaxBody: 256 << 10})
	job := func(modules, stacks string) string {
		return `{"memoryMap":[` + modules + `],"stacks":[` + stacks + `]}`
	}
	var modules, frames []string
	for i := range maxUsedModules + 1 {
		modules, frames = append(modules, fmt.Sprintf(`["m","%033X"]`, i+1)), append(frames, fmt.Sprintf("[%d,0]", i))
	}
	for body, want := range map[string]string{
		"":                               "expected an object",
		"[]":                             "expected an object",
		"{}":                             `needs "memoryMap" and "stacks"`,
		`{"jobs":[{"stacks":[]}]}`:       `needs "memoryMap" and "stacks"`,
		oneFrame + oneFrame:              "more follows",
		job(`["a"]`, ""):                 "expected a module's debug id",
		job(`["a","b"]`, "[[1,0]]"):      "in module 1, and the memory map has 1",
		job(`["a","b"]`, `[[0,"0x10"]]`): "`/stacks/0/0/1` (byte 45): expected an offset",
		job(`["a","b"]`, "[[0,1.5]]"):    "whole number",
		job(`["a","b"]`, "[[-2,1]]"):     "whole number",
		job(`["a","b"]`, "[[0,1,2]]"):    "expected a frame as",

		job("", "["+repeat("[-1,0]", 1025)+"]"):                            "limit of 1024 frames",
		job("", repeat("[]", 1025)):                                        "limit of 1024 stacks",
		job(repeat(`["",""]`, maxModules+1), ""):                           "limit of 20000 modules",
		job(strings.Join(modules, ","), "["+strings.Join(frames, ",")+"]"): "limit of 256 modules with frames",
		job(`["`+strings.Repeat("a", 1025)+`",""]`, ""):                    "limit of 1024 bytes",
		`{"jobs":[` + repeat(job("", ""), maxJobs+1) + "]}":                "limit of 100 jobs",
		`{"extra":` + strings.Repeat("[", 300):                             "limit of 256",
	} {
		s.v5(body).want(400, want)
	}
	s.v5(job("", "["+repeat("[-1,0]", 1024)+"]")).want(200, `"frame":1023`)
	request := strings.TrimSpace(corpus(t, "symbolicate-v5/request.json"))
	for end := range request {
		s.v5(request[:end]).want(400, "")
	}
}

// checkNamesArePlain fails the test if a request has made the store look anywhere but in its own folder.
func (s *server) checkNamesArePlain() {
	for _, name := range s.store.asked {
		if strings.ContainsAny(name, "/\\:\x00") || strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".symidx") {
			s.t.Errorf("the store was asked for %q", name)
		}
	}
}

func FuzzV5(f *testing.F) {
	f.Add(corpus(f, "symbolicate-v5/request.json"))
	f.Add(oneFrame)
	f.Add(`{"memoryMap":[["../a","../../b"]],"stacks":[[[0,-1],[-1,1]]],"x":[{"y":null}]}`)
	s := newServer(f, Config{MaxBody: 1 << 18}, "breakpad")
	f.Fuzz(func(t *testing.T, body string) {
		s.t, s.store.asked = t, nil
		if a := s.v5(body); a.Code >= 500 || !json.Valid(a.Body.Bytes()) {
			t.Errorf("%d %s", a.Code, a.Body)
		}
		s.checkNamesArePlain()
	})
}
