package unwind

// A returnJudge is the memory that x86 rules get. Those for Windows only say near where the return address lies,
// and try several words, so one that was not captured does not mean that the stack is cut.
type returnJudge struct{ w *walker }

func (j returnJudge) Word(address uint64, size int) (uint64, bool) {
	return j.w.memory.Memory.Word(address, size)
}

// MayReturnTo reports whether a word from the stack can be a return address. symtab/internal/postfix asks it.
func (j returnJudge) MayReturnTo(address uint64) bool { return j.w.judge(address, 0) != notAReturn }
