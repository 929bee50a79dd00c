package pack

import (
	"path"
	"strings"
)

// The folders of a pack.
const (
	InputFolder   = "input/"
	ExcerptFolder = "excerpts/"
	WholeFolder   = "files/"
	SourceFolder  = "sources/"
)

// IsMemberPath reports whether a path lies in one of a pack's folders.
func IsMemberPath(within string) bool {
	folder, _, _ := strings.Cut(within, "/")
	return folder+"/" == InputFolder || folder+"/" == ExcerptFolder || folder+"/" == WholeFolder || folder+"/" == SourceFolder
}

// Plain returns a path that stays inside any folder that it is unpacked into, and that JSON can spell.
func Plain(name string) string {
	name = strings.ReplaceAll(strings.ToValidUTF8(name, "_"), `\`, "/")
	if len(name) > 2 && name[1:3] == ":/" {
		name = name[2:]
	}
	return path.Clean("/" + name)[1:]
}
