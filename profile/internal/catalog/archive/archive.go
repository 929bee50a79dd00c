// Package archive reads the members of zip, tar and Debian archives without extracting them.
package archive

import (
	"bytes"
	"fmt"
	"io"
	"path"

	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxNesting  = 4
	maxUnpacked = 16 << 30
	maxMembers  = 200_000
	// spareBudget bounds the members that are held in case a module needs them, since getting
	// one again means unpacking all that comes before it.
	spareBudget = 32 << 20
)

type kind struct {
	name string
	is   func(head []byte) bool
	walk func(w *Walker, f input.File, visit visitor) error
}

type visitor func(name string, size int64, content io.ReaderAt) error

func kindOf(head input.Head) (kind, bool) {
	for _, k := range []kind{
		{"zip archive", hasMagic(0, "PK\x03\x04"), walkZip},
		{"Debian package", hasMagic(0, arMagic+"debian-binary"), walkDeb},
		{"tar archive", hasMagic(257, "ustar"), walkTar},
	} {
		if k.is(head.Bytes) {
			return k, true
		}
	}
	return kind{}, false
}

func hasMagic(offset int, magic string) func([]byte) bool {
	return func(head []byte) bool { return len(head) > offset && bytes.HasPrefix(head[offset:], []byte(magic)) }
}

// Sniff returns what messages call this kind of archive, or "" for any other file.
func Sniff(head input.Head) string {
	k, _ := kindOf(head)
	return k.name
}

// A Walker visits archives' members, and limits what one archive unpacks to, those nested in it
// included. The zero value is ready to use.
type Walker struct {
	depth, members int
	unpacked       int64
	spare          []*member
	spareBytes     int64
	// inSequence holds the members that can only be reached through all that comes before them.
	inSequence []tarEntry
}

// Walk calls visit for each regular file in an archive, named ARCHIVE/PATH. visit may call Walk
// for an archive that it meets. A member stays readable afterwards: it is unpacked again when it
// is next read, and only then kept. After damage, the members before it have been visited.
func (w *Walker) Walk(head input.Head, visit func(input.File) error) error {
	k, ok := kindOf(head)
	switch {
	case !ok:
		return fmt.Errorf("%s is no archive", head.File.Name)
	case w.depth == maxNesting:
		return fmt.Errorf("archives inside archives are %w of %d deep", input.ErrLimit, maxNesting)
	case w.depth == 0:
		w.members, w.unpacked = 0, 0
	}
	w.depth++
	defer func() { w.depth-- }()
	return k.walk(w, head.File, func(name string, size int64, content io.ReaderAt) error {
		if w.members++; w.members > maxMembers {
			return fmt.Errorf("its members are %w of 200,000", input.ErrLimit)
		}
		if size < 0 || size > maxUnpacked-w.unpacked {
			return fmt.Errorf("its content is %w of 16 GiB unpacked", input.ErrLimit)
		}
		w.unpacked += size
		return visit(input.File{Name: head.File.Name + path.Clean("/"+name), Size: size, ReaderAt: content})
	})
}

// Trim frees the members that nothing has read since they were visited.
func (w *Walker) Trim() {
	for _, m := range w.spare {
		m.dropUnlessNeeded()
	}
	w.spare, w.spareBytes = nil, 0
}
