package elf

type relocation struct {
	offset, symbol, addend uint64
	kind                   uint32
}

func (f *file) eachRelocation(s *section, visit func(relocation)) error {
	b := f.content(s)
	for b.Left() > 0 {
		r := relocation{offset: b.Uint(f.word)}
		if info := b.Uint(f.word); f.word == 8 {
			r.symbol, r.kind = info>>32, uint32(info)
		} else {
			r.symbol, r.kind = info>>8, uint32(info&0xff)
		}
		if s.kind == sectionRela {
			r.addend = b.Uint(f.word)
		}
		if b.Err == nil {
			visit(r)
		}
	}
	return b.Err
}
