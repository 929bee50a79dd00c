package variables

import (
	"errors"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/expression"
)

const (
	// maxDepth is how many structs and arrays deep a value is printed.
	maxDepth = 5
	// maxElements and maxRepeats are gdb's defaults: the length at which an array or string is cut,
	// and the longest run of equal elements that is written out.
	maxElements = 200
	maxRepeats  = 10
	// maxArrayBytes is how much of an array is read, and maxText the length at which a value is cut.
	maxArrayBytes = 64 << 10
	maxText       = 16 << 10
)

// A printer writes one value.
type printer struct {
	*frame
	text []byte
}

func (f *frame) print(o object, t *dwarf.Entry) string {
	p := printer{frame: f}
	p.value(o, t, 0)
	return string(p.text)
}

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.text = append(p.text, part...)
		p.spend(len(part))
	}
}

func (p *printer) writef(format string, args ...any) { p.write(fmt.Sprintf(format, args...)) }

func (p *printer) isFull() bool { return len(p.text) > maxText || !p.spend(1) }

// failed writes why a value is unknown, if it is.
func (p *printer) failed(err error) bool {
	if err != nil {
		p.write("<", err.Error(), ">")
	}
	return err != nil
}

func (p *printer) value(o object, declared *dwarf.Entry, depth int) {
	t := underlying(declared)
	switch tag := t.Tag(); {
	case tag == tagReference || tag == tagRvalueReference:
		p.reference(o, t, depth)
	case p.failed(o.absence()):
	case tag == tagArray:
		if lengths, err := p.lengths(t); !p.failed(err) {
			p.array(o, typeOf(t), lengths, depth)
		}
	case tag != tagStructure && tag != tagClass && tag != tagUnion:
		p.scalar(o, declared, 8*p.sizeOf(t))
	case !p.countedString(o, t):
		p.structure(o, t, depth, new([]*dwarf.Entry))
	}
}

func (p *printer) reference(o object, t *dwarf.Entry, depth int) {
	address, err := p.bits(o, 8*p.wordSize())
	if errors.Is(err, expression.ErrSynthetic) {
		err = expression.ErrOptimizedOut
	}
	if p.failed(err) {
		return
	}
	// A reference in a struct is only an address, or objects that refer to each other would fill the page.
	if p.writef("@%#x", address); depth > 0 {
		return
	}
	p.write(": ")
	switch target := underlying(typeOf(t)).Tag(); target {
	case tagReference, tagRvalueReference, tagSubroutine:
		p.failed(expression.ErrUnsupported)
	default:
		p.value(inMemory(address), typeOf(t), depth)
	}
}

// structure writes a struct, class or union, less its static members. virtualBases holds those of the
// whole object that are written already.
func (p *printer) structure(o object, t *dwarf.Entry, depth int, virtualBases *[]*dwarf.Entry) {
	if t.Own(atDeclaration).Flag() {
		p.write("<incomplete type>")
		return
	}
	if p.failed(o.absence()) {
		return
	}
	if depth >= maxDepth || slices.ContainsFunc(t.Children(), func(e *dwarf.Entry) bool { return e.Tag() == tagVariantPart }) {
		p.write("{...}")
		return
	}
	p.write("{")
	separator, hasFields := "", false
	for _, e := range t.Children() {
		if p.isFull() {
			p.write("...}")
			return
		}
		switch base := underlying(typeOf(e)); {
		case e.Tag() == tagInheritance && !slices.Contains(*virtualBases, base):
			if e.Own(atVirtuality).Flag() {
				*virtualBases = append(*virtualBases, base)
			}
			p.write(separator, "<", p.simpleName(base), "> = ")
			p.structure(p.member(o, e), base, depth+1, virtualBases)
			separator = ", "
		case e.Tag() == tagMember && !e.Own(atDeclaration).Flag():
			p.write(separator)
			p.field(o, e, depth+1)
			separator, hasFields = ", ", true
		}
	}
	if !hasFields {
		p.write(separator, "<No data fields>")
	}
	p.write("}")
}

func (p *printer) field(o object, e *dwarf.Entry, depth int) {
	if name := e.Own(atName).Text(); name != "" {
		p.write(name, " = ")
	}
	o = p.member(o, e)
	width := e.Own(atBitSize).Number()
	if width == 0 {
		p.value(o, typeOf(e), depth)
		return
	}
	// Before DWARF 4, a bit field's offset counts from the top of its storage unit.
	if fromTop, ok := e.Own(atBitOffset).Constant(); ok {
		storage := e.Own(atByteSize).Number()
		if storage == 0 {
			storage = p.sizeOf(typeOf(e))
		}
		o.offset += 8*storage - fromTop - width
	}
	p.scalar(o, typeOf(e), width)
}

// member returns where a field or base class lies in an object.
func (f *frame) member(o object, e *dwarf.Entry) object {
	location := e.Own(atMemberLocation)
	if location.Block() == nil {
		o.offset += e.Own(atDataBitOffset).Number()
		return o.plus(location.Number())
	}
	// A virtual base is found through the object's own address. Any other expression only adds an offset.
	address, isInMemory := o.address()
	if !isInMemory && e.Own(atVirtuality).Flag() {
		return unknown(expression.ErrOptimizedOut)
	}
	at, err := f.compute(location, address)
	switch {
	case err != nil:
		return unknown(err)
	case isInMemory:
		return inMemory(at)
	}
	return o.plus(at - address)
}

func (p *printer) array(o object, element *dwarf.Entry, lengths []uint64, depth int) {
	count, stride := lengths[0], p.sizeOf(element)*product(lengths[1:])
	switch address, isInMemory := o.address(); {
	case count == 0 && isInMemory: // A flexible array member has only a start.
		p.pointer(address, element)
		return
	case count == 0 || stride == 0:
		p.failed(expression.ErrUnsupported)
		return
	case len(lengths) == 1 && p.characterArray(o, element, count):
		return
	case depth >= maxDepth:
		p.write("{...}")
		return
	}
	p.write("{")
	readable := min(count, max(1, maxArrayBytes/stride))
	var i uint64
	for printed := 0; i < readable && printed < maxElements && !p.isFull(); {
		if i > 0 {
			p.write(", ")
		}
		item, run := o.plus(i*stride), uint64(1)
		if len(lengths) > 1 {
			p.array(item, element, lengths[1:], depth+1)
		} else {
			p.value(item, element, depth+1)
		}
		for i+run < readable && p.equal(item, item.plus(run*stride), stride) {
			run++
		}
		if run > maxRepeats {
			p.writef(" <repeats %d times>", run)
			i, printed = i+run, printed+maxRepeats
		} else {
			i, printed = i+1, printed+1
		}
	}
	if i < count {
		p.write("...")
	}
	p.write("}")
}
