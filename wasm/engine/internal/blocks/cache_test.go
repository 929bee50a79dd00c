package blocks

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

type countingReader struct {
	io.ReaderAt
	reads int
	err   error
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.reads++
	if r.err != nil {
		return 0, r.err
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func TestReadsEqualThoseOfTheSource(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	data := make([]byte, (maxBlocks+40)*blockSize+123)
	_, _ = source.Read(data)
	random := rand.New(source)
	var cache Cache
	for _, content := range [][]byte{data, data[7:1000], nil} {
		plain := bytes.NewReader(content)
		cached := cache.Open(plain, plain.Size())
		for range 1000 {
			offset, size := random.Int64N(plain.Size()+50), 1+random.IntN(1<<random.IntN(22))
			got, want := make([]byte, size), make([]byte, size)
			gotCount, gotErr := cached.ReadAt(got, offset)
			wantCount, wantErr := plain.ReadAt(want, offset)
			if gotCount != wantCount || !errors.Is(gotErr, wantErr) || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes at %d: got %d, %v; want %d, %v", size, offset, gotCount, gotErr, wantCount, wantErr)
			}
		}
	}
	if held := cache.recent.Len(); held != maxBlocks {
		t.Errorf("the cache holds %d blocks, want %d", held, maxBlocks)
	}
}

func TestSmallReadsShareOneReadOfTheSource(t *testing.T) {
	source := &countingReader{ReaderAt: bytes.NewReader(make([]byte, 2*blockSize))}
	cached := new(Cache).Open(source, 2*blockSize)
	for offset := int64(0); offset < blockSize; offset += 64 {
		if _, err := cached.ReadAt(make([]byte, 64), offset); err != nil {
			t.Fatal(err)
		}
	}
	if source.reads != 1 {
		t.Errorf("the source was read %d times, want 1", source.reads)
	}
}

func TestAFailedReadIsNotRemembered(t *testing.T) {
	broken := errors.New("broken")
	source := &countingReader{ReaderAt: bytes.NewReader([]byte("abc")), err: broken}
	cached := new(Cache).Open(source, 3)
	got := make([]byte, 3)
	if _, err := cached.ReadAt(got, 0); !errors.Is(err, broken) {
		t.Fatalf("got %v, want the source's error", err)
	}
	source.err = nil
	if _, err := cached.ReadAt(got, 0); err != nil || string(got) != "abc" {
		t.Errorf("got %q, %v", got, err)
	}
}
