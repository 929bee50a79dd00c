package factor

import "encoding/binary"

// A gcLayout names the bitmaps that the GC maps of a release hold, in their order.
type gcLayout []string

const rootsBitmap = "roots"

// gcLayouts are those of 0.98 and later; of 0.95, 0.96 and 2015; and of 0.97.
var gcLayouts = [...]gcLayout{
	{rootsBitmap},
	{"data scrub", "retain scrub", rootsBitmap},
	{"data scrub", "retain scrub", "data check", "retain check", rootsBitmap},
}

// A gcMap tells the collector, for each call site of a block, which spill slots hold objects.
type gcMap struct {
	sites, basesPerSite uint64
	// widths holds a 32-bit count of bits for each bitmap.
	bitmap, bases, returns, widths []byte
}

func u32(data []byte, n uint64) uint64 { return cellSize(4).cell(data, n) }

// parseGCMap reads the map that ends code, and reports whether it fits the layout.
func parseGCMap(code []byte, layout gcLayout) (gcMap, bool) {
	fits := true
	take := func(n uint64) []byte {
		if fits = fits && n <= uint64(len(code)); !fits {
			return nil
		}
		taken := code[uint64(len(code))-n:]
		code = code[:len(code)-len(taken)]
		return taken
	}
	last := take(4)
	if !fits || u32(last, 0) == 0 {
		return gcMap{}, true
	}
	m := gcMap{sites: u32(last, 0)}
	perSite := take(4)
	m.widths = take(4 * uint64(len(layout)))
	if m.returns = take(4 * m.sites); !fits {
		return gcMap{}, false
	}
	m.basesPerSite = u32(perSite, 0)
	m.bases = take(4 * m.sites * m.basesPerSite)
	if m.bitmap = take((m.firstBit(len(layout)) + 7) / 8); !fits {
		return gcMap{}, false
	}
	for site := range m.sites {
		if at := m.returnAddress(site); at > uint64(len(code)) || site > 0 && at <= m.returnAddress(site-1) {
			return gcMap{}, false
		}
	}
	return m, true
}

// returnAddress counts from the entry point.
func (m gcMap) returnAddress(site uint64) uint64 { return u32(m.returns, site) }

func (m gcMap) width(bitmap int) uint64 { return u32(m.widths, uint64(bitmap)) }

func (m gcMap) firstBit(bitmap int) (bit uint64) {
	for earlier := range bitmap {
		bit += m.sites * m.width(earlier)
	}
	return bit
}

// bits returns the positions that are set in one site's row of a bitmap.
func (m gcMap) bits(bitmap int, site uint64) []int64 {
	var set []int64
	row := m.firstBit(bitmap) + site*m.width(bitmap)
	for i := range m.width(bitmap) {
		if bit := row + i; m.bitmap[bit/8]>>(bit%8)&1 != 0 {
			set = append(set, int64(i))
		}
	}
	return set
}

// basePointers returns, for each spill slot, the slot that it points into, or -1.
func (m gcMap) basePointers(site uint64) []int64 {
	slots := make([]int64, m.basesPerSite)
	for i := range slots {
		slots[i] = int64(int32(binary.LittleEndian.Uint32(m.bases[4*(site*m.basesPerSite+uint64(i)):])))
	}
	return slots
}
