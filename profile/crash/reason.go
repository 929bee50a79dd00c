package crash

import (
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

// reasonWindow is how far before a stack a text is searched for the reason. A log may tell of other crashes.
const reasonWindow = 16 << 10

// ipsException is the key of the reason in Apple's JSON reports, where it may come after the frames.
const ipsException = `"exception"`

// findReason looks for why and where a program crashed in the text above a stack, whose form has no line of its own for that.
func findReason(head string) (found fault) {
	head = head[max(0, len(head)-reasonWindow):]
	for _, read := range [...]func(string) (reason, rest string){sanitizerError, appleException, namedSignal, runtimeError, numberedSignal} {
		if reason, rest := read(head); reason != "" {
			found.reason = reason
			found.address, found.hasAddress = faultAddress(rest)
			break
		}
	}
	return found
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
