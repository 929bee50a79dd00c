// Package pdata finds callers by the exception table of a Windows module, .pdata and .xdata, on x86-64 and arm64.
package pdata

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

const infoName = "unwind information"

// An Image returns a module's bytes from an address that counts from its base.
type Image func(address uint64, name string) decode.Buffer

// AppendX64 appends the Data of an entry: the unwind information at an address, and then all that is chained to it.
// Damage cuts the data short, which Caller then reports.
func AppendX64(data []byte, image Image, info uint32) []byte {
	const maxChain, version1 = 32, 1
	for range maxChain {
		b := image(uint64(info&^1), infoName)
		if info&1 != 0 { // An odd address is that of another entry, whose information this one shares.
			data = append(data, version1|ChainedInfo, 0, 0, 0)
		} else {
			header := b.Bytes(4)
			if b.Err != nil {
				break
			}
			count := uint64(header[2])
			if data = append(append(data, header...), b.Bytes(2*count)...); header[0]&ChainedInfo == 0 {
				break
			}
			b.Bytes(2 * (count & 1))
		}
		b.Bytes(8)
		if info = b.U32(); b.Err != nil {
			break
		}
	}
	return data
}

// AppendARM64 appends the Data of an entry: its second word and, unless that is packed, the record that it points to.
func AppendARM64(data []byte, image Image, word uint32) []byte {
	if word&3 != 0 {
		return binary.LittleEndian.AppendUint32(data, word)
	}
	b := image(uint64(word), infoName)
	record := b
	h := readRecordHeader(&b)
	if !h.hasOneEpilogue {
		b.Bytes(4 * uint64(h.epilogues))
	}
	b.Bytes(4 * uint64(h.words))
	if data = append(data, 0, 0, 0, 0); b.Err != nil {
		return data
	}
	return append(data, record.Data[record.Pos:b.Pos]...)
}

// An Unwinder takes link-time addresses. It reads code, since the tables of x86-64 do not describe epilogues.
type Unwinder struct {
	Find rules.Finder
	Code machine.Code

	// codes is room for the unwind codes of one arm64 function.
	codes []armCode
}

// Caller implements machine.Unwinder.
func (u *Unwinder) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	step, isAtCall := rewind.Start(regs, memory), rewind.IsAtCall(address, regs)
	err := symtab.ErrNoUnwindInfo
	switch regs.Arch {
	case machine.X86_64:
		err = u.unwindX64(&step, address, isAtCall)
	case machine.ARM64:
		err = u.unwindARM64(&step, address, isAtCall)
	}
	if err != nil {
		return err
	}
	return step.Finish(regs, rewind.PreservedOnWindows(regs.Arch))
}

// unwindLeaf serves code that has no entry. By the ABI, it neither moves the stack pointer nor calls.
func (u *Unwinder) unwindLeaf(step *rewind.Step, address uint64, isAtCall bool) error {
	if isAtCall || u.Code.ReadCode(address, make([]byte, 1)) == 0 {
		return symtab.ErrNoUnwindInfo
	}
	step.Return()
	return nil
}
