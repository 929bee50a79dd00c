// Package edge is the HTTP API of symdrop. The same handler runs as a Cloudflare Worker over R2
// and, in `symdrop serve`, natively over files and folders. docs/edge.md describes its routes.
package edge

import (
	"bytes"
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// A Store holds symbol indexes by name. A name is one plain element of a path, which the handler
// makes itself. Methods are called concurrently, with the context of the request.
type Store interface {
	// ReadAt fills p from offset on, or as much of p as there is, and returns the size of the
	// whole index. Only for a name that the store does not hold is the error fs.ErrNotExist.
	ReadAt(ctx context.Context, name string, p []byte, offset int64) (size int64, err error)
	// Put stores an index whole or not at all.
	Put(ctx context.Context, name string, index io.Reader, size int64) error
}

// A SharedStore is a store that other processes write to as well. In place of Put it has a slot for
// each name, so that a richer index is never lost to a race between processes.
type SharedStore interface {
	// ReadAt is that of a Store.
	ReadAt(ctx context.Context, name string, p []byte, offset int64) (size int64, err error)
	Slot(ctx context.Context, name string) symidx.Slot
}

// Config says what a handler serves, and to whom. Every field may be left zero.
type Config struct {
	// Store must have no other writer than this handler. SharedStore takes its place where there are others.
	Store       Store
	SharedStore SharedStore
	// StoreIsNear has every request ask the store whether an index has changed. Otherwise, to spare
	// round trips, an index that another process has replaced can be answered from for a minute.
	StoreIsNear bool
	// Symbols are symbol files of any format, which are asked before the Store.
	Symbols []symbolicate.Source
	// CurrentSymbols takes the place of Symbols for files that can change. It is called for each
	// request, and returns another version whenever it returns other files.
	CurrentSymbols func() (files []symbolicate.Source, version int)
	// Page gives the answer to GET /, and ReportTemplate the viewer for format=html.
	Page, ReportTemplate func(context.Context) ([]byte, error)
	// WriteToken turns uploads on. ReadToken, if set, is needed to symbolicate and to read indexes.
	WriteToken, ReadToken string
	// Origins are the other origins whose pages may call, as in "https://example.com", or "*".
	Origins []string
	// MaxBody limits a request's body, in bytes, and the other limits on size grow with it.
	// Zero means 16 MiB, which suits a Worker's memory.
	MaxBody int64
}

type handler struct {
	Config
	cache      pageCache
	served     servedFiles
	ownIndexes ownIndexes
}

// NewHandler returns the API. It keeps a cache of bounded size from one request to the next.
func NewHandler(config Config) http.Handler {
	config.MaxBody = cmp.Or(config.MaxBody, 16<<20)
	if config.SharedStore == nil && config.Store != nil {
		config.SharedStore = &soleWriter{Store: config.Store}
	}
	if config.CurrentSymbols == nil {
		config.CurrentSymbols = func() ([]symbolicate.Source, int) { return config.Symbols, 0 }
	}
	return &handler{Config: config, cache: pageCache{pages: map[pageKey]*list.Element{}}}
}

func (h *handler) maxFrames() int       { return int(h.MaxBody / 256) }
func (h *handler) maxUnpacked() int64   { return h.MaxBody * 4 }
func (h *handler) maxSymbolFile() int64 { return h.MaxBody / 2 }

type route struct {
	method string
	allow  func(*http.Request) error
	// serve returns an error only if it has written nothing.
	serve func(http.ResponseWriter, *http.Request) error
}

func (h *handler) route(path string) (route, bool) {
	switch path {
	case "/":
		return route{http.MethodGet, func(*http.Request) error { return nil }, h.servePage}, h.Page != nil
	case "/symbolicate/v5":
		return route{http.MethodPost, h.mayRead, h.serveV5}, true
	case "/symbolicate":
		return route{http.MethodPost, h.mayRead, h.serveProfile}, true
	case "/symbols":
		return route{http.MethodPut, h.mayWrite, h.serveUpload}, true
	}
	return route{http.MethodGet, h.mayRead, h.serveIndex}, strings.HasPrefix(path, indexRoute)
}

// routePath forgives stray slashes: clients join a server's address and "/symbolicate/v5" without minding a final one.
func routePath(r *http.Request) string { return "/" + strings.Trim(r.URL.Path, "/") }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := h.dispatch(w, r); err != nil {
		writeError(w, err)
	}
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request) error {
	if err := h.checkOrigin(w, r); err != nil {
		return err
	}
	route, ok := h.route(routePath(r))
	switch {
	case !ok:
		return refuse(http.StatusNotFound, "there is no such route: use POST /symbolicate/v5, POST /symbolicate, PUT /symbols or GET /symbols/NAME")
	case r.Method == http.MethodOptions:
		answerPreflight(w, r, route.method)
		return nil
	case r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet):
		w.Header().Set("Allow", route.method+", OPTIONS")
		return refuse(http.StatusMethodNotAllowed, "this route takes %s", route.method)
	}
	if err := route.allow(r); err != nil {
		return err
	}
	if r.ContentLength > h.MaxBody {
		return bodyTooLarge(h.MaxBody)
	}
	return route.serve(w, r)
}

func (h *handler) servePage(w http.ResponseWriter, r *http.Request) error {
	page, err := h.Page(r.Context())
	if err != nil {
		return refuse(http.StatusNotImplemented, "%w", err)
	}
	if files, _ := h.CurrentSymbols(); h.SharedStore != nil || len(files) > 0 {
		// The page asks its own origin for symbols only where its content security policy allows that.
		page = bytes.Replace(page, []byte("connect-src 'none'"), []byte("connect-src 'self'"), 1)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = w.Write(page) // The client has gone.
	return nil
}

// A refusal is an error with its own status. Any other error is the request's fault.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	if refused, ok := errors.AsType[refusal](err); ok {
		status, err = refused.status, refused
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// Names in symbol files are bytes, and need not be UTF-8. The only failure is that the client has gone.
	_ = json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}
