package variables

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// A charType is a type whose arrays are text: UTF-8, UTF-16 or UTF-32, by its size in bytes.
type charType struct {
	size uint64
	// prefix stands before a literal, as in L"wide".
	prefix string
}

// characterType reports whether a type holds characters. In C, any integer of one byte does.
func (f *frame) characterType(t *dwarf.Entry) (charType, bool) {
	base := underlying(t)
	c := charType{size: base.Get(atByteSize).Number()}
	if base.Tag() != tagBase || c.size != 1 && c.size != 2 && c.size != 4 {
		return c, false
	}
	for ; c.prefix == "" && t != nil; t = typeOf(t) {
		switch t.Own(atName).Text() {
		case "wchar_t":
			c.prefix = "L"
		case "char16_t":
			c.prefix = "u"
		case "char32_t":
			c.prefix = "U"
		}
		if t == base {
			break
		}
	}
	switch base.Get(atEncoding).Number() {
	case encodingSignedChar, encodingUnsignedChar, encodingUTF:
		return c, true
	case encodingSigned, encodingUnsigned:
		return c, c.prefix != "" || c.size == 1 && f.language != languageOther
	}
	return c, false
}

// A letter is a character, or a code unit that is part of none.
type letter struct {
	code    uint32
	isValid bool
}

// alone decodes one code unit by itself.
func (c charType) alone(unit uint32) letter {
	unit &= 1<<(8*c.size) - 1
	return letter{unit, c.size > 1 && utf8.ValidRune(rune(unit)) || unit < utf8.RuneSelf}
}

// decode returns the first letter of some code units, and how many it takes.
func (c charType) decode(units []uint32) (letter, int) {
	if c.size == 1 && units[0] >= utf8.RuneSelf {
		var bytes [utf8.UTFMax]byte
		for i := range min(len(units), len(bytes)) {
			bytes[i] = byte(units[i])
		}
		if r, size := utf8.DecodeRune(bytes[:]); size > 1 && unicode.IsGraphic(r) {
			return letter{uint32(r), true}, size
		}
	} else if c.size == 2 && len(units) > 1 {
		if r := utf16.DecodeRune(rune(units[0]), rune(units[1])); r != unicode.ReplacementChar {
			return letter{uint32(r), true}, 2
		}
	}
	return c.alone(units[0]), 1
}

// spell returns a letter as it stands between quotes.
// Control characters are always escaped, so that a dump cannot send commands to a terminal.
func (l letter) spell(quote rune) string {
	r := rune(l.code)
	switch named := strings.IndexRune("\a\b\f\n\r\t\v", r); {
	case !l.isValid:
	case named >= 0:
		return `\` + "abfnrtv"[named:named+1]
	case r == quote || r == '\\':
		return `\` + string(r)
	case unicode.IsGraphic(r):
		return string(r)
	}
	if l.code > 0o777 {
		return fmt.Sprintf(`\x%x`, l.code)
	}
	return fmt.Sprintf(`\%03o`, l.code)
}

func (p *printer) character(c charType, l letter) {
	p.write(c.prefix, "'", l.spell('\''), "'")
}

// quoted writes text in quotes, but for long runs of one letter, which it counts.
func (p *printer) quoted(c charType, units []uint32, isCut bool) {
	if len(units) == 0 {
		p.write(c.prefix, `""`)
	}
	separator, isOpen := "", false
	for printed := 0; len(units) > 0 && printed < maxElements; separator = ", " {
		first, size := c.decode(units)
		run := 1
		for units = units[size:]; len(units) > 0; units, run = units[size:], run+1 {
			if next, _ := c.decode(units); next != first {
				break
			}
		}
		if printed += run; run > maxRepeats {
			if isOpen {
				p.write(`"`)
			}
			p.write(separator)
			p.character(c, first)
			p.writef(" <repeats %d times>", run)
			isOpen = false
			continue
		}
		if !isOpen {
			p.write(separator, c.prefix, `"`)
			isOpen = true
		}
		p.write(strings.Repeat(first.spell('"'), run))
	}
	if isOpen {
		p.write(`"`)
	}
	if isCut || len(units) > 0 {
		p.write("...")
	}
}

// units reads count code units, or those before a zero if toZero is set, or those before an error.
func (f *frame) units(o object, c charType, count uint64, toZero bool) (units []uint32, err error) {
	for i := range count {
		unit, err := f.bits(o.plus(i*c.size), 8*c.size)
		if err != nil || unit == 0 && toZero {
			return units, err
		}
		units = append(units, uint32(unit))
	}
	return units, nil
}

func (p *printer) cString(c charType, address uint64) {
	units, err := p.units(inMemory(address), c, maxElements+1, true)
	if len(units) > 0 || err == nil {
		p.quoted(c, units[:min(len(units), maxElements)], len(units) > maxElements)
	}
	p.failed(err)
}

// characterArray writes an array as a string, and reports whether it is one and is known throughout.
func (p *printer) characterArray(o object, element *dwarf.Entry, count uint64) bool {
	c, ok := p.characterType(element)
	if !ok {
		return false
	}
	units, err := p.units(o, c, min(count, maxArrayBytes/c.size), false)
	if err != nil {
		return false
	}
	isCut := uint64(len(units)) < count
	if last := len(units) - 1; !isCut && units[last] == 0 {
		units = units[:last]
	}
	p.quoted(c, units, isCut)
	return true
}

// countedString writes Go's string or Rust's &str, which are a pointer and a length. It reports whether t is one.
func (p *printer) countedString(o object, t *dwarf.Entry) bool {
	if p.language != languageOther || len(t.Children()) != 2 || t.Own(atName).Text() != "string" && t.Own(atName).Text() != "&str" {
		return false
	}
	address, addressErr := p.bits(p.member(o, t.Children()[0]), 8*p.wordSize())
	length, lengthErr := p.bits(p.member(o, t.Children()[1]), 8*p.wordSize())
	if addressErr != nil || lengthErr != nil {
		return false
	}
	if units, err := p.units(inMemory(address), charType{size: 1}, min(length, maxElements), false); !p.failed(err) {
		p.quoted(charType{size: 1}, units, length > maxElements)
	}
	return true
}
