package edge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// indexingPatience is how long a request waits for an index that is being written, before its client is
// told to ask again. The page takes a server that is silent for 20 seconds for dead.
var indexingPatience = 5 * time.Second

var errStillIndexing = errors.New("the index is still being written")

// ownIndexes makes indexes of the server's own symbol files, each when it is first asked for, and keeps
// them in memory until the files change. A worker has no such files.
type ownIndexes struct {
	mutex   sync.Mutex
	version int
	byName  map[string]*ownIndex
}

// An indexer is the session that writes the indexes of one set of files, one at a time.
type indexer struct {
	sync.Mutex
	// damage has the first fault of each file.
	damage map[string]error
}

type ownIndex struct {
	symbolicate.Index
	indexer *indexer
	start   sync.Once
	// written is closed once data and err are set.
	written chan struct{}
	data    []byte
	err     error
}

// named returns nil if no file is of the build with this index name.
func (o *ownIndexes) named(files fileSet, name string) (*ownIndex, error) {
	if len(files.sources) == 0 {
		return nil, nil
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.byName != nil && o.version == files.version {
		return o.byName[name], nil
	}
	writer := &indexer{damage: map[string]error{}}
	session := symbolicate.NewSession(symbolicate.Options{
		Damaged: func(name string, err error) { writer.damage[name] = cmp.Or(writer.damage[name], err) },
	})
	if err := session.Add(files.sources...); err != nil {
		return nil, refuse(http.StatusInternalServerError, "%w", err)
	}
	indexes, _ := session.Indexes() // What cannot be indexed is simply not found.
	o.version, o.byName = files.version, map[string]*ownIndex{}
	for _, index := range indexes {
		o.byName[index.Name] = &ownIndex{Index: index, indexer: writer, written: make(chan struct{})}
	}
	return o.byName[name], nil
}

// file waits a while for the index. Writing goes on after the request has ended, so that a later one finds it done.
func (x *ownIndex) file(ctx context.Context) (input.File, error) {
	x.start.Do(func() { go x.write() })
	select {
	case <-x.written:
		return input.Bytes(x.Name, x.data), x.err
	case <-ctx.Done():
	case <-time.After(indexingPatience):
	}
	return input.File{}, errStillIndexing
}

func (x *ownIndex) write() {
	defer close(x.written)
	x.indexer.Lock()
	defer x.indexer.Unlock()
	var data bytes.Buffer
	if _, err := x.Write(&data); err != nil {
		x.err = refuse(http.StatusInternalServerError, "%w", err)
	}
	for _, name := range x.Files {
		if err := x.indexer.damage[name]; err != nil {
			x.err = damagedFile(name, err)
		}
	}
	x.data = data.Bytes()
}
