package gecko

import (
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile/internal/jsonscan"
)

// markerSchemas are the input's schemas, one for each type of payload.
type markerSchemas struct {
	list [][]byte
	// stringFields names, by type, the members of a payload that index the thread's strings.
	stringFields map[string][]string
}

// isValid guards the export against damage inside a value that reading only skipped over.
func isValid(text []byte) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}

func readSchemas(all [][]byte) markerSchemas {
	schemas := markerSchemas{stringFields: map[string][]string{}}
	for _, schema := range all {
		name, fields := readSchema(jsonscan.Bytes(schema))
		if _, known := schemas.stringFields[name]; !known && name != "" && isValid(schema) {
			schemas.list, schemas.stringFields[name] = append(schemas.list, schema), fields
		}
	}
	// The viewer knows this field without a schema.
	schemas.stringFields["CompositorScreenshot"] = []string{"url"}
	return schemas
}

func readSchema(s *jsonscan.Scanner) (name string, stringFields []string) {
	for key := range s.Object() {
		switch string(key) {
		case "name":
			name = s.String()
		case "data", "fields":
			for range s.Array() {
				field := map[string]string{}
				for key := range s.Object() {
					field[string(key)] = s.String()
				}
				if format := field["format"]; format == "unique-string" || format == "flow-id" || format == "terminating-flow-id" {
					stringFields = append(stringFields, field["key"])
				}
			}
		}
	}
	return name, stringFields
}

// copyMembers writes the members of an object, but for those that rewrite says it has dealt with.
func (e *exporter) copyMembers(s *jsonscan.Scanner, rewrite func(key string) bool) {
	for key := range s.Object() {
		if name := string(key); !rewrite(name) {
			e.Key(name).Raw(string(s.Raw()))
		}
	}
}

// writeSchema gives a schema's fields the name that they had before version 55.
func (e *exporter) writeSchema(schema []byte) {
	e.Object(func() {
		s, fields := jsonscan.Bytes(schema), "[]"
		e.copyMembers(s, func(key string) bool {
			if key != "data" && key != "fields" {
				return false
			}
			fields = string(s.Raw())
			return true
		})
		e.Key("data").Raw(fields)
	})
}

func (t *threadExporter) writeMarkers() {
	rows := t.thread.markers
	t.Key("length").Int(int64(len(rows)))
	t.indexes("name", len(rows), func(i int) int { return t.strings.row(t.p.Strings[rows[i].name]) })
	t.Key("startTime").Array(len(rows), func(i int) { t.Number(timeIf(rows[i].phase != phaseEnd, rows[i].start)) })
	t.Key("endTime").Array(len(rows), func(i int) {
		t.Number(timeIf(rows[i].phase == phaseInterval || rows[i].phase == phaseEnd, rows[i].end))
	})
	t.indexes("phase", len(rows), func(i int) int { return int(rows[i].phase) })
	t.indexes("category", len(rows), func(i int) int {
		if category := int(rows[i].category); category >= 0 && category < len(t.categories) {
			return category
		}
		return t.defaultCategory
	})
	t.Key("data").Array(len(rows), func(i int) { t.writePayload(&rows[i]) })
}

func timeIf(meaningful bool, time float64) float64 {
	if meaningful {
		return time
	}
	return math.NaN()
}

func (t *threadExporter) writePayload(row *markerRow) {
	payload := t.carried.payloads.at(int(row.payload))
	valid := payload != nil && isValid(payload)
	if !valid && row.stack == 0 {
		t.Raw("null")
		return
	}
	t.Object(func() {
		if valid {
			t.copyPayload(payload)
		}
		if row.stack != 0 {
			t.Key("cause").Object(func() {
				t.Key("stack").Int(int64(t.stack(row.stack)))
				t.Key("time").Number(orElse(row.causeTime, row.start))
			})
		}
	})
}

// copyPayload makes the changes that the viewer makes when it processes a raw profile.
func (t *threadExporter) copyPayload(payload []byte) {
	kind := payloadType(payload)
	s := jsonscan.Bytes(payload)
	t.copyMembers(s, func(key string) bool {
		isNumber := s.Peek()-'0' <= 9
		switch {
		case (key == "stack" || key == "cause") && (s.Peek() == '{' || s.Peek() == '['):
		case isNumber && slices.Contains(t.schemas.stringFields[kind], key):
			t.Key(key).Int(int64(t.strings.row(string(t.thread.strings.at(int(s.Int()))))))
		case isNumber && isTime(kind, key):
			t.Key(key).Number(s.Number() + t.thread.shift)
		case isNumber && kind == "IPC" && key == "otherPid":
			t.Key(key).String(string(s.Scalar()))
		case key == "timings" && (kind == "GCMajor" || kind == "GCSlice") && !t.carried.meta.isProcessed:
			t.Key(key).Object(func() { t.copyTimings(s) })
		default:
			return false
		}
		return true
	})
}

func payloadType(payload []byte) string {
	s := jsonscan.Bytes(payload)
	for key := range s.Object() {
		if string(key) == "type" {
			return s.String()
		}
	}
	return ""
}

// isTime reports whether a member of a payload counts from the start of its process.
func isTime(kind, key string) bool {
	switch key {
	case "startTime", "endTime":
		return true
	case "domainLookupStart", "domainLookupEnd", "connectStart", "tcpConnectEnd", "secureConnectionStart",
		"connectEnd", "requestStart", "responseStart", "responseEnd":
		return kind == "Network"
	}
	return false
}

// copyTimings turns a collection's phases into microseconds, and its percentages into fractions.
func (e *exporter) copyTimings(s *jsonscan.Scanner) {
	e.copyMembers(s, func(key string) bool {
		switch key {
		case "times", "totals":
			e.Key("phase_times").Object(func() {
				for phase := range s.Object() {
					e.Key(string(phase)).Number(s.Number() * 1000)
				}
			})
		case "mmu_20ms", "mmu_50ms":
			e.Key(key).Number(s.Number() / 100)
		default:
			return false
		}
		return true
	})
}
