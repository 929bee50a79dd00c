package perf_test

import (
	"encoding/binary"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/unwind"
	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func fuzz(f *testing.F, format profile.Format) {
	f.Fuzz(func(t *testing.T, data []byte) {
		file := input.Bytes("fuzz", data)
		head, _ := file.Head()
		format.Sniff(head)
		p, err := format.Read(file, nil)
		if err != nil || len(p.Captures) == 0 {
			return
		}
		unwound, err := unwind.Stacks(p, func(profile.Module) symtab.Table { return nil })
		if err != nil || unwound.Total(0) != p.Total(0) {
			t.Errorf("unwinding lost samples: %v", err)
		}
	})
}

func FuzzData(f *testing.F) {
	f.Add(shell(binary.LittleEndian).file())
	f.Add(shell(binary.BigEndian).pipe())
	f.Add(rawStacks().pipe())
	f.Add(fixture.Bytes(f, "perf-variants/gcc-zstd.perf.data"))
	f.Add(fixture.Bytes(f, "perf-variants/gcc-pipe.perf.data")[:7000])
	fuzz(f, perf.DataFormat)
}

func FuzzScript(f *testing.F) {
	f.Add(fixture.Bytes(f, "perf-gcc/perf-script-header-pid-task.txt")[:4500])
	f.Add(fixture.Bytes(f, "perf-variants/lld-bidmmap.script-mmap.txt")[:600])
	f.Add([]byte(mapsA + "               a     1 2.000000: 1 cs:      550000001010 f (/bin/a) => 1\n  a.c:1\n"))
	f.Add([]byte("a    2004008 \n" + chain("10 in+0x1 (inlined)", "10 f (/a+0x10)", "20 (perf-1.map)")))
	fuzz(f, perf.ScriptFormat)
}
