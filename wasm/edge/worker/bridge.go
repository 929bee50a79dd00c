//go:build js && wasm

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"sync"
	"syscall/js"
)

// An exchange is one request and its response. exchange.ts is the other half.
type exchange struct{ js.Value }

type exchangeKey struct{}

func exchangeOf(ctx context.Context) exchange { return ctx.Value(exchangeKey{}).(exchange) }

// await calls a method that ends later, and lets other requests run until it does.
func (x exchange) await(method string, args ...any) (js.Value, error) {
	ended := make(chan []js.Value, 1)
	done := js.FuncOf(func(_ js.Value, results []js.Value) any {
		ended <- results
		return nil
	})
	defer done.Release()
	x.Call(method, append(args, done)...)
	results := <-ended
	if failure := results[1]; !failure.IsNull() {
		return js.Null(), errors.New(failure.String())
	}
	return results[0], nil
}

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// responseBuffers spares each response the growing of its own, which would be most of its garbage.
var responseBuffers = sync.Pool{New: func() any { return new([]byte) }}

func serve(handler http.Handler, x exchange) {
	buffer := responseBuffers.Get().(*[]byte)
	w := &responseWriter{exchange: x, header: http.Header{}, pending: (*buffer)[:0]}
	defer func() {
		if cause := recover(); cause != nil {
			if cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so.
				fmt.Fprintln(os.Stderr, "the handler panicked:", cause)
			}
			w.fail(http.StatusInternalServerError, "the request met a fault in symdrop")
		}
		w.end()
		*buffer = w.pending
		responseBuffers.Put(buffer)
	}()
	r, err := x.request()
	if err != nil {
		w.fail(http.StatusBadRequest, "the URL is malformed")
		return
	}
	handler.ServeHTTP(w, r)
}

func (x exchange) request() (*http.Request, error) {
	request := x.Get("request")
	ctx := context.WithValue(context.Background(), exchangeKey{}, x)
	r, err := http.NewRequestWithContext(ctx, request.Get("method").String(), request.Get("url").String(), nil)
	if err != nil {
		return nil, err
	}
	headers := x.Call("headers")
	for i := range headers.Length() {
		field := headers.Index(i)
		r.Header.Add(field.Index(0).String(), field.Index(1).String())
	}
	r.ContentLength = int64(x.Call("bodySize").Float())
	r.Body = body{io.NewSectionReader(bodyBytes{x}, 0, math.MaxInt64)}
	return r, nil
}

// A body stays in JavaScript. It is an io.ReaderAt, so the handler makes no copy of it in wasm memory.
type body struct{ *io.SectionReader }

func (body) Close() error { return nil }

type bodyBytes struct{ exchange }

func (b bodyBytes) ReadAt(p []byte, offset int64) (int, error) {
	rest := b.Call("bodyFrom", offset)
	if rest.IsNull() {
		return 0, errors.New("the body has not been received yet")
	}
	if n := js.CopyBytesToGo(p, rest); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

// A responseWriter sends a short response whole, and streams a long one at the client's pace.
type responseWriter struct {
	exchange
	header    http.Header
	status    int
	pending   []byte
	streaming bool
	err       error
}

func (w *responseWriter) Header() http.Header    { return w.header }
func (w *responseWriter) WriteHeader(status int) { w.status = cmp.Or(w.status, status) }

func (w *responseWriter) Write(p []byte) (int, error) {
	const pieceSize = 256 << 10
	w.WriteHeader(http.StatusOK)
	if w.pending = append(w.pending, p...); len(w.pending) >= pieceSize {
		w.flush()
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

func (w *responseWriter) flush() {
	if !w.streaming {
		w.streaming = true
		w.respond(js.Null())
	}
	if w.err == nil && len(w.pending) > 0 {
		_, w.err = w.await("write", toJS(w.pending))
	}
	w.pending = w.pending[:0]
}

func (w *responseWriter) respond(whole js.Value) {
	var fields []any
	for name, values := range w.header {
		for _, value := range values {
			fields = append(fields, []any{name, value})
		}
	}
	w.Call("respond", cmp.Or(w.status, http.StatusOK), fields, whole)
}

// fail replaces the response with an error, or breaks it off if its head has been sent.
func (w *responseWriter) fail(status int, reason string) {
	w.err = errors.New(reason)
	w.status, w.pending = status, fmt.Appendf(nil, "{\"error\":%q}\n", reason)
	w.header.Set("Content-Type", "application/json")
}

func (w *responseWriter) end() {
	if w.streaming {
		w.flush()
	} else {
		w.respond(toJS(w.pending))
	}
	w.Call("end", w.err == nil)
}
