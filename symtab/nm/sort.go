package nm

// sortByAddress is a stable radix sort: without -n a listing is ordered by name, and a
// comparison sort of a million symbols takes seconds in WebAssembly.
func sortByAddress(symbols []symbol) []symbol {
	sorted, varying := true, uint64(0)
	for i := 1; i < len(symbols); i++ {
		sorted = sorted && symbols[i-1].address <= symbols[i].address
		varying |= symbols[i-1].address ^ symbols[i].address
	}
	if sorted {
		return symbols
	}
	const width, mask = 11, 1<<11 - 1
	spare := make([]symbol, len(symbols))
	for shift := 0; varying>>shift != 0; shift += width {
		var next [mask + 1]int
		for i := range symbols {
			next[symbols[i].address>>shift&mask]++
		}
		total := 0
		for digit, count := range &next {
			next[digit], total = total, total+count
		}
		for i := range symbols {
			digit := symbols[i].address >> shift & mask
			spare[next[digit]] = symbols[i]
			next[digit]++
		}
		symbols, spare = spare, symbols
	}
	return symbols
}
