package dump

import "github.com/symdrop/symdrop/profile"

// fatalSignals has the signals that dump core. byCode explains si_code from 1 up, for those that a fault raises.
var fatalSignals = map[uint64]struct {
	name, meaning string
	byCode        []string
}{
	3: {"SIGQUIT", "it was told to quit", nil},
	4: {"SIGILL", "an illegal instruction, or a trap that the compiler placed", []string{}},
	5: {"SIGTRAP", "a breakpoint or a trap", nil},
	6: {"SIGABRT", "it aborted, as after a failed assertion or an uncaught exception", nil},
	7: {"SIGBUS", "a bus error", []string{"the address is misaligned", "nothing backs the address, as when a mapped file is cut short"}},
	8: {"SIGFPE", "an arithmetic error", []string{"an integer division by zero, or one that overflows", "an integer overflow"}},
	11: {"SIGSEGV", "an invalid memory access", []string{
		"nothing is mapped at that address", "the memory there does not permit that access",
	}},
	24: {"SIGXCPU", "it ran past its limit of CPU time", nil},
	25: {"SIGXFSZ", "it wrote past its limit of file size", nil},
	31: {"SIGSYS", "a system call that is unknown or forbidden", nil},
}

// sentByKernel is the si_code of a fault that has no address, such as a general protection fault.
const sentByKernel = 0x80

// LinuxCrash describes a signal. Its si_code and si_addr are known if it is detailed.
func LinuxCrash(number uint64, code int32, address uint64, detailed bool) *profile.Crash {
	fatal, ok := fatalSignals[number]
	if !ok {
		return &profile.Crash{Crashed: -1} // A debugger stopped the process to dump it.
	}
	crash := &profile.Crash{Reason: fatal.name, Explanation: fatal.meaning}
	switch {
	case !detailed || fatal.byCode == nil || code == sentByKernel:
	case code <= 0:
		crash.Explanation = "the signal was sent by a program, or raised again by a handler"
	default:
		crash.Address, crash.HasAddress = address, true
		if int(code) <= len(fatal.byCode) {
			crash.Explanation = fatal.byCode[code-1]
		}
	}
	return crash
}
