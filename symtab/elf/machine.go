package elf

import "strconv"

const (
	machineX86     = 3
	machineMIPS    = 8
	machinePPC     = 20
	machinePPC64   = 21
	machineS390    = 22
	machineARM     = 40
	machineX86_64  = 62
	machineARM64   = 183
	machineRISCV   = 243
	machineLoong64 = 258
)

func (f *file) arch() string {
	bits := strconv.Itoa(8 * f.word)
	switch f.machine {
	case machineX86:
		return "x86"
	case machineX86_64:
		return "x86_64"
	case machineARM:
		return "arm"
	case machineARM64:
		return "arm64"
	case machineMIPS:
		if f.word == 4 {
			return "mips"
		}
		return "mips64"
	case machinePPC:
		return "ppc"
	case machinePPC64:
		if f.bigEndian {
			return "ppc64"
		}
		return "ppc64le"
	case machineS390:
		return "s390x"
	case machineRISCV:
		return "riscv" + bits
	case machineLoong64:
		return "loongarch" + bits
	}
	return ""
}
