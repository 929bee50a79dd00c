// Package radix sorts by address. A comparison sort makes a call for each comparison, which as
// WebAssembly takes longer than reading the symbols does.
package radix

const digitBits = 11

// Sort orders items by a key, and keeps those with equal keys in their order.
func Sort[T any](items []T, key func(*T) uint64) {
	var previous, varying uint64
	sorted := true
	for i := range items {
		k := key(&items[i])
		if i > 0 {
			varying, sorted = varying|(k^previous), sorted && previous <= k
		}
		previous = k
	}
	if sorted {
		return
	}
	from, to := items, make([]T, len(items))
	for shift := 0; varying>>shift != 0; shift += digitBits {
		for varying>>shift&1 == 0 {
			shift++
		}
		distribute(from, to, key, shift)
		from, to = to, from
	}
	copy(items, from)
}

func distribute[T any](from, to []T, key func(*T) uint64, shift int) {
	const mask = 1<<digitBits - 1
	var next [mask + 1]int
	for i := range from {
		next[key(&from[i])>>shift&mask]++
	}
	start := 0
	for digit, count := range &next {
		next[digit], start = start, start+count
	}
	for i := range from {
		digit := key(&from[i]) >> shift & mask
		to[next[digit]] = from[i]
		next[digit]++
	}
}
