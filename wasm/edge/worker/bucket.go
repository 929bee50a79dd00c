//go:build js && wasm

package main

import (
	"context"
	"io"
	"io/fs"
	"syscall/js"
)

// bucket is the R2 store. A Worker may only do I/O on behalf of a request, so each call goes
// through the exchange that its context carries.
type bucket struct{}

func (bucket) ReadAt(ctx context.Context, name string, p []byte, offset int64) (size int64, err error) {
	object, err := exchangeOf(ctx).await("readObject", name, offset, len(p))
	switch {
	case err != nil:
		return 0, err
	case object.IsNull():
		return 0, fs.ErrNotExist
	}
	js.CopyBytesToGo(p, object.Get("bytes"))
	return int64(object.Get("size").Float()), nil
}

func (bucket) Put(ctx context.Context, name string, index io.Reader, size int64) error {
	array := js.Global().Get("Uint8Array").New(size)
	if _, err := io.CopyN(&arrayWriter{array}, index, size); err != nil {
		return err
	}
	_, err := exchangeOf(ctx).await("putObject", name, array)
	return err
}

// An arrayWriter fills a JavaScript array, so that an index needs no second copy in wasm memory.
type arrayWriter struct{ rest js.Value }

func (w *arrayWriter) Write(p []byte) (int, error) {
	n := js.CopyBytesToJS(w.rest, p)
	w.rest = w.rest.Call("subarray", n)
	return n, nil
}
