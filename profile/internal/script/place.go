package script

import (
	"path"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// The address of a profile.ScriptPlace frame has, from the top, a line, a column and a detail. The detail is 0 for an
// exact place, 1 for the start of a function, 2 + 2n for the start of one that was sampled n lines further down, and
// 3 + 2n for one that was sampled n columns further along the same line.
const (
	lineBits, columnBits, detailBits = 22, 27, 15
	isStart, linesDown, columnsAlong = 1, 2, 3
	farthest                         = 1<<detailBits/2 - columnsAlong
)

// Frame returns the frame for a place in the script at url, which shows site until a source map says more.
// A place that no map could explain, as in the runtime's own scripts, gets no module.
func Frame(b *build.Builder, url string, place symtab.ScriptPlace, site profile.SiteID) profile.Frame {
	isTopLevel := place.IsStart && place.Line == 1 && place.Column == 1 && place.Name == ""
	name := build.BaseName(Path(url))
	if isTopLevel || name == "" || isBuiltIn(url) || place.Line-1 >= 1<<lineBits-1 || place.Column-1 >= 1<<columnBits-1 {
		return profile.Frame{Site: site}
	}
	var detail uint32
	switch down, along := place.SampledLine-place.Line, place.SampledColumn-place.Column; {
	case !place.IsStart:
	case down == 0 && along < farthest:
		detail = columnsAlong + 2*along
	case down < farthest:
		detail = linesDown + 2*down
	default:
		detail = isStart
	}
	return profile.Frame{
		Kind: profile.ScriptPlace, Address: (uint64(place.Line)<<columnBits|uint64(place.Column))<<detailBits | uint64(detail),
		Module: b.Module(profile.Module{Name: name, Path: url, Arch: symtab.ScriptArch}), Symbol: b.String(place.Name), Site: site,
	}
}

// PlaceOf returns the place that Frame was given.
func PlaceOf(p *profile.Profile, frame profile.Frame) symtab.ScriptPlace {
	detail := uint32(frame.Address % (1 << detailBits))
	place := symtab.ScriptPlace{
		Line: uint32(frame.Address >> (columnBits + detailBits)), Column: uint32(frame.Address >> detailBits % (1 << columnBits)),
		IsStart: detail > 0, Name: p.Strings[frame.Symbol],
	}
	if distance := detail/2 - 1; detail > isStart && detail%2 == linesDown%2 {
		place.SampledLine = place.Line + distance
	} else if detail > isStart {
		place.SampledLine, place.SampledColumn = place.Line, place.Column+distance
	}
	return place
}

func isBuiltIn(url string) bool {
	scheme, _, _ := strings.Cut(url, ":")
	return scheme == "node" || scheme == "ext" || scheme == "data" || scheme == "self-hosted" || url[0] == '<' || url[0] == '['
}

// Path returns a script's URL or path with forward slashes and no escapes, less any query and fragment.
func Path(url string) string {
	if end := strings.IndexAny(url, "?#"); end >= 0 && (strings.Contains(url, "://") || !strings.ContainsAny(url[end:], `/\`)) {
		url = url[:end]
	}
	return strings.ReplaceAll(input.Unescape(url), `\`, "/")
}

// Join resolves a reference, such as a source of a script's map, against the script's URL.
func Join(url, reference string) string {
	if scheme, _, hasScheme := strings.Cut(reference, ":"); hasScheme && !strings.Contains(scheme, "/") || path.IsAbs(reference) {
		return reference
	}
	origin, rest := "", Path(url)
	if scheme, after, hasScheme := strings.Cut(rest, "://"); hasScheme {
		host, file, _ := strings.Cut(after, "/")
		origin, rest = scheme+"://"+host, "/"+file
	}
	return origin + path.Join(path.Dir(rest), reference)
}

// SharedFolders counts the folders, from the innermost outwards, in which two paths agree.
func SharedFolders(a, b string) (count int) {
	for {
		a, b = path.Dir(a), path.Dir(b)
		if folder := path.Base(a); folder != path.Base(b) || folder == "." || folder == "/" {
			return count
		}
		count++
	}
}

// PartNamesakes gives each script a DebugName: the shortest end of its path that tells it from the other scripts of
// its name, of which an index.js has many. Only a file whose path has those folders is taken for the script.
// A library always needs its folder, and so takes nothing from the program's own script.
func PartNamesakes(modules []profile.Module) {
	paths, sharers := map[string]bool{}, map[string]int{}
	for _, m := range modules {
		if own := Path(m.Path); m.Arch == symtab.ScriptArch && !paths[own] {
			paths[own] = true
			for _, tail := range tails(own) {
				sharers[tail]++
			}
		}
	}
	for i, m := range modules {
		if m.Arch != symtab.ScriptArch {
			continue
		}
		for _, tail := range tails(Path(m.Path)) {
			if modules[i].DebugName = tail; sharers[tail] == 1 {
				break
			}
		}
	}
}

// tails returns c, b/c and a/b/c for a/b/c, as far as a few folders go. A library's name alone is left out.
func tails(file string) (all []string) {
	const most = 8
	for at := len(file) - 1; at >= -1 && len(all) < most; at-- {
		if at < 0 || file[at] == '/' {
			all = append(all, file[at+1:])
		}
	}
	if strings.Contains(file, "node_modules/") {
		return all[1:]
	}
	return all
}
