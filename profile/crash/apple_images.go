package crash

import (
	"encoding/hex"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// parseImage reads FIRST - LAST NAME ARCH (VERSION) <UUID> PATH.
func parseImage(text string) (profile.Module, bool) {
	head, tail, ok := strings.Cut(text, "> ")
	open := strings.LastIndexByte(head, '<')
	if !ok || open < 0 {
		return profile.Module{}, false
	}
	words := strings.Fields(head[:open])
	for i := 2; i < len(words); i++ {
		start, _, hasStart := cutHex(words[i-2])
		last, _, hasLast := cutHex(words[i])
		if !hasStart || !hasLast || words[i-1] != "-" {
			continue
		}
		image := profile.Module{Start: start, End: last + 1, Path: strings.TrimSpace(tail), ID: parseUUID(head[open+1:])}
		if arch := slices.IndexFunc(words[i:], isAppleArch); arch >= 0 {
			image.Arch = symtab.Arch(words[i+arch])
		}
		return image, true
	}
	return profile.Module{}, false
}

func isAppleArch(word string) bool {
	return slices.Contains([]string{"arm", "arm64", "arm64_32", "x86", "x86_64"}, symtab.Arch(word))
}

func parseUUID(text string) symtab.ID {
	uuid, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(uuid) != 16 {
		return symtab.ID{}
	}
	return symtab.UUID([16]byte(uuid))
}

func (r *report) sortImages() {
	sort.SliceStable(r.images, func(i, j int) bool { return r.images[i].Start < r.images[j].Start })
}

// imageOf returns the image that holds a frame, and the frame's address less any signature.
func (r *report) imageOf(f *frame) (profile.Module, uint64, bool) {
	if image, ok := r.imageAt(f.pc); ok {
		return image, f.pc, true
	}
	// arm64e signs return addresses above bit 47 on macOS, and above bit 39 or 36 on iOS.
	for _, bits := range [...]int{47, 39, 36} {
		address := f.pc & (1<<bits - 1)
		image, ok := r.imageAt(address)
		if ok && image.Arch == "arm64" && (f.module.Path == "" || f.module.Path == build.BaseName(image.Path)) {
			return image, address, true
		}
	}
	return profile.Module{}, 0, false
}

func (r *report) imageAt(address uint64) (profile.Module, bool) {
	after := sort.Search(len(r.images), func(i int) bool { return r.images[i].Start > address })
	if after == 0 || address >= r.images[after-1].End {
		return profile.Module{}, false
	}
	return r.images[after-1], true
}
