package resolve

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// checkGuess notes the signs that files which were chosen by name are of another build.
func (j job) checkGuess(b *binding, answers []answer) {
	named := lists.Keep(answers, func(a answer) bool { return locate.OuterName(a.Location) != "" })
	if unnamed := len(j.frames) - len(named); 2*unnamed > len(j.frames) {
		b.notef("%d of the %d addresses lie in none of the file's functions, so it may be of another build.", unnamed, len(j.frames))
	}
	if differing, compared := compareNames(j.p, named); 2*differing > compared {
		b.notef("The recording has other names for %d of %d addresses, so the file may be of another build; without it, those names are kept.", differing, compared)
	}
}

// compareNames counts the frames that both the recording and the files name, and those among them
// for which the files know the recorded name neither as the function nor as a call inlined into it.
func compareNames(p *profile.Profile, named []answer) (differing, compared int) {
	for _, a := range named {
		recorded := p.Sites[p.Frames[a.frame].Site].Func
		if recorded == 0 || p.Funcs[recorded].Flags&profile.Unknown != 0 {
			continue
		}
		word := bareName(p.FuncName(recorded))
		mentions := func(f symtab.Frame) bool { return strings.Contains(f.Name, word) || strings.Contains(f.Display, word) }
		if compared++; !slices.ContainsFunc(a.Frames, mentions) {
			differing++
		}
	}
	return differing, compared
}

// bareName returns the part of a function's name that every spelling of it holds: "size" for
// "int a::size<T>(b)". It is empty where that is in doubt, as for an operator.
func bareName(name string) string {
	name = strings.ReplaceAll(name, "(anonymous namespace)", "")
	if end := strings.IndexAny(name, "(<[{@"); end >= 0 {
		name = name[:end]
	}
	name = strings.Trim(name[strings.LastIndexAny(name, ": ")+1:], "_~")
	name, _, _ = strings.Cut(name, ".")
	if strings.HasPrefix(name, "operator") {
		return ""
	}
	return name
}
