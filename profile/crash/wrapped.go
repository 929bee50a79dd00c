package crash

import (
	"iter"
	"slices"
	"strings"
)

// unwrapped joins the lines into which a mail program or a narrow terminal has broken a frame.
func unwrapped(lines iter.Seq[line]) iter.Seq[line] {
	return func(yield func(line) bool) {
		var held line
		for l := range lines {
			if text, ok := rejoin(held.text, l.text); ok && l.number > held.number && !l.quoted {
				held.text, held.end, held.ending = text, l.end, l.ending
				continue
			}
			if held.number > 0 && !yield(held) {
				return
			}
			held = l
		}
		if held.number > 0 {
			yield(held)
		}
	}
}

// rejoin returns two lines as one, if that says more of a frame than either does alone.
func rejoin(first, second string) (string, bool) {
	const narrowest, widest = 60, 4096
	first, rest := strings.TrimRight(first, blanks), strings.TrimLeft(second, blanks+">")
	if first == "" || rest == "" || len(first) > widest {
		return "", false
	}
	switch {
	case continuesDebuggerLine(first, second):
		return first + " " + strings.TrimLeft(lessQuotesOf(first, second), blanks), true
	case endsInLogPrefix(first) && !strings.Contains(rest, "]:"):
		return first + " " + rest, detail(rest) > 0
	case len(first) >= narrowest && first[0] == '/' && rest == second && !strings.ContainsAny(first, blanks+"([") && rest[0] != '/':
		// The edge of a terminal has cut a path.
		return first + rest, detail(first+rest) > 0
	case !mayHoldFrame(first):
		return "", false
	}
	isOpen := strings.Count(first, "(")+strings.Count(first, "[") > strings.Count(first, ")")+strings.Count(first, "]")
	endsEarly := slices.ContainsFunc([]string{" in", " from", " pc", " +", " -"}, func(word string) bool { return strings.HasSuffix(first, word) })
	goesOn := rest[0] == '(' || strings.HasPrefix(rest, "[0x") || rest[0] == '/' && strings.ContainsAny(first[len(first)-1:], hexDigits)
	if !isOpen && !endsEarly && !goesOn && (len(first) < narrowest || !strings.HasSuffix(first, ")") || rest[0] != '[') {
		return "", false
	}
	for _, between := range []string{" ", ""} {
		if whole := first + between + rest; (detail(whole) > detail(first) || addsCall(first, whole, rest)) && detail(rest) < namesModule {
			return whole, true
		}
	}
	return "", false
}

// continuesDebuggerLine reports whether second is more of a frame or a thread's header of gdb or lldb, whose
// arguments may fill many lines. What gdb has wrapped itself is indented, and is left to moreGDB.
func continuesDebuggerLine(first, second string) bool {
	const quoting = blanks + ">*"
	own, rest := strings.TrimLeft(first, quoting), strings.TrimLeft(second, quoting)
	starts := func(text string, openings ...string) bool {
		return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(text, opening) })
	}
	if !starts(own, "#", "frame #", "thread #", "Thread ") || rest == "" ||
		starts(rest, "#", "frame #", "thread #", "Thread ", "(gdb)", "(lldb)") || strings.Contains(second[:len(second)-len(rest)], "    ") {
		return false
	}
	isOpen := strings.Count(own, "(")+strings.Count(own, "<") > strings.Count(own, ")")+strings.Count(own, ">")
	switch {
	case starts(own, "Thread "):
		return isOpen && strings.HasSuffix(rest, "):")
	case starts(own, "thread #"):
		return strings.Contains(own, ", ") && detail(rest) == 0
	}
	before, _ := parseFrame(own)
	after, _ := parseFrame(own + " " + rest)
	if hasLine(before.known) || after.form != &gdb && after.form != &lldb && !strings.Contains(own, " in ") || detail(rest) >= namesModule {
		return false
	}
	last := own[strings.LastIndexAny(own, blanks)+1:]
	endsEarly := isOpen && !strings.HasSuffix(last, ")") || slices.Contains([]string{"at", "from", "in", "+"}, last)
	if after.form == &lldb {
		return endsEarly || before.module.Path == "" && strings.Contains(rest, "`") || hasLine(after.known) || starts(rest, "+ ", "[opt]", "[inlined]") ||
			last == "[inlined]"
	}
	_, hadArguments := cutArguments(own)
	return before.module.Path == "" && (endsEarly || after.form == &gdb && !hadArguments && before.form != &gdb)
}

// lessQuotesOf drops from second as many marks of quotation as first has. One more may close a C++ template.
func lessQuotesOf(first, second string) string {
	for range strings.Count(first[:len(first)-len(strings.TrimLeft(first, blanks+">"))], ">") {
		second = strings.TrimPrefix(strings.TrimLeft(second, blanks), ">")
	}
	return second
}

// endsInLogPrefix reports whether text is only syslog's prefix, as in "May 1 12:00:01 host app[7]:".
func endsInLogPrefix(text string) bool {
	return strings.HasSuffix(text, "]:") && strings.Count(text, ":") >= 3
}

// addsCall reports whether rest is the (NAME+OFFSET) or (FILE:LINE) of the frame in first.
func addsCall(first, whole, rest string) bool {
	if rest[0] != '(' || !strings.Contains(rest, ")") || !strings.ContainsAny(rest, "+:") {
		return false
	}
	before, _ := parseFrame(first)
	after, ok := parseFrame(whole)
	return ok && before.form == after.form && (len(after.known) > len(before.known) || hasLine(after.known) && !hasLine(before.known))
}

const namesModule = 2

// detail scores how much of a frame a line holds. It is 0 for a line that is none.
func detail(text string) int {
	f, ok := parseFrame(text)
	switch {
	case !ok:
		return 0
	case f.module.Path == "":
		return 1
	}
	return namesModule + len(f.module.ID.Code)
}

// isFragment reports whether a line that is no frame looks like a piece of one.
func isFragment(text string) bool {
	return strings.Contains(text, "(+0x") || strings.Contains(text, ")[0x") || strings.HasPrefix(text, "(BuildId:") ||
		strings.HasPrefix(text, "#") && (strings.Contains(text, " pc 0") || strings.Contains(text, " 0x"))
}
