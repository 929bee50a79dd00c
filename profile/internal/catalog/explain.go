package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/symdrop/symdrop/profile/internal/catalog/archive"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/symtab/input"
)

// explain says what the file seemed to be, where it broke and what to do.
func (f *File) explain(err error) string {
	if errors.Is(err, archive.ErrEncrypted) {
		return fmt.Sprintf("%s. Unpack it with its password, and give what it holds.", err)
	}
	seemed, advice := "it cannot be read", "If it was cut or changed on its way here, copy or make it again"
	if f.Format != "" {
		seemed = fmt.Sprintf("it looks like %s, but cannot be read", formats.WithArticle(f.Format))
	}
	if errors.Is(err, input.ErrLimit) {
		advice = "Give a smaller file"
		if f.isSparse {
			advice = "If it is compressed, decompress it: the plain file may be of any size"
		} else if f.reader != nil {
			advice += ", such as a shorter recording"
		}
	}
	return fmt.Sprintf("%s: %s. %s.", seemed, strings.TrimSuffix(err.Error(), "."), advice)
}

func describeUnknown(head input.Head) string {
	text := bytes.TrimSpace(head.Text)
	var seems string
	switch {
	case len(text) == 0:
		return "it is empty. Check that the command which wrote it succeeded."
	case bytes.HasPrefix(text, []byte("version https://git-lfs")):
		return "it is a Git LFS pointer and not the file itself. Run `git lfs pull` and give the file again."
	case unreadArchive(head.Bytes) != "":
		return "it is " + unreadArchive(head.Bytes) + ", which symdrop does not open. Unpack it and give what it holds."
	case bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text[:min(len(text), 16)]):
		seems = fmt.Sprintf("binary data that starts with % x", head.Bytes[:min(len(head.Bytes), 8)])
	case text[0] == '<':
		seems = "a web page or XML, perhaps saved in place of a download"
	case text[0] == '{':
		seems = "JSON"
	default:
		line, _, _ := bytes.Cut(text, []byte("\n"))
		seems = fmt.Sprintf("text that starts with %.40q", bytes.TrimSpace(line))
	}
	return fmt.Sprintf("it is %s, but no profile, crash report or symbol file that symdrop knows. "+
		"Give the profiler's own output, or a binary, debug file or nm listing.", seems)
}

func unreadArchive(head []byte) string {
	for _, kind := range [...][2]string{
		{"\xed\xab\xee\xdb", "an RPM package"}, {"7z\xbc\xaf\x27\x1c", "a 7z archive"},
		{"Rar!\x1a\x07", "a RAR archive"}, {"MSCF\x00", "a cabinet file"}, {"\x04\x22\x4d\x18", "an LZ4 file"},
	} {
		if bytes.HasPrefix(head, []byte(kind[0])) {
			return kind[1]
		}
	}
	return ""
}
