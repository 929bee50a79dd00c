package edge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// storePrefix marks a stored index among the files of a request.
const storePrefix = "store:"

// A storeView is the store as one request sees it. It keeps the first failure, since the engine
// takes a file that it cannot read for one that merely lacks some names.
type storeView struct {
	*handler
	ctx    context.Context
	files  fileSet
	opened map[string]*symtab.Object

	mutex sync.Mutex
	err   error
}

// withStore runs work, which must not write the response, and returns the store's failure before work's own.
// An index or a served file that is replaced while it is in use looks damaged or absent, so that gets a second try.
func (h *handler) withStore(ctx context.Context, work func(*storeView) error) error {
	for try := 1; ; try++ {
		v := &storeView{handler: h, ctx: ctx, files: h.currentFiles(), opened: map[string]*symtab.Object{}}
		err := work(v)
		_, serverFailed := errors.AsType[refusal](v.err)
		if _, version := h.CurrentSymbols(); try == 2 || !serverFailed && version == v.files.version {
			return cmp.Or(v.err, err)
		}
	}
}

func (v *storeView) fail(name string, err error) error {
	v.cache.forget(name)
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.err = cmp.Or(v.err, err)
	return v.err
}

func (v *storeView) damaged(name string, err error) error {
	return v.fail(name, refuse(http.StatusInternalServerError, "the stored index %s is damaged: %w", name, err))
}

func storeFailure(name string, err error) error {
	return refuse(http.StatusBadGateway, "the symbol store failed on %s: %w", name, err)
}

// find returns the first of the named indexes that the store holds, or nil.
func (v *storeView) find(names []string) *symtab.Object {
	// Cloudflare allows one request 10,000 calls to R2, and each name that is found takes several.
	const maxNames = 3 * maxUsedModules
	for _, name := range names {
		if v.SharedStore == nil || v.err != nil {
			break
		}
		object, known := v.opened[name]
		if !known && len(v.opened) == maxNames {
			v.err = fmt.Errorf("the request is %w of %d modules to look for in the store", input.ErrLimit, maxUsedModules)
		} else if !known {
			object = v.open(name)
			v.opened[name] = object
		}
		if object != nil {
			return object
		}
	}
	return nil
}

func (v *storeView) open(name string) *symtab.Object {
	first, err := v.firstPage(name)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			_ = v.fail(name, storeFailure(name, err))
		}
		return nil
	}
	file := input.File{Name: storePrefix + name, Size: first.size, ReaderAt: storedFile{v, first}}
	objects, err := symidx.Format.Read(file)
	if err == nil && symidx.FileName(objects[0]) != name {
		err = fmt.Errorf("it is another module's, and belongs under the name %s", symidx.FileName(objects[0]))
	}
	if err != nil {
		_ = v.damaged(name, err)
		return nil
	}
	objects[0].File = file
	return objects[0]
}

func (v *storeView) firstPage(name string) (*page, error) {
	key := pageKey{name: name}
	if first := v.cache.get(key); first != nil && !v.StoreIsNear && time.Since(first.read) < freshFor {
		return first, nil
	}
	data, forgotten := make([]byte, pageSize), v.cache.forgotten.Load()
	size, err := v.SharedStore.ReadAt(v.ctx, name, data, 0)
	if err != nil {
		return nil, err
	}
	// The header's checksums cover the whole index, so its first page tells one edition from another.
	data = bytes.Clone(data[:min(size, pageSize)])
	first := &page{pageKey: key, data: data, size: size, edition: crc32.ChecksumIEEE(data), read: time.Now()}
	// If an upload has replaced the index during the read, later requests must not find this page.
	if v.cache.forgotten.Load() == forgotten {
		v.cache.put(first)
	}
	return first, nil
}

// A storedFile reads an index through the cache, with at most one read of the store each time.
type storedFile struct {
	view  *storeView
	first *page
}

func (f storedFile) ReadAt(p []byte, offset int64) (int, error) {
	end := min(offset+int64(len(p)), f.first.size)
	if offset >= end {
		return 0, io.EOF
	}
	place := func(data []byte, number int64) {
		start := number * pageSize
		copy(p[max(0, start-offset):], data[max(0, offset-start):])
	}
	from, to := int64(-1), int64(-1)
	for number := offset / pageSize; number*pageSize < end; number++ {
		if cached := f.cached(number); cached != nil {
			place(cached.data, number)
		} else if to = number; from < 0 {
			from = number
		}
	}
	if from >= 0 {
		data, err := f.readPages(from, to)
		if err != nil {
			return 0, err
		}
		place(data, from)
	}
	if n := int(end - offset); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

func (f storedFile) key(number int64) pageKey {
	return pageKey{name: f.first.name, edition: f.first.edition, number: number}
}

func (f storedFile) cached(number int64) *page {
	if number == 0 {
		return f.first
	}
	return f.view.cache.get(f.key(number))
}

func (f storedFile) readPages(from, to int64) ([]byte, error) {
	v, name := f.view, f.first.name
	data := make([]byte, min((to+1)*pageSize, f.first.size)-from*pageSize)
	size, err := v.SharedStore.ReadAt(v.ctx, name, data, from*pageSize)
	if err == nil && size != f.first.size {
		err = errors.New("it changed while it was read")
	}
	if err != nil {
		return nil, v.fail(name, storeFailure(name, err))
	}
	number := from
	for part := range slices.Chunk(data, pageSize) {
		v.cache.put(&page{pageKey: f.key(number), data: bytes.Clone(part)})
		number++
	}
	return data, nil
}
