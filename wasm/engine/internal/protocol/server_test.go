package protocol

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func serverWith(t testing.TB, names ...string) *Server {
	files := fixture.Files(t, names...)
	server := NewServer(Host{Open: func(id int32) io.ReaderAt {
		if id < 0 || int(id) >= len(files) {
			return strings.NewReader("")
		}
		return files[id]
	}})
	for id, file := range files {
		request := fmt.Sprintf(`{"op":"change","files":[{"id":%d,"name":%q,"size":%d}]}`, id, file.Name, file.Size)
		if err := server.Handle(io.Discard, []byte(request)); err != nil {
			t.Fatal(err)
		}
	}
	return server
}

func ask[Answer any](t *testing.T, server *Server, request string) (answer Answer) {
	t.Helper()
	var written bytes.Buffer
	if err := server.Handle(&written, []byte(request)); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(written.Bytes(), &answer, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	return answer
}

// words is a comparable type that is written as an array.
type words string

func (w words) MarshalJSON() ([]byte, error) { return json.Marshal(strings.Fields(string(w))) }

type tagged struct {
	Always words   `json:"always"`
	Empty  words   `json:"empty,omitempty"`
	Zero   words   `json:"zero,omitzero"`
	Flag   bool    `json:"flag,omitzero"`
	Kept   bool    `json:"kept,omitempty"`
	List   []int   `json:"list,omitempty"`
	Share  float64 `json:"share"`
	Next   *tagged `json:"next,omitempty"`
	Hidden int     `json:"-"`
}

func TestEncodingAgreesWithTheLibrary(t *testing.T) {
	server := serverWith(t, "perf-gcc/perf.data", "program/debug/gcc/demo.debug", "program/debug/lld/libgeom.so.debug")
	var answers []any
	for _, op := range []string{"files", "summary", "top", "symbols", "at", "inspect", "listing"} {
		answer, err := server.answer(request{Op: op, Profile: "perf-gcc/perf.data", File: "program/debug/gcc/demo.debug", From: "1d5d", Limit: 1000})
		if err != nil {
			t.Fatal(err)
		}
		answers = append(answers, answer)
	}
	for _, answer := range append(answers,
		tagged{Empty: " ", List: []int{}, Hidden: 1},
		tagged{Always: "a b", Empty: "c", Zero: "d", Flag: true, List: []int{1}, Share: 0.25, Next: &tagged{}},
		symbolicate.Ranking{Metric: "samples", Total: math.MinInt64, Rows: []symbolicate.Row{{Function: "größe\"\n", Line: 7, Label: "L1"}, {}}},
		[]symbolicate.Symbol{{Start: math.MaxUint64}},
		page[[]any]{Rows: [][]any{{"text", 1, uint8(2), true, nil}}, More: true},
	) {
		var got bytes.Buffer
		if err := encode(&got, answer); err != nil {
			t.Fatal(err)
		}
		if want, _ := json.Marshal(answer, anyBytes); got.String() != string(want)+"\n" {
			t.Errorf("got  %swant %s", &got, want)
		}
	}
}

func TestPagesOfSymbolsJoinUp(t *testing.T) {
	server := serverWith(t, "program/debug/gcc/demo.nm")
	type rows = page[struct{ Name, Start string }]
	whole := ask[rows](t, server, `{"op":"symbols","limit":1000}`)
	first := ask[rows](t, server, `{"op":"symbols","limit":5}`)
	rest := ask[rows](t, server, fmt.Sprintf(`{"op":"symbols","skip":5,"limit":%d}`, len(whole.Rows)-5))
	if whole.More || !first.More || rest.More || fmt.Sprint(append(first.Rows, rest.Rows...)) != fmt.Sprint(whole.Rows) {
		t.Errorf("%v and %v do not make %v", first, rest, whole)
	}
}

func TestARehearsalResolvesAgainEachTime(t *testing.T) {
	const recording = "samply-import/samply-gcc.json.gz"
	server := serverWith(t, recording, "program/debug/gcc/demo.debug")
	rehearse := func() {
		if err := server.Handle(io.Discard, []byte(`{"op":"rehearse","profile":"`+recording+`"}`)); err != nil {
			t.Fatal(err)
		}
	}
	if allocations := testing.AllocsPerRun(1, rehearse); allocations < 1000 || len(server.results) > 0 {
		t.Errorf("the second took %v allocations, and %d results are kept", allocations, len(server.results))
	}
}

func TestIntegersThatJavaScriptWouldRoundBecomeText(t *testing.T) {
	cells := exactCells([]any{int64(1<<53 + 1), 42})
	if cells[0] != "9007199254740993" || cells[1] != 42 {
		t.Errorf("got %#v", cells)
	}
}

var refused = map[string]string{
	`{"op":"explode"}`:                                              `no operation "explode"`,
	`{"op":"top","colour":1}`:                                       `no field "colour"`,
	`{"op":"top","by":3}`:                                           "/by must be of type string",
	`{"op":"symbols","skip":`:                                       "malformed",
	`{"op":"view","profile":"absent"}`:                              "absent is not one of the profiles",
	`{"op":"export","format":"bmp"}`:                                `no format "bmp"`,
	`{"op":"at","from":"main"}`:                                     `"main" is not an address`,
	`{"op":"lookup","addresses":["1"]}`:                             "demo.nm (any architecture), ",
	`{"op":"listing","file":"program/debug/gcc/demo.nm","part":-1}`: "no such listing",
	`{"op":"change","settings":[{"name":"colour","value":"red"}]}`:  `no setting "colour"`,
	`{"op":"change","assignments":[{"name":"demo","value":"x"}]}`:   "x is not one of the symbol files",
}

func TestBadRequestsAreRefused(t *testing.T) {
	server := serverWith(t, "program/debug/gcc/demo.nm", "program/debug/gcc/libgeom.so.nm")
	for request, want := range refused {
		if err := server.Handle(io.Discard, []byte(request)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", request, err, want)
		}
	}
}

func FuzzHandle(f *testing.F) {
	for request := range refused {
		f.Add([]byte(request))
	}
	f.Add([]byte(`{"op":"change","files":[{"id":0,"name":"a.nm","size":900,"inFolder":true}]}`))
	f.Add([]byte(`{"op":"inflate","files":[{"id":0,"size":900}]}`))
	f.Fuzz(func(t *testing.T, request []byte) {
		server := serverWith(t, "program/debug/gcc/libgeom.so.nm")
		_ = server.Handle(io.Discard, request) // Any refusal will do.
		if files := ask[fileList](t, server, `{"op":"files"}`).Files; files[0].Kind != symbolicate.KindSymbols {
			t.Errorf("the first file became %v", files[0])
		}
	})
}
