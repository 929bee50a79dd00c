package limits

import (
	"fmt"
	"os"
	"syscall"
)

// capMemory lets the process map limit bytes more than it has. The cap is on addresses, because
// Linux does not hold against RLIMIT_DATA a mapping that replaces a reserved range, as Go's do.
func capMemory(limit uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	limit += pages * uint64(os.Getpagesize())
	return syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
}
