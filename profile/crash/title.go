package crash

import "strings"

// nameRetitled finds the program's name in frames that hold a process title. glibc prints argv[0] for
// the executable, and a server may overwrite that: "redis-server *:6379", "postgres: alice db SELECT".
// The program is a title's first word, and the frames of libraries show how many words before it are a log's.
func nameRetitled(frames []frame) {
	logWords, plain := -1, map[string]bool{}
	for i := range frames {
		if path := frames[i].module.Path; strings.HasPrefix(path, "/") && strings.Contains(path+".", ".so.") {
			if count := len(wordsBeforeOffset(&frames[i])) - len(strings.Fields(path)); count >= 0 {
				logWords = count
			}
		}
	}
	// A path that stands alone on any line is no part of a title.
	for i := range frames {
		if path := frames[i].module.Path; len(wordsBeforeOffset(&frames[i])) <= logWords+len(strings.Fields(path)) {
			plain[path] = true
		}
	}
	for i := range frames {
		f := &frames[i]
		words := wordsBeforeOffset(f)
		if len(words) < 2 || plain[f.module.Path] {
			continue
		}
		last := words[len(words)-1]
		switch isPort := strings.Contains(last, ":") && strings.Trim(f.module.Path, "0123456789") == ""; {
		case logWords >= 0 && (!strings.Contains(last, "/") || strings.Contains(last, ":/")):
			f.module.Path = lastPath(strings.TrimSuffix(words[logWords], ":"))
		case isPort:
			f.module.Path = lastPath(words[len(words)-2])
		}
	}
}

// wordsBeforeOffset returns the words of a line up to the frame's round brackets, or none if it has no brackets.
func wordsBeforeOffset(f *frame) []string {
	bracket := strings.LastIndexByte(f.span.Before, '(')
	if bracket < 0 || f.module.Path == "" {
		return nil
	}
	return strings.Fields(f.span.Before[:bracket])
}
