package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// reasonWindow is how far before the first frame a text is searched for the reason. A log may tell of other crashes.
const reasonWindow = 16 << 10

// ipsException is the key of the reason in Apple's JSON reports, where it may come after the frames.
const ipsException = `"exception"`

// describe finds in a crash's text which stack crashed, why and where. What the text does not say stays unknown.
func describe(p *profile.Profile) {
	crash := p.Crash
	for sample, thread := range p.Samples.Thread {
		// Apple's reports list every thread in order, and mark one. Others start with the one that crashed.
		if title, _, _ := strings.Cut(p.Threads[thread].Name, ":"); strings.HasPrefix(title, "Thread ") && strings.HasSuffix(title, " Crashed") {
			crash.Crashed = int32(sample)
			break
		}
	}
	if len(crash.Spans) == 0 {
		return
	}
	first := crash.Spans[0].Start
	head := crash.Text[max(0, first-reasonWindow):first]
	if _, isIPS := findIPS(crash.Text); isIPS && strings.Contains(crash.Text, ipsException) {
		head, _, _ = strings.Cut(crash.Text[strings.Index(crash.Text, ipsException):], "}")
	}
	for _, read := range [...]func(string) (reason, rest string){sanitizerError, appleException, namedSignal, runtimeError, numberedSignal} {
		if reason, rest := read(head); reason != "" {
			crash.Reason, crash.Explanation = reason, explain(reason)
			crash.Address, crash.HasAddress = faultAddress(rest)
			return
		}
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}

func afterLast(text, marker string) (string, bool) {
	at := strings.LastIndex(text, marker)
	if at < 0 {
		return "", false
	}
	return text[at+len(marker):], true
}

// upperWord returns the capitals and underscores that start text.
func upperWord(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))]
}

// sanitizerError reads "ERROR: AddressSanitizer: heap-use-after-free on address 0x6020 at pc…".
func sanitizerError(head string) (reason, rest string) {
	for line := range strings.Lines(head) {
		before, after, found := strings.Cut(line, "Sanitizer: ")
		if !found || !strings.Contains(before, "ERROR: ") && !strings.Contains(before, "WARNING: ") {
			continue
		}
		reason, rest = firstLine(after), firstLine(after)
		for _, end := range [...]string{" on ", " (", ":", " at ", " 0x"} {
			reason, _, _ = strings.Cut(reason, end)
		}
	}
	if explain("SIG"+reason) != "" {
		reason = "SIG" + reason
	}
	return reason, rest
}

// appleException reads "EXC_BAD_ACCESS (SIGSEGV)", or the signal alone. The address follows in the same paragraph or object.
func appleException(head string) (reason, rest string) {
	exception, found := afterLast(head, "Exception Type:")
	if !found {
		exception, found = strings.CutPrefix(head, ipsException)
	}
	if !found {
		return "", ""
	}
	exception, _, _ = strings.Cut(exception, "Thread ")
	reason, _ = namedSignal(exception)
	if _, name, found := strings.Cut(exception, "EXC_"); found && reason != "" {
		reason = "EXC_" + upperWord(name) + " (" + reason + ")"
	} else if found {
		reason = "EXC_" + upperWord(name)
	}
	if _, address, found := strings.Cut(exception, " at 0x"); found {
		rest = "address 0x" + address
	}
	return reason, rest
}

// namedSignal finds the last name of a fatal signal, as in "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x8".
func namedSignal(head string) (reason, rest string) {
	for more := true; more; {
		if _, head, more = strings.Cut(head, "SIG"); explain("SIG"+upperWord(head)) != "" {
			reason, rest = "SIG"+upperWord(head), firstLine(head[:min(len(head), 200)])
		}
	}
	return reason, rest
}

// runtimeError reads the message of a WebAssembly trap, of a check for undefined behaviour or of a kernel's fault.
func runtimeError(head string) (reason, rest string) {
	const longest = 200
	for _, marker := range [...]string{"RuntimeError: ", "runtime error: ", "BUG: "} {
		if after, found := afterLast(head, marker); found {
			reason, rest, _ = strings.Cut(firstLine(after), ", address")
			return strings.ToValidUTF8(reason[:min(len(reason), longest)], ""), "address" + rest
		}
	}
	return "", ""
}

// numberedSignal reads "fatal signal 11", for the numbers that all Unix systems share, and the kernel's "segfault at 8".
func numberedSignal(head string) (reason, rest string) {
	head = strings.ToLower(head)
	if after, found := afterLast(head, "segfault at "); found {
		return "SIGSEGV", "address " + after
	}
	after, _ := afterLast(head, "signal")
	number, rest, _ := cutDecimal(strings.TrimLeft(after, ": "))
	return map[uint64]string{4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 8: "SIGFPE", 11: "SIGSEGV"}[number], firstLine(rest)
}

// faultAddress finds the address in the rest of the line that gives the reason.
func faultAddress(line string) (uint64, bool) {
	for _, marker := range [...]string{"address", "addr", "(@"} {
		if _, after, found := strings.Cut(line, marker); found {
			after = strings.TrimLeft(after, " :=")
			if address, _, ok := cutHex(after); ok {
				return address, true
			}
			// The kernel prints no 0x.
			if word, _ := cutWord(after); word != "" && word[0] <= '9' || len(word) == 16 {
				return input.Hex(word)
			}
		}
	}
	return 0, false
}

// explain says in plain words what a signal or a sanitizer's finding means, or returns "".
func explain(reason string) string {
	if _, signal, found := strings.Cut(reason, " (SIG"); found {
		reason = "SIG" + strings.TrimSuffix(signal, ")")
	}
	switch reason {
	case "SIGSEGV":
		return "the program used memory that it may not use"
	case "SIGBUS":
		return "the program used memory that is misaligned or has no storage behind it"
	case "SIGABRT":
		return "the program aborted, as after a failed assertion or an uncaught exception"
	case "SIGILL":
		return "the program ran an illegal instruction"
	case "SIGFPE":
		return "arithmetic failed, as in a division by zero"
	case "SIGTRAP":
		return "the program hit a trap or a breakpoint"
	case "SIGSYS":
		return "the program made a forbidden system call"
	case "SIGKILL":
		return "the program was killed from outside"
	case "heap-use-after-free":
		return "the program used memory that it had freed"
	case "heap-buffer-overflow", "stack-buffer-overflow", "global-buffer-overflow":
		return "the program went past the bounds of a buffer"
	}
	return ""
}
