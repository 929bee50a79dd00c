package dwarf

import (
	"bufio"
	"fmt"
	"io"
	"runtime"

	"github.com/klauspost/compress/flate"

	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxUnpacked = 4 << 30
	// maxRatio is the most that deflate can achieve. Real DWARF stays under 50 with zstd too.
	maxRatio = 1032
	// A spare core inflates pages before they are asked for: one in aheadShare of the section's, and at most maxAhead.
	aheadShare, maxAhead = 32, 128
	// A section of up to keptWhole bytes is not worth the risk of inflating twice.
	keptWhole = 4 << 20
	// Starting a thread of the host's is worth it for a section that is stored in leastApart bytes.
	leastApart = 8 << 20
)

// An inflatingFile is a file whose host can inflate a zlib stream on another thread, where Go has only one.
type inflatingFile interface {
	// InflateApart returns the stream's content, to be read from front to back, or nil.
	InflateApart(from, to int64) io.ReaderAt
}

// packedPages inflates a section only as far as it is read. It forgets the pages that its reader
// has passed. If one of those is wanted after all, it starts again and then forgets nothing.
type packedPages struct {
	name   string
	source Section
	stream io.Reader
	err    error
	// pages holds all that were inflated; those before dropped are nil.
	pages          [][]byte
	dropped, floor uint64
	keepAll        bool
	free           [][]byte
	ahead          []*pendingPage
	// isApart is set while the host inflates. If it fails, hostFailed is, and the work is done again here.
	isApart, hostFailed bool
}

// A pendingPage is being inflated by a goroutine that ends with it.
type pendingPage struct {
	data []byte
	err  error
	done chan struct{}
}

func (p *packedPages) page(number uint64) ([]byte, error) {
	if number < p.dropped {
		*p = packedPages{name: p.name, source: p.source, keepAll: true, hostFailed: p.hostFailed}
	}
	if p.stream == nil && p.err == nil {
		p.stream, p.err = p.open()
	}
	for number >= uint64(len(p.pages)) {
		if p.err != nil && p.isApart {
			// So damage costs the same pages, and gets the same message, in every host.
			*p = packedPages{name: p.name, source: p.source, floor: p.floor, keepAll: p.keepAll, hostFailed: true}
			return p.page(number)
		}
		if p.err != nil {
			return nil, fmt.Errorf("%s cannot be unpacked past offset %#x: %w", p.name, len(p.pages)*pageSize, p.err)
		}
		var page []byte
		if page, p.err = p.next(); p.err == nil {
			p.pages = append(p.pages, page)
			p.dropBefore(min(p.floor, number))
		}
	}
	return p.pages[number], nil
}

func (p *packedPages) dropBefore(number uint64) {
	if p.keepAll || p.source.Unpacked <= keptWhole {
		return
	}
	p.floor = number
	for ; p.dropped < min(number, uint64(len(p.pages))); p.dropped++ {
		p.free = append(p.free, p.pages[p.dropped])
		p.pages[p.dropped] = nil
	}
}

func (p *packedPages) open() (io.Reader, error) {
	s := p.source
	stored := min(s.Size, uint64(s.File.Size))
	if s.Unpacked > maxUnpacked || s.Unpacked/maxRatio > stored {
		return nil, fmt.Errorf("%d bytes packed into %d is %w of 4 GiB and %d to 1", s.Unpacked, stored, input.ErrLimit, maxRatio)
	}
	if err := input.CheckExpansion(stored, s.Unpacked); err != nil {
		return nil, err
	}
	if f, can := s.File.ReaderAt.(inflatingFile); can && s.Compression == Zlib && stored >= leastApart && !p.hostFailed {
		if content := f.InflateApart(int64(s.Offset), int64(s.Offset+stored)); content != nil {
			p.isApart = true
			return io.NewSectionReader(content, 0, int64(s.Unpacked)), nil
		}
	}
	r := bufio.NewReaderSize(io.NewSectionReader(s.File, int64(s.Offset), int64(stored)), int(min(stored, 256<<10)))
	switch s.Compression {
	case Zlib:
		// The header says nothing that inflating needs, and the checksum at the end is seldom reached.
		_, err := r.Discard(2)
		return flate.NewReader(r), err
	case Zstd:
		return input.Zstd(r, s.Unpacked)
	}
	return nil, fmt.Errorf("compression type %d is neither zlib nor zstd", s.Compression)
}

// blank returns room for the page with this number.
func (p *packedPages) blank(number int) []byte {
	size := min(pageSize, p.source.Unpacked-uint64(number)*pageSize)
	if last := len(p.free) - 1; last >= 0 {
		page := p.free[last]
		p.free = p.free[:last]
		return page[:size]
	}
	return make([]byte, size)
}

// next inflates one more page. Given a second core, it also keeps that busy with those that follow.
func (p *packedPages) next() ([]byte, error) {
	if len(p.ahead) == 0 && (len(p.pages) == 0 || runtime.GOMAXPROCS(0) == 1) {
		page := p.blank(len(p.pages))
		_, err := io.ReadFull(p.stream, page)
		return page, err
	}
	wanted := min(maxAhead, len(p.pages), 2+int(p.source.Unpacked/pageSize/aheadShare))
	for len(p.ahead) < wanted && uint64(len(p.pages)+len(p.ahead))*pageSize < p.source.Unpacked {
		var previous *pendingPage
		if len(p.ahead) > 0 {
			previous = p.ahead[len(p.ahead)-1]
		}
		page := &pendingPage{data: p.blank(len(p.pages) + len(p.ahead)), done: make(chan struct{})}
		p.ahead = append(p.ahead, page)
		go page.inflate(p.stream, previous)
	}
	page := p.ahead[0]
	p.ahead = p.ahead[1:]
	<-page.done
	return page.data, page.err
}

func (page *pendingPage) inflate(stream io.Reader, previous *pendingPage) {
	defer close(page.done)
	if previous != nil {
		<-previous.done
		if page.err = previous.err; page.err != nil {
			return
		}
	}
	_, page.err = io.ReadFull(stream, page.data)
}
