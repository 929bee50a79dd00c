package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxMemberInMemory = 1 << 30
	// maxHead is how much can be read of a member that is too large, which is enough to tell what it is.
	maxHead = 4 << 20
)

// A member gives ranges of content that can only be unpacked in order. It unpacks no further than is read.
type member struct {
	size int64
	open func() (io.Reader, error)
	// refusal is set if the member expands too much to be read past its head.
	refusal error

	mu     sync.Mutex
	stream io.Reader
	data   []byte
	needed bool
}

func (m *member) ReadAt(p []byte, offset int64) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.needed = true
	if err := m.fill(min(offset+int64(len(p)), m.size)); err != nil {
		m.stream, m.data = nil, nil
		return 0, err
	}
	return bytes.NewReader(m.data).ReadAt(p, offset)
}

func (m *member) fill(end int64) (err error) {
	if end <= int64(len(m.data)) {
		return nil
	}
	if end > maxHead && m.size > maxMemberInMemory {
		return fmt.Errorf("it is %w of 1 GiB for a compressed member, so unpack the archive first", input.ErrLimit)
	}
	if end > maxHead && m.refusal != nil {
		return m.refusal
	}
	if m.stream == nil {
		if m.stream, err = m.open(); err != nil {
			return err
		}
	}
	for have := len(m.data); int64(have) < end; have = len(m.data) {
		// The stated size may be false, so room grows only as content arrives.
		step := int(min(end-int64(have), int64(max(8*have, 64<<10))))
		m.data = slices.Grow(m.data, step)[:have+step]
		if _, err := io.ReadFull(m.stream, m.data[have:]); err != nil {
			return fmt.Errorf("unpacking after byte %d: %w", have, noEOF(err))
		}
	}
	if end == m.size {
		// A zip member's checksum is compared on reaching its end.
		if _, err := m.stream.Read(make([]byte, 1)); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		m.stream = nil
	}
	return nil
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (m *member) dropUnlessNeeded() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.needed {
		m.stream, m.data = nil, nil
	}
}

// visited ends a member's visit. One that is worth it and fits the budget stays until Trim.
func (w *Walker) visited(m *member, worthSparing bool) {
	m.needed = false
	if worthSparing && m.size <= spareBudget-w.spareBytes && m.fill(m.size) == nil {
		w.spare, w.spareBytes = append(w.spare, m), w.spareBytes+m.size
		return
	}
	m.dropUnlessNeeded()
}
