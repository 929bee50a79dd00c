package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// decode reads any value as encoding/json does, but for booleans, which are numbers here.
func decode(s *Scanner) any {
	switch s.Peek() {
	case '{':
		members := map[string]any{}
		for key := range s.Object() {
			name := string(key)
			members[name] = decode(s)
		}
		return members
	case '[':
		elements := []any{}
		for range s.Array() {
			elements = append(elements, decode(s))
		}
		return elements
	case '"':
		return s.String()
	}
	if value := s.Number(); !math.IsNaN(value) {
		return value
	}
	return nil
}

func withoutBooleans(value any) any {
	switch value := value.(type) {
	case bool:
		return map[bool]float64{true: 1}[value]
	case []any:
		for i := range value {
			value[i] = withoutBooleans(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = withoutBooleans(value[key])
		}
	}
	return value
}

// trickle returns a Scanner whose tiny buffer ends inside every kind of token.
func trickle(data []byte) *Scanner {
	return &Scanner{source: iotest.OneByteReader(bytes.NewReader(data)), buf: make([]byte, 0, 2), held: -1}
}

func FuzzAgainstEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5,1e3,null,true,false,"x\n\u00e9\ud83d\ude00\\",{"b":[]}], "c" : {} }`))
	f.Add([]byte(`[0, 1.25,-7,null,true,false,324347.532151375,3956.8760150000003,12345678901234567890,1E-2 ,[1],"2",3]` + strings.Repeat(" ", 40)))
	f.Fuzz(func(t *testing.T, data []byte) {
		data = append(bytes.Clone(data), ' ')
		s, skipper := trickle(data), trickle(data)
		got, raw, numbers := decode(s), skipper.Raw(), Bytes(data).Numbers(nil, nil)
		var want any
		if json.Unmarshal(data, &want) != nil || !utf8.Valid(data) || errors.Is(s.Err(), input.ErrLimit) {
			return
		}
		if want = withoutBooleans(want); s.Err() != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v and %v, want %v", got, s.Err(), want)
		}
		if !bytes.Equal(raw, bytes.TrimSpace(data)) {
			t.Fatalf("Raw gave %q and %v", raw, skipper.Err())
		}
		elements, _ := want.([]any)
		if len(numbers) != len(elements) {
			t.Fatalf("Numbers gave %v, want %v", numbers, elements)
		}
		for i, element := range elements {
			if _, quoted := element.(string); quoted {
				continue
			}
			if value, ok := element.(float64); ok == math.IsNaN(numbers[i]) || math.Abs(numbers[i]-value) > math.Abs(value)*1e-15 {
				t.Fatalf("number %d is %v, want %v", i, numbers[i], element)
			}
		}
	})
}

func TestAddressesKeepAllTheirBits(t *testing.T) {
	for text, want := range map[string]uint64{"18446744073699065857": 0xffffffffff600001, "-4096": 0xfffffffffffff000, "4096.0": 4096, "null": 0, `"4096"`: 4096, `"x"`: 0} {
		if got := Bytes([]byte(text + " ")).Uint(); got != want {
			t.Errorf("%s is %#x, want %#x", text, got, want)
		}
	}
}

func TestAnArrayPastTheLimitIsRefused(t *testing.T) {
	// The pages of values that are never written take no memory.
	values := make([]float64, build.MaxSamples-1, build.MaxSamples+1)
	for text, refused := range map[string]bool{"[1]": false, "[1,2]": true} {
		s := Bytes([]byte(text))
		if s.Numbers(values, nil); errors.Is(s.Err(), input.ErrLimit) != refused {
			t.Errorf("%s: %v", text, s.Err())
		}
	}
}

func TestDamageIsPlaced(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[1,2`:                        "at byte 9: the JSON is cut short",
		`{"a":[1,,2]}`:                     `at byte 8: the JSON has "," where a value belongs`,
		`{"a" 1}`:                          `at byte 5: the JSON has "1" where a colon belongs`,
		`{"a":1x}`:                         `at byte 5: the JSON has "1" where a number belongs`,
		`{"a":` + strings.Repeat("[", 300): "at byte 261: the nesting of the JSON is over the limit of 256",
	} {
		s := New(strings.NewReader(text))
		if decode(s); fmt.Sprint(s.Err()) != want {
			t.Errorf("%.20s: got %v, want %s", text, s.Err(), want)
		}
	}
}
