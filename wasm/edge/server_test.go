package edge

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

const (
	writeToken = "write-secret"
	demoID     = "1C27C25F957DD57476A3AC3ACF627EFE0"
	demoIndex  = demoID + ".symidx"
	// oneFrame asks for the address that samply names demo::dump_and_exit().
	oneFrame = `{"memoryMap":[["demo","` + demoID + `"]],"stacks":[[[0,11315]]]}`
)

type memoryStore struct {
	sync.Mutex
	indexes map[string][]byte
	asked   []string
	// err is returned by every call after the first okFor.
	err   error
	okFor int
	// failOnly is the number of one call that fails, counted from 1.
	failOnly int
}

func (s *memoryStore) call(name string) error {
	if s.asked = append(s.asked, name); len(s.asked) == s.failOnly {
		return io.ErrClosedPipe
	}
	if len(s.asked) > s.okFor {
		return s.err
	}
	return nil
}

func (s *memoryStore) ReadAt(_ context.Context, name string, p []byte, offset int64) (int64, error) {
	s.Lock()
	defer s.Unlock()
	if err := s.call(name); err != nil {
		return 0, err
	}
	data, ok := s.indexes[name]
	if !ok {
		return 0, fs.ErrNotExist
	}
	copy(p, data[min(offset, int64(len(data))):])
	return int64(len(data)), nil
}

func (s *memoryStore) Put(_ context.Context, name string, index io.Reader, _ int64) error {
	s.Lock()
	defer s.Unlock()
	err := s.call(name)
	if err == nil {
		s.indexes[name], err = io.ReadAll(index)
	}
	return err
}

// A server is a handler over a store in memory.
type server struct {
	t       testing.TB
	config  Config
	store   *memoryStore
	handler http.Handler
}

// newServer uploads the named corpus files.
func newServer(t testing.TB, config Config, uploads ...string) *server {
	s := &server{t: t, config: config, store: &memoryStore{indexes: map[string][]byte{}}}
	s.config.Store, s.config.WriteToken = s.store, writeToken
	s.restart()
	for _, f := range fixture.Files(t, uploads...) {
		s.put("?name="+f.Base(), content(t, f)).want(http.StatusOK, `"stored":["`)
	}
	return s
}

// restart empties the cache.
func (s *server) restart() {
	s.handler, s.store.asked = NewHandler(s.config), nil
}

func content(t testing.TB, f input.File) string {
	data, err := io.ReadAll(f.Stream())
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func corpus(t testing.TB, name string) string { return string(fixture.Bytes(t, name)) }

func sources(t testing.TB, names ...string) (all []symbolicate.Source) {
	for _, f := range fixture.Files(t, names...) {
		all = append(all, symbolicate.Source{File: f})
	}
	return all
}

// form returns a multipart body and its Content-Type.
func form(t testing.TB, files ...input.File) (body, contentType string) {
	var buffer bytes.Buffer
	parts := multipart.NewWriter(&buffer)
	for _, f := range files {
		part, _ := parts.CreateFormFile("file", f.Name)
		_, _ = io.WriteString(part, content(t, f))
	}
	parts.Close()
	return buffer.String(), parts.FormDataContentType()
}

type answer struct {
	*httptest.ResponseRecorder
	t testing.TB
}

// send takes headers as names and values in turn.
func (s *server) send(method, target, body string, headers ...string) answer {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if r.Header.Get("Transfer-Encoding") == "chunked" {
		r.ContentLength = -1
	}
	a := answer{httptest.NewRecorder(), s.t}
	s.handler.ServeHTTP(a, r)
	return a
}

func (s *server) v5(body string, headers ...string) answer {
	return s.send(http.MethodPost, "/symbolicate/v5", body, headers...)
}

func (s *server) post(query, body string, headers ...string) answer {
	return s.send(http.MethodPost, "/symbolicate"+query, body, headers...)
}

func (s *server) put(query, body string, headers ...string) answer {
	return s.send(http.MethodPut, "/symbols"+query, body, append(headers, "Authorization", "Bearer "+writeToken)...)
}

// want checks the status and a part of the body or, for an error, of its JSON reason.
func (a answer) want(status int, part string) answer {
	a.t.Helper()
	text := a.Body.String()
	if a.Code >= http.StatusBadRequest {
		var body struct{ Error string }
		if err := json.Unmarshal(a.Body.Bytes(), &body); err != nil || body.Error == "" {
			a.t.Errorf("the error %q has no JSON reason", text)
		}
		text = body.Error
	}
	if a.Code != status || !strings.Contains(text, part) {
		a.t.Errorf("got %d %.600s\nwant %d with %q", a.Code, text, status, part)
	}
	return a
}

func (a answer) header(name, want string) answer {
	a.t.Helper()
	if got := a.Header().Get(name); got != want {
		a.t.Errorf("%s = %q, want %q", name, got, want)
	}
	return a
}
