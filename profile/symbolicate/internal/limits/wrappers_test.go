package limits

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// wideZstd is one byte in a frame whose window is 512 MiB.
const wideZstd = "\x28\xb5\x2f\xfd\x00\x98\x09\x00\x00x"

// A wrapper's header says how much of the content its decoder must keep, before there is any content.
func TestFalseWindow(t *testing.T) {
	withCRC := func(data string) string { return data + little(crc32.ChecksumIEEE([]byte(data))) }
	xzOf := func(blockHeader string) string {
		return "\xfd7zXZ\x00" + withCRC("\x00\x00") + withCRC(blockHeader) + "\x01\x00\x00x\x00"
	}
	const filterOf4GiB = "\x21\x01\x28"
	for name, content := range map[string]string{
		"a.zst":    wideZstd,
		"a.xz":     xzOf("\x02\x00" + filterOf4GiB + "\x00\x00\x00"),
		"sized.xz": xzOf("\x02\xc0\x05\x01" + filterOf4GiB + "\x00"),
	} {
		capped(t, name, smallCap, func(t *testing.T) { refused(t, input.Bytes(name, []byte(content)), "128 MiB", miB) })
	}
}

func tarHeader(t *testing.T, name string, size int64) string {
	t.Helper()
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Size: size, Format: tar.FormatGNU}); err != nil {
		t.Fatal(err)
	}
	return header.String()
}

// zipOf returns an archive of members with these stated sizes, and the same deflated content.
func zipOf(t *testing.T, content string, sizes ...uint64) input.File {
	t.Helper()
	var deflated, data bytes.Buffer
	deflater, _ := flate.NewWriter(&deflated, flate.BestSpeed) // The level is valid.
	_, err := deflater.Write([]byte(content))
	err = errors.Join(err, deflater.Close())
	archive := zip.NewWriter(&data)
	for i, size := range sizes {
		header := &zip.FileHeader{Name: fmt.Sprint(i), Method: zip.Deflate, CompressedSize64: uint64(deflated.Len()), UncompressedSize64: size}
		member, createErr := archive.CreateRaw(header)
		if err = errors.Join(err, createErr); err == nil {
			_, err = member.Write(deflated.Bytes())
		}
	}
	if err = errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return input.Bytes("a.zip", data.Bytes())
}

func TestArchives(t *testing.T) {
	capped(t, "stated sizes", smallCap, func(t *testing.T) {
		refused(t, zipOf(t, "text", 9*giB, 9*giB), "16 GiB unpacked", miB)
		refused(t, stream{tarHeader(t, "a", 16*giB+1), "\x00"}.bomb("a.tar.zst", miB), "16 GiB unpacked", miB)
	})
	capped(t, "member in memory", smallCap, func(t *testing.T) {
		refused(t, zipOf(t, elfHeader(2*giB, 1)+strings.Repeat("\x00", miB), 3*giB), "1 GiB", miB)
	})
	capped(t, "nesting", smallCap, func(t *testing.T) {
		refused(t, stream{"", tarHeader(t, "a.tar", giB)}.file("a.tar", 2*giB), "4 deep", 8*miB)
	})
	capped(t, "compressed tar", smallCap, func(t *testing.T) {
		skipUnlessLarge(t)
		refused(t, stream{tarHeader(t, "a", 8*giB), "\x00"}.diluted("a.tar.zst", 8*giB), "4 GiB unpacked", 256*miB)
	})
	capped(t, "members", giB, func(t *testing.T) {
		refused(t, stream{"", tarHeader(t, "a", 0)}.file("a.tar", 4*giB), "200,000", 256*miB)
	})
}

func TestFilesInADrop(t *testing.T) {
	capped(t, "200,001", smallCap, func(t *testing.T) {
		session := sessionOf(t, input.Bytes("first", nil))
		if err := session.Add(make([]symbolicate.Source, 200_000)...); !strings.Contains(fmt.Sprint(err), "over the limit of 200,000") {
			t.Errorf("got %v, want a refusal that names the limit", err)
		}
	})
}
