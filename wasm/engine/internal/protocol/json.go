package protocol

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func decode(data []byte, r *request) error {
	return json.Unmarshal(data, r, jsontext.AllowInvalidUTF8(true))
}

func encode(w io.Writer, answer any) error {
	return json.MarshalWrite(w, answer, jsontext.AllowInvalidUTF8(true))
}
