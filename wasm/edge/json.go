package edge

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/wasm/edge/internal/http"
)

// A jsonWriter writes a response. Its only possible failure is that the client has gone,
// and then there is nobody to tell.
type jsonWriter struct{ encoder *jsontext.Encoder }

func newJSONWriter(w http.ResponseWriter, status int) jsonWriter {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// Names in symbol files are bytes, and need not be UTF-8.
	return jsonWriter{jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
}

func (j jsonWriter) write(tokens ...jsontext.Token) {
	for _, token := range tokens {
		_ = j.encoder.WriteToken(token)
	}
}

// text writes a member of an object, unless its value is empty.
func (j jsonWriter) text(name, value string) {
	if value != "" {
		j.write(jsontext.String(name), jsontext.String(value))
	}
}

func (j jsonWriter) texts(name string, values []string) {
	j.write(jsontext.String(name), jsontext.BeginArray)
	for _, value := range values {
		j.write(jsontext.String(value))
	}
	j.write(jsontext.EndArray)
}
