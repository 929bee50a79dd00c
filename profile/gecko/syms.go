package gecko

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

func isWholeRaw(p *profile.Profile) bool {
	c, ok := p.Carried.(*carried)
	return ok && c.raw[1] > c.raw[0]
}

func paddedKey(address uint64) string { return fmt.Sprintf("0x%08x", address) }

func writeSyms(w io.Writer, p *profile.Profile) error {
	if !isWholeRaw(p) {
		return errors.New("only a whole raw Gecko profile can be written as syms; choose the firefox format")
	}
	if _, err := io.WriteString(w, `{"format":"`+wrapperFormat+`","profileJSON":`); err != nil {
		return err
	}
	span, text := p.Carried.(*carried).raw, p.Source.Text()
	if _, err := io.CopyN(io.Discard, text, span[0]); err != nil {
		return fmt.Errorf("reading %s again: %w", p.Source.Name, err)
	}
	if _, err := io.CopyN(w, text, span[1]-span[0]); err != nil {
		return fmt.Errorf("copying %s: %w", p.Source.Name, err)
	}
	table := symbolicationTable(p)
	out := []byte(`,"symbolicationTable":{`)
	for i, key := range slices.Sorted(maps.Keys(table)) {
		if i > 0 {
			out = append(out, ',')
		}
		// The only error is invalid UTF-8, which is replaced.
		out, _ = jsontext.AppendQuote(out, key)
		out, _ = jsontext.AppendQuote(append(out, ':'), table[key])
	}
	_, err := w.Write(append(out, "}}\n"...))
	return err
}

// symbolicationTable has one name for each address, whatever its process and its part in a stack.
// The sampled instruction wins over the return address, and an address that processes put in
// different places gets no entry.
func symbolicationTable(p *profile.Profile) map[string]string {
	chosen := map[uint64]profile.Frame{}
	disputed := map[uint64]bool{}
	for _, frame := range p.Frames {
		if address, ok := input.Hex(p.Strings[frame.Printed]); ok {
			rival, seen := chosen[address]
			if seen && (rival.Module != frame.Module || rival.Address != frame.Address) {
				disputed[address] = true
			}
			if !seen || rival.Return {
				chosen[address] = frame
			}
		}
	}
	table := map[string]string{}
	for _, frame := range p.Frames {
		printed := p.Strings[frame.Printed]
		if address, ok := input.Hex(printed); ok && frame.Module != 0 && !disputed[address] {
			name, module := unknownName, &p.Modules[frame.Module]
			if f := p.Funcs[p.Sites[chosen[address].Site].Func]; f.Name != 0 && f.Flags&profile.Unknown == 0 {
				name = p.Strings[f.Name]
			}
			entry := name + " (in " + cmp.Or(module.Path, module.Name) + ")"
			table[paddedKey(address)], table[printed] = entry, entry
		}
	}
	return table
}
