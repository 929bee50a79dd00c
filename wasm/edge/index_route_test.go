package edge

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

const (
	demoDebug    = "program/debug/lld/demo.debug"
	demoStripped = "program/bin/lld/demo"
)

func (s *server) index(name string, headers ...string) answer {
	return s.send(http.MethodGet, "/symbols/"+name, "", headers...)
}

// net/http's file server is the reference for ranges.
func TestIndexRangesAreThoseOfAFileServer(t *testing.T) {
	s := newServer(t, Config{}, demoDebug)
	whole := string(s.store.indexes[demoIndex])
	etag := s.index(demoIndex).Header().Get("ETag")
	size := len(whole)
	for _, c := range [][2]string{
		{"", ""}, {"bytes=0-0", ""}, {"bytes=7-99", ""}, {"bytes=100-", ""}, {"bytes=-30", ""}, {"bytes=0-1048575", ""},
		{fmt.Sprintf("bytes=-%d", size+5), ""}, {fmt.Sprintf("bytes=%d-", size-1), ""}, {fmt.Sprintf("bytes=%d-", size), ""},
		{"bytes=7-99", etag}, {"bytes=7-99", `"another"`},
	} {
		r, want := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Header.Set("Range", c[0])
		r.Header.Set("If-Range", c[1])
		want.Header().Set("ETag", etag)
		http.ServeContent(want, r, "", time.Time{}, strings.NewReader(whole))
		got := s.index(demoIndex, "Range", c[0], "If-Range", c[1]).header("Content-Range", want.Header().Get("Content-Range"))
		if got.Code != want.Code || got.Code < 400 && got.Body.String() != want.Body.String() {
			t.Errorf("%q gave %d and %d bytes, want %d and %d", c, got.Code, got.Body.Len(), want.Code, want.Body.Len())
		}
	}
	for _, ignored := range []string{"bytes=0-1,5-6", "bytes=9-2", "lines=1-2", "bytes=-", "bytes=0-99999999999999999999"} {
		s.index(demoIndex, "Range", ignored).want(http.StatusOK, whole)
	}
}

func TestIndexRouteIsGuarded(t *testing.T) {
	s := newServer(t, Config{ReadToken: "read", Origins: []string{"https://friend.example"}}, demoDebug)
	const auth, bearer = "Authorization", "Bearer read"
	s.store.asked = nil
	s.index(demoIndex).want(http.StatusUnauthorized, "read token")
	s.index(demoIndex, auth, "Bearer "+writeToken).want(http.StatusUnauthorized, "read token")
	s.index(demoIndex, auth, bearer, "Origin", "https://stranger.example").want(http.StatusForbidden, "may not call")
	for _, name := range []string{"..%2F" + demoIndex, "a/" + demoIndex, "a%5C" + demoIndex, "notes.txt", ".symidx", "a%00.symidx"} {
		s.index(name, auth, bearer).want(http.StatusNotFound, "no name of an index")
	}
	if len(s.store.asked) > 0 {
		t.Errorf("refused requests asked the store for %q", s.store.asked)
	}
	s.index(demoIndex, auth, bearer, "Origin", "https://friend.example").
		want(http.StatusOK, "SYMIDX").header("Access-Control-Allow-Origin", "https://friend.example")
	s.index("0123.symidx", auth, bearer).want(http.StatusNotFound, "no index called")
	s.store.indexes["0123.symidx"] = []byte(strings.Repeat("private text ", 10))
	s.index("0123.symidx", auth, bearer).want(http.StatusInternalServerError, "damaged")
	s.restart()
	s.store.err = io.ErrClosedPipe
	s.index(demoIndex, auth, bearer).want(http.StatusBadGateway, "store failed")
}

func TestReplacedIndexHasAnotherETag(t *testing.T) {
	s := newServer(t, Config{}, demoStripped)
	before := s.index(demoIndex).Header().Get("ETag")
	s.put("", corpus(t, demoDebug)).want(http.StatusOK, `"stored":["`)
	if after := s.index(demoIndex).Header().Get("ETag"); before == "" || after == before {
		t.Errorf("the ETag was %s and is %s", before, after)
	}
}

func TestServedFilesAreIndexedOnRequest(t *testing.T) {
	uploaded := string(newServer(t, Config{}, demoDebug).store.indexes[demoIndex])
	newServer(t, Config{Symbols: sources(t, demoDebug)}, demoStripped).index(demoIndex).want(http.StatusOK, uploaded)
	newServer(t, Config{Symbols: sources(t, demoStripped)}, demoDebug).index(demoIndex).want(http.StatusOK, uploaded)

	files, version := sources(t, demoStripped), 1
	s := newServer(t, Config{CurrentSymbols: func() ([]symbolicate.Source, int) { return files, version }})
	if s.index(demoIndex).want(http.StatusOK, "SYMIDX").Body.String() == uploaded {
		t.Error("the stripped binary gave the debug file's index")
	}
	files, version = sources(t, demoDebug), 2
	s.index(demoIndex).want(http.StatusOK, uploaded)
}

// A heldFile makes reads wait once hold is set, until it is closed.
type heldFile struct {
	io.ReaderAt
	hold chan struct{}
}

func (f *heldFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.hold != nil {
		<-f.hold
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestSlowIndexingIsAnsweredWithTryAgain(t *testing.T) {
	debug := fixture.Files(t, demoDebug)[0]
	held := &heldFile{ReaderAt: debug.ReaderAt}
	s := newServer(t, Config{Symbols: []symbolicate.Source{{File: input.File{Name: debug.Name, Size: debug.Size, ReaderAt: held}}}})
	s.index("0123.symidx").want(http.StatusNotFound, "no index")
	held.hold = make(chan struct{})
	usual := indexingPatience
	indexingPatience = 0
	s.index(demoIndex).want(http.StatusAccepted, "").header("Retry-After", "1")
	indexingPatience = usual
	close(held.hold)
	s.index(demoIndex).want(http.StatusOK, "SYMIDX")
}

func TestPageMayConnectOnlyWhereThereAreSymbols(t *testing.T) {
	page := func(context.Context) ([]byte, error) { return []byte("default-src 'none'; connect-src 'none'"), nil }
	s := newServer(t, Config{Page: page})
	s.send(http.MethodGet, "/", "").want(http.StatusOK, "default-src 'none'; connect-src 'self'")
	s.handler = NewHandler(Config{Page: page})
	s.send(http.MethodGet, "/", "").want(http.StatusOK, "default-src 'none'; connect-src 'none'")
}

func TestAPacksExcerptIsNeitherStoredNorServed(t *testing.T) {
	const pack, index = "../frozen/v1.pack.zip", "D9C0FE6BF304FD64A5F10DB2E78F1CCB0.symidx"
	newServer(t, Config{Symbols: sources(t, "cores/tiny-arm64")}).index(index).want(http.StatusOK, "SYMIDX")
	s := newServer(t, Config{Symbols: sources(t, pack)})
	s.put("", corpus(t, pack)).want(http.StatusBadRequest, "excerpt")
	s.index(index).want(http.StatusNotFound, "no index")
}

// FuzzIndexRange wants the bytes that the response's head names, whatever was asked.
func FuzzIndexRange(f *testing.F) {
	s := newServer(f, Config{}, demoDebug)
	whole, etag := string(s.store.indexes[demoIndex]), s.index(demoIndex).Header().Get("ETag")
	for _, wanted := range []string{"", "bytes=7-99", "bytes=100-", "bytes=-30", "bytes=-0", "bytes=0-1,5-6", "bytes=4611686018427387903-"} {
		f.Add(demoIndex, wanted, "")
		f.Add(demoIndex, wanted, etag)
	}
	f.Add("../"+demoIndex, "", "")
	f.Fuzz(func(t *testing.T, name, wanted, ifRange string) {
		s.t, s.store.asked = t, nil
		a := s.index(url.PathEscape(name), "Range", wanted, "If-Range", ifRange)
		s.checkNamesArePlain()
		first, last, size := 0, len(whole)-1, len(whole)
		if a.Code == http.StatusPartialContent {
			if _, err := fmt.Sscanf(a.Header().Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size); err != nil {
				t.Fatal(err)
			}
		} else if a.Code >= 500 || name == demoIndex && a.Code != http.StatusOK && a.Code != http.StatusRequestedRangeNotSatisfiable {
			t.Fatalf("%d %s", a.Code, a.Body)
		} else if a.Code != http.StatusOK {
			return
		}
		if size != len(whole) || first > last || a.Body.String() != whole[first:last+1] || a.Header().Get("Content-Length") != fmt.Sprint(a.Body.Len()) {
			t.Errorf("%d bytes came with %v", a.Body.Len(), a.Header())
		}
	})
}
