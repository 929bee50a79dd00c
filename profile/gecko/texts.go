package gecko

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
)

const largestBlock = 1 << 20

// texts is a list of byte strings, in a few blocks that are never copied.
type texts struct {
	blocks [][]byte
	spans  []textSpan
	// ids caches intern.
	ids []profile.StringID
}

type textSpan struct{ block, start, end uint32 }

func (t *texts) add(text []byte) int {
	var last []byte
	if len(t.blocks) > 0 {
		last = t.blocks[len(t.blocks)-1]
	}
	if last == nil || len(text) > cap(last)-len(last) {
		last = make([]byte, 0, max(len(text), min(2*cap(last)+256, largestBlock)))
		t.blocks = append(t.blocks, last)
	}
	block := len(t.blocks) - 1
	t.blocks[block] = append(last, text...)
	t.spans = build.Append(t.spans, textSpan{uint32(block), uint32(len(last)), uint32(len(last) + len(text))})
	return len(t.spans) - 1
}

func (t *texts) has(i int) bool { return uint(i) < uint(len(t.spans)) }

// at returns nil for a position that is not in the list.
func (t *texts) at(i int) []byte {
	if !t.has(i) {
		return nil
	}
	span := t.spans[i]
	return t.blocks[span.block][span.start:span.end]
}

func (t *texts) intern(b *build.Builder, i int) profile.StringID {
	if t.ids == nil {
		t.ids = make([]profile.StringID, len(t.spans))
	}
	if t.ids[i] == 0 {
		t.ids[i] = b.Bytes(t.at(i))
	}
	return t.ids[i]
}

func decodeTexts(s *jsonscan.Scanner) *texts {
	var t texts
	for range s.Array() {
		if text := s.Text(); s.Err() == nil {
			t.add(text)
		}
	}
	return &t
}
