//go:build js && wasm

package main

import (
	"context"
	"io"
	"io/fs"
	"syscall/js"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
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

func (bucket) Slot(ctx context.Context, name string) symidx.Slot { return slot{ctx, name} }

// A slot's version is its object's ETag.
type slot struct {
	ctx  context.Context
	name string
}

func (s slot) Held() (input.File, string, error) {
	object, err := exchangeOf(s.ctx).await("headObject", s.name)
	if object.IsNull() {
		return input.File{}, "", err
	}
	size := int64(object.Get("size").Float())
	return input.File{Name: s.name, Size: size, ReaderAt: io.NewSectionReader(s, 0, size)}, object.Get("etag").String(), nil
}

func (s slot) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := (bucket{}).ReadAt(s.ctx, s.name, p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s slot) Swap(etag string, index input.File) (bool, error) {
	array := js.Global().Get("Uint8Array").New(index.Size)
	if _, err := io.Copy(&arrayWriter{array}, io.NewSectionReader(index, 0, index.Size)); err != nil {
		return false, err
	}
	swapped, err := exchangeOf(s.ctx).await("swapObject", s.name, etag, array)
	return swapped.Truthy(), err
}

// An arrayWriter fills a JavaScript array, so that an index needs no second copy in wasm memory.
type arrayWriter struct{ rest js.Value }

func (w *arrayWriter) Write(p []byte) (int, error) {
	n := js.CopyBytesToJS(w.rest, p)
	w.rest = w.rest.Call("subarray", n)
	return n, nil
}
