package gecko_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// richRaw is synthetic: a child process, 100 ms younger, with categories and payloads.
const richRaw = `{"meta":{"version":34,"startTime":1000,"stackwalk":1,
	"categories":[{"name":"Other","color":"grey"},{"name":"JS","color":"yellow","subcategories":["Other","Ion"]}]},
	"processes":[{"meta":{"version":34,"startTime":1100,"markerSchema":[{"name":"Flow","data":[{"key":"flow","format":"flow-id"}]}]},
	"threads":[{"name":"GeckoMain","pid":2,"tid":2,"stringTable":["unused","run (https://a.test/a.js:3:9)","label","mark","f00d"],
	"samples":{"schema":{"stack":0,"time":1},"data":[[1,5]]},
	"stackTable":{"schema":{"prefix":0,"frame":1},"data":[[null,0],[0,1]]},
	"frameTable":{"schema":{"location":0,"line":1,"category":2,"subcategory":3},"data":[[1,4,1,1],[2]]},
	"markers":{"schema":{"name":0,"startTime":1,"endTime":2,"phase":3,"category":4,"data":5},"data":[
		[3,1,0,0,1,{"flow":4,"type":"Flow","stack":{"samples":{"schema":{"stack":0,"time":1},"data":[[0,2]]}}}],
		[3,1,2,1,0,{"type":"Network","startTime":1,"requestStart":2,"id":7}],
		[3,1,2,1,0,{"type":"GCMajor","timings":{"mmu_20ms":50,"totals":{"mark":1.5}}}]]}}]}]}`

type exported struct {
	Threads []struct {
		StringArray []string
		StackTable  struct{ Category, Subcategory []int }
		FuncTable   struct{ LineNumber []int }
		Markers     struct {
			StartTime []float64
			Category  []int
			Data      []map[string]any
		}
	}
}

func TestExportKeepsCategoriesAndPayloads(t *testing.T) {
	var file exported
	if err := json.Unmarshal(drop.Export(t, readtest.Text(t, richRaw), "firefox"), &file); err != nil {
		t.Fatal(err)
	}
	thread := file.Threads[0]
	data := thread.Markers.Data
	type object = map[string]any
	for what, pair := range map[string][2]any{
		"inherited categories": {[][]int{thread.StackTable.Category, thread.StackTable.Subcategory}, [][]int{{1, 1}, {1, 1}}},
		"function's line":      {thread.FuncTable.LineNumber[0], 3},
		"marker times":         {thread.Markers.StartTime, []float64{101, 101, 101}},
		"marker categories":    {thread.Markers.Category, []int{1, 0, 0}},
		"string field":         {thread.StringArray[int(data[0]["flow"].(float64))], "f00d"},
		"cause":                {data[0]["cause"], object{"stack": 0.0, "time": 102.0}},
		"network times":        {data[1], object{"type": "Network", "startTime": 101.0, "requestStart": 102.0, "id": 7.0}},
		"collection":           {data[2]["timings"], object{"mmu_20ms": 0.5, "phase_times": object{"mark": 1500.0}}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
}

// With lld, file offsets are not addresses, so an export must remember which it holds.
func TestExportsCanBeResolvedLater(t *testing.T) {
	symbols := fixture.Files(t, "program/debug/lld/demo.debug", "program/debug/lld/libgeom.so.debug")
	for _, name := range []string{"gperftools/cpu-lld.prof", "samply-import/samply-lld-nobinary.json.gz", "samply-import/samply-lld.json.gz"} {
		recording := fixture.File(t, name)
		resolved := drop.Resolve(t, nil, recording, symbols...)
		for _, format := range []string{"firefox", "pprof"} {
			for _, first := range [][]input.File{nil, symbols} {
				saved := input.Bytes("saved", drop.Export(t, drop.Resolve(t, nil, recording, first...), format))
				if got, want := hotLines(t, drop.Resolve(t, nil, saved, symbols...)), hotLines(t, resolved); len(want) < 10 || !reflect.DeepEqual(got, want) {
					t.Errorf("%s as %s with %d symbol files: got %v, want %v", name, format, len(first), got, want)
				}
			}
		}
	}
}
