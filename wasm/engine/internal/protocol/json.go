package protocol

// The general JSON packages would add 200 KB to the gzipped engine. These few kinds are all that
// the protocol has, and every field of its structs has a json tag or is embedded.

import (
	"bytes"
	"encoding"
	"fmt"
	"io"
	"reflect"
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

func (e *encoder) value(v reflect.Value) {
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](v); ok {
		text, _ := marshaler.MarshalText() // Only an address is one, and it cannot fail.
		e.token(jsontext.String(string(text)))
		return
	}
	switch kind := v.Kind(); {
	case v.CanInt():
		e.token(jsontext.Int(v.Int()))
	case v.CanUint():
		e.token(jsontext.Uint(v.Uint()))
	case kind == reflect.Bool:
		e.token(jsontext.Bool(v.Bool()))
	case kind == reflect.String:
		e.token(jsontext.String(v.String()))
	case kind == reflect.Interface && !v.IsNil():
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
		name, omitEmpty := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		if field.Anonymous {
			e.members(value)
		} else if !omitEmpty || !value.IsZero() {
			e.token(jsontext.String(name))
			e.value(value)
		}
	}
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
