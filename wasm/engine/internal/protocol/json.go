package protocol

// The marshalling of go-json-experiment/json, which the command line and the edge worker use, would add
// 200 KB to the gzipped engine. This file gives the same bytes for the few kinds that the protocol has,
// and a test holds it to that. Every exported field of the protocol's structs has a json tag or is embedded.

import (
	"bytes"
	"encoding"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A file's name, or a symbol's, need not be UTF-8.
var anyBytes = jsontext.AllowInvalidUTF8(true)

func encode(w io.Writer, answer any) error {
	e := encoder{Encoder: jsontext.NewEncoder(w, anyBytes)}
	e.value(reflect.ValueOf(answer))
	return e.err
}

// An encoder keeps its first error.
type encoder struct {
	*jsontext.Encoder
	err error
}

func (e *encoder) token(t jsontext.Token) {
	if e.err == nil {
		e.err = e.WriteToken(t)
	}
}

// marshaler is json.Marshaler, whose package is not to be linked.
type marshaler interface{ MarshalJSON() ([]byte, error) }

func (e *encoder) value(v reflect.Value) {
	if e.err != nil {
		return
	}
	if kind := v.Kind(); !v.IsValid() || (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil() {
		e.token(jsontext.Null)
		return
	}
	var written []byte
	if custom, ok := reflect.TypeAssert[marshaler](v); ok {
		if written, e.err = custom.MarshalJSON(); e.err == nil {
			e.err = e.WriteValue(written)
		}
		return
	}
	if custom, ok := reflect.TypeAssert[encoding.TextMarshaler](v); ok {
		written, e.err = custom.MarshalText()
		e.token(jsontext.String(string(written)))
		return
	}
	switch kind := v.Kind(); {
	case v.CanInt():
		e.token(jsontext.Int(v.Int()))
	case v.CanUint():
		e.token(jsontext.Uint(v.Uint()))
	case v.CanFloat():
		e.token(jsontext.Float(v.Float()))
	case kind == reflect.Bool:
		e.token(jsontext.Bool(v.Bool()))
	case kind == reflect.String:
		e.token(jsontext.String(v.String()))
	case kind == reflect.Interface, kind == reflect.Pointer:
		e.value(v.Elem())
	case kind == reflect.Slice:
		e.token(jsontext.BeginArray)
		for i := range v.Len() {
			e.value(v.Index(i))
		}
		e.token(jsontext.EndArray)
	case kind == reflect.Struct:
		e.token(jsontext.BeginObject)
		e.members(v)
		e.token(jsontext.EndObject)
	default:
		e.token(jsontext.String(fmt.Sprint(v)))
	}
}

func (e *encoder) members(v reflect.Value) {
	for field, value := range v.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous:
			e.members(value)
		case name == "-", !field.IsExported():
		case option == "omitzero" && value.IsZero(), option == "omitempty" && isEmpty(value):
		default:
			e.token(jsontext.String(name))
			e.value(value)
		}
	}
}

// isEmpty reports whether v is written as null, "", [] or {}. False and 0 are not empty: omitzero drops those.
func isEmpty(v reflect.Value) bool {
	// Rows are many, and their plain strings need no trial.
	if kind := v.Kind(); !v.Type().Implements(reflect.TypeFor[marshaler]()) && (kind == reflect.String || kind == reflect.Slice) {
		return v.Len() == 0
	}
	var written strings.Builder
	_ = encode(&written, v.Interface()) // An error comes up again when the value is written.
	return slices.Contains([]string{"null\n", "\"\"\n", "[]\n", "{}\n"}, written.String())
}

func decode(data []byte, r *request) error {
	return decodeValue(jsontext.NewDecoder(bytes.NewBuffer(data), anyBytes), reflect.ValueOf(r).Elem())
}

func decodeValue(d *jsontext.Decoder, v reflect.Value) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	switch given, wanted := token.Kind(), v.Kind(); {
	case given == 'n':
	case given == '"' && wanted == reflect.String:
		v.SetString(token.String())
	case (given == 't' || given == 'f') && wanted == reflect.Bool:
		v.SetBool(token.Bool())
	case given == '0' && v.CanInt():
		number, err := strconv.ParseInt(token.String(), 10, v.Type().Bits())
		v.SetInt(number)
		return err
	case given == '[' && wanted == reflect.Slice:
		return decodeUntil(d, ']', func() error {
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			return decodeValue(d, v.Index(v.Len()-1))
		})
	case given == '{' && wanted == reflect.Struct:
		return decodeUntil(d, '}', func() error { return decodeField(d, v) })
	default:
		return fmt.Errorf("%s must be of type %s", d.StackPointer(), wanted)
	}
	return nil
}

func decodeUntil(d *jsontext.Decoder, end jsontext.Kind, member func() error) error {
	for d.PeekKind() != end {
		if err := member(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

func decodeField(d *jsontext.Decoder, v reflect.Value) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	for field, value := range v.Fields() {
		if field.Tag.Get("json") == name {
			return decodeValue(d, value)
		}
	}
	return fmt.Errorf("there is no field %q", name)
}
