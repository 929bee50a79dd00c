package build

// Append is append for a column of unknown length. The built-in grows a large slice by a quarter, which
// copies it five times over, and it writes to the spare room, which makes that take real memory.
func Append[T any](values []T, value T) []T {
	if len(values) == cap(values) {
		values = Grow(values, 1)
	}
	return append(values, value)
}

// Grow returns values with room for n more. When it must copy them it doubles, up to many millions.
func Grow[T any](values []T, n int) []T {
	if n <= cap(values)-len(values) {
		return values
	}
	spare := min(len(values)+4, max(len(values)/4, 4<<20))
	return append(make([]T, 0, len(values)+max(n, spare)), values...)
}
