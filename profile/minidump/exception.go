package minidump

import (
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/dump"
)

// An exception is Windows's record of one. Other systems put a signal or a Mach exception in code, and its code in detail.
type exception struct {
	code, detail uint32
	address      uint64
	parameters   [2]uint64
	// atInstruction is set when address is the program counter, which LLDB writes whatever the fault.
	atInstruction bool
}

// describe fills in the profile's Crash. It reports false for a dump that was asked for, with no crash.
func (r *reader) describe(e exception) bool {
	var crash *profile.Crash
	switch r.system {
	case windows:
		crash = e.onWindows()
	case apple:
		crash = e.onApple()
	case linux:
		_, byCrashpad := r.streams[crashpadStream]
		crash = e.onLinux(byCrashpad)
	case unknownSystem:
		crash = &profile.Crash{Reason: fmt.Sprintf("exception %#x", e.code)}
	}
	if crash != nil {
		crash.Address, r.P.Crash = r.pointer(crash.Address), crash
	}
	return crash != nil
}

type reason struct{ name, explanation string }

func lookUp(reasons map[uint32]reason, code uint32) *profile.Crash {
	if known, ok := reasons[code]; ok {
		return &profile.Crash{Reason: known.name, Explanation: known.explanation}
	}
	return &profile.Crash{Reason: fmt.Sprintf("exception %#x", code)}
}

const (
	accessViolation = 0xc000_0005
	inPageError     = 0xc000_0006
	failFast        = 0xc000_0409
)

var windowsReasons = map[uint32]reason{
	0x4000_0015:     {"STATUS_FATAL_APP_EXIT", aborted},
	0x8000_0001:     {"EXCEPTION_GUARD_PAGE", "it touched a guard page"},
	0x8000_0002:     {"EXCEPTION_DATATYPE_MISALIGNMENT", "an address is misaligned"},
	0x8000_0003:     {"EXCEPTION_BREAKPOINT", "a breakpoint or a trap, as after a failed check"},
	0x8000_0004:     {"EXCEPTION_SINGLE_STEP", "a debugger's single step or hardware breakpoint"},
	accessViolation: {"EXCEPTION_ACCESS_VIOLATION", "an invalid memory access"},
	inPageError:     {"EXCEPTION_IN_PAGE_ERROR", "a page could not be loaded, as when a disk or a network share fails"},
	0xc000_0008:     {"EXCEPTION_INVALID_HANDLE", "it used a handle that is not open"},
	0xc000_000d:     {"STATUS_INVALID_PARAMETER", "a function was given an invalid argument"},
	0xc000_0017:     {"STATUS_NO_MEMORY", "it ran out of memory"},
	0xc000_001d:     {"EXCEPTION_ILLEGAL_INSTRUCTION", "an illegal instruction, or a trap that the compiler placed"},
	0xc000_0025:     {"EXCEPTION_NONCONTINUABLE_EXCEPTION", "it went on after an exception that forbids that"},
	0xc000_008c:     {"EXCEPTION_ARRAY_BOUNDS_EXCEEDED", "an index is out of bounds"},
	0xc000_008e:     {"EXCEPTION_FLT_DIVIDE_BY_ZERO", "a floating-point division by zero"},
	0xc000_0090:     {"EXCEPTION_FLT_INVALID_OPERATION", "an invalid floating-point operation"},
	0xc000_0091:     {"EXCEPTION_FLT_OVERFLOW", "a floating-point overflow"},
	0xc000_0094:     {"EXCEPTION_INT_DIVIDE_BY_ZERO", "an integer division by zero"},
	0xc000_0095:     {"EXCEPTION_INT_OVERFLOW", "an integer overflow"},
	0xc000_0096:     {"EXCEPTION_PRIV_INSTRUCTION", "an instruction that only the kernel may run"},
	0xc000_00fd:     {"EXCEPTION_STACK_OVERFLOW", "the stack overflowed, as in endless recursion"},
	0xc000_0374:     {"STATUS_HEAP_CORRUPTION", "the heap was found damaged, as after a double free or an overrun"},
	failFast:        {"STATUS_STACK_BUFFER_OVERRUN", "a failed check ended it at once (__fastfail)"},
	0xc000_0417:     {"STATUS_INVALID_CRUNTIME_PARAMETER", "a C runtime function was given an invalid argument"},
	0xc000_041d:     {"STATUS_FATAL_USER_CALLBACK_EXCEPTION", "an exception left a callback, such as a window procedure"},
	0xc000_0420:     {"STATUS_ASSERTION_FAILURE", "an assertion failed"},
	0xc000_0602:     {"STATUS_FAIL_FAST_EXCEPTION", "a failed check ended it at once"},
	0xe043_4352:     {"exception 0xe0434352", "a .NET exception was not caught"},
	0xe06d_7363:     {"exception 0xe06d7363", "a C++ exception was not caught"},
}

func (e exception) onWindows() *profile.Crash {
	const simulatedByCrashpad, badCookie, fatalExit = 0x517_a7ed, 2, 7
	crash := lookUp(windowsReasons, e.code)
	switch kind := e.parameters[0]; {
	case e.code == 0, e.code == simulatedByCrashpad:
		return nil
	case e.code == accessViolation, e.code == inPageError: // The exception's own address is the instruction's.
		access, known := map[uint64]reason{
			0: {"_READ", "the memory there cannot be read"}, 1: {"_WRITE", "the memory there cannot be written"}, 8: {"_EXEC", "the memory there is not code"},
		}[kind]
		crash.Reason, crash.Address, crash.HasAddress = crash.Reason+access.name, e.parameters[1], true
		if known && e.code == accessViolation {
			crash.Explanation = access.explanation
		}
	case e.code == failFast && kind == badCookie:
		crash.Explanation = "a buffer on the stack was overrun"
	case e.code == failFast && kind == fatalExit:
		crash.Explanation = aborted
	}
	return crash
}

const aborted = "it aborted, as after a failed assertion or an uncaught exception"

const (
	badAccess    = 1
	software     = 5
	fatalSignal  = 10
	abortSignal  = 6
	machAbort    = 0x1_0002
	uncaughtObjC = 0xdead_c0de
)

var appleReasons = map[uint32]reason{
	badAccess:   {"EXC_BAD_ACCESS", "an invalid memory access"},
	2:           {"EXC_BAD_INSTRUCTION", "an illegal instruction, or a trap that the compiler placed"},
	3:           {"EXC_ARITHMETIC", "an arithmetic error, such as an integer division by zero"},
	software:    {"EXC_SOFTWARE", "a signal, or an exception that software raised"},
	6:           {"EXC_BREAKPOINT", "a breakpoint or a trap, as after a failed check"},
	fatalSignal: {"EXC_CRASH", "a signal ended it"},
	11:          {"EXC_RESOURCE", "it passed a limit on a resource"},
	12:          {"EXC_GUARD", "it misused a guarded resource, such as a file descriptor"},
}

func (e exception) onApple() *profile.Crash {
	const simulatedByCrashpad, invalidAddress, protectionFailure, generalProtection = 0x4350_7378, 1, 2, 13
	if e.code == 0 && e.parameters[0] == fatalSignal { // Crashpad records the exception that led to a signal, and there was none.
		e.code = fatalSignal
	}
	crash := lookUp(appleReasons, e.code)
	switch {
	case e.code == 0, e.code == simulatedByCrashpad:
		return nil
	case e.code == badAccess && e.detail != generalProtection: // Such a fault has no address.
		crash.Address, crash.HasAddress = e.address, true
		switch e.detail {
		case invalidAddress:
			crash.Explanation = "nothing is mapped at that address"
		case protectionFailure:
			crash.Explanation = "the memory there does not permit that access"
		}
	case e.code == software && e.detail == machAbort, e.code == fatalSignal && e.parameters[1]>>24&0xff == abortSignal:
		crash.Explanation = aborted
	case e.code == software && e.detail == uncaughtObjC:
		crash.Explanation = "an Objective-C exception was not caught"
	}
	return crash
}

func (e exception) onLinux(byCrashpad bool) *profile.Crash {
	const stopSignal, requested = 19, 0xffff_ffff
	if e.code == 0 || e.code == stopSignal || e.code == requested {
		return nil
	}
	// Older versions of Breakpad, and LLDB, leave si_code 0, which would mean that a program sent the signal.
	hasCode := byCrashpad || e.detail != 0
	crash := dump.LinuxCrash(uint64(e.code), int32(e.detail), e.address, hasCode)
	if crash.Reason == "" {
		return &profile.Crash{Reason: fmt.Sprint("signal ", e.code)}
	}
	if !hasCode && e.address != 0 && !e.atInstruction && (crash.Reason == "SIGSEGV" || crash.Reason == "SIGBUS") {
		crash.Address, crash.HasAddress = e.address, true
	}
	return crash
}
