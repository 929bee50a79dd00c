package analyze

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile/internal/marks"
)

// Names is a list of function names, one to a line. It is a string so that the rows which hold it
// can be compared. In JSON it is an array.
type Names string

// List returns the names.
func (n Names) List() []string {
	if n == "" {
		return nil
	}
	return strings.Split(string(n), "\n")
}

// Suffix spells the first few names as they follow a function that they were folded into: " [or a, b]".
func (n Names) Suffix() string { return marks.AlsoSuffix(string(n)) }

// MarshalJSON implements json.Marshaler.
func (n Names) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, name := range n.List() {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name) // The only error is for invalid UTF-8, which is replaced.
	}
	return append(out, ']'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Names) UnmarshalJSON(data []byte) error {
	var names []string
	d := jsontext.NewDecoder(strings.NewReader(string(data)))
	token, err := d.ReadToken()
	for ; err == nil && d.StackDepth() > 0; token, err = d.ReadToken() {
		if token.Kind() == '"' {
			names = append(names, token.String())
		}
	}
	*n = Names(strings.Join(names, "\n"))
	return err
}
