package symidx_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/breakpad"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/symtab/symidx"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// checkUnwinding holds an index to its source at the bytes of its functions, and returns how many steps found a caller.
func checkUnwinding(t *testing.T, index symtab.Table, source *tt.Opened) (callers int) {
	t.Helper()
	bounds, _ := source.Boundaries()
	var addresses []uint64
	for i := 1; i < len(bounds); i++ {
		for address := bounds[i-1]; address < min(bounds[i], bounds[i-1]+256); address++ {
			addresses = append(addresses, address)
		}
	}
	for _, address := range addresses[:min(len(addresses), 1<<14)] {
		for _, isAtCall := range []bool{false, true} {
			want, wantErr := tt.Unwind(source.Table, machine.Named(source.Arch), address, isAtCall)
			if got, err := tt.Unwind(index, machine.Named(source.Arch), address, isAtCall); got != want || !errors.Is(err, wantErr) {
				t.Fatalf("at %#x the index gives %+v, %v, and its source %+v, %v", address, got, err, want, wantErr)
			}
			if wantErr == nil {
				callers++
			}
		}
		if code, ok := source.Table.(machine.Code); ok {
			var got, want [1]byte
			if index.(machine.Code).ReadCode(address, got[:]) != code.ReadCode(address, want[:]) || got != want {
				t.Fatalf("at %#x the index has the code %x, and its source %x", address, got, want)
			}
		}
	}
	return callers
}

func TestIndexUnwindsAsItsSourceDoes(t *testing.T) {
	for _, c := range []struct {
		format       symtab.Format
		name, frozen string
	}{
		{elf.Format, "program/bin/lld/demo", ""},
		{elf.Format, "cores/tiny-arm64", ""},
		{elf.Format, "cores/tiny-arm", "v3.arm.symidx"},
		{breakpad.Format, "cores/synthetic.sym", "v3.breakpad.symidx"},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := tt.Open(t, c.format, fixture.File(t, c.name))
			index := tt.Indexed(t, source.Table)
			indexes := []symtab.Table{index, tt.Indexed(t, index)}
			if c.frozen != "" {
				indexes = append(indexes, tt.Open(t, symidx.Format, fixture.File(t, "../frozen/"+c.frozen)).Table)
			}
			for _, index := range indexes {
				if callers := checkUnwinding(t, index, source); callers < 20 {
					t.Errorf("only %d steps found a caller", callers)
				}
			}
		})
	}
}

// Each sample is of a function with one call. By llvm-objdump, its prologue puts the caller's stack that far above its own.
func TestFrozenRulesOfWindowsAndApple(t *testing.T) {
	for _, c := range []struct {
		name           string
		arch           *machine.Arch
		address, frame uint64
	}{
		{"pe", machine.X86_64, 0x14000101f, 8 + 48 + 8},
		{"pe-arm64", machine.ARM64, 0x140001027, 32},
		{"pdb", machine.X86, 0x401014, 4 + 4 + 4},
		{"macho", machine.X86_64, 0x1000003f0, 8 + 16 + 8},
	} {
		index := tt.Open(t, symidx.Format, fixture.File(t, "../frozen/v3."+c.name+".symidx"))
		caller, err := tt.Unwind(index.Table, c.arch, c.address, true)
		if frame := caller.SP() - 0x10_0000*uint64(c.arch.SP+1); err != nil || frame != c.frame {
			t.Errorf("%s: the frame has %d bytes, %v; want %d", c.name, frame, err, c.frame)
		}
	}
}

func indexesOf(t *testing.T, names ...string) (files []input.File) {
	indexes, _ := drop.Session(t, nil, fixture.Files(t, names...)...).Indexes()
	for _, index := range indexes {
		var data bytes.Buffer
		if _, err := index.Write(&data); err != nil {
			t.Fatal(err)
		}
		files = append(files, input.Bytes(index.Name, data.Bytes()))
	}
	return files
}

func TestStacksUnwindFromIndexesAlone(t *testing.T) {
	for _, names := range [][]string{
		{"perf-variants/gcc-dwarf.perf.data", "program/bin/gcc", "program/debug/gcc/demo.debug", "program/debug/gcc/libgeom.so.debug"},
		{"cores/arm.core.zst", "cores/tiny-arm"},
		{"cores/arm64.core.zst", "cores/tiny-arm64"},
		{"cores/synthetic.dmp", "cores/synthetic.sym"},
	} {
		want := string(drop.Export(t, drop.Corpus(t, names[0], names[1:]...), "folded"))
		got := string(drop.Export(t, drop.Resolve(t, nil, fixture.File(t, names[0]), indexesOf(t, names[1:]...)...), "folded"))
		if got != want || !strings.Contains(want, ";") {
			t.Errorf("%s gives\n%s\nfrom indexes, and from their sources\n%s", names[0], got, want)
		}
	}
}

func TestDamagedRulesAreNoLeaf(t *testing.T) {
	data := fixture.Bytes(t, "../frozen/v3.pe.symidx")
	data[len(data)-1]++
	index := tt.Open(t, symidx.Format, input.Bytes("x.symidx", data))
	if _, err := tt.Unwind(index.Table, machine.X86_64, 0x140001015, false); err == nil || !strings.Contains(err.Error(), "fails its checksum") {
		t.Errorf("err = %v", err)
	}
}
