package lists

// A Set is a list without repeats that may grow too long for AppendNew. The zero value is empty.
type Set[T comparable] struct {
	// Items are in the order in which they were first added.
	Items []T
	has   map[T]bool
}

// Add appends those of items that the set lacks.
func (s *Set[T]) Add(items ...T) {
	for _, item := range items {
		if s.has == nil {
			s.has = map[T]bool{}
		}
		if !s.has[item] {
			s.has[item], s.Items = true, append(s.Items, item)
		}
	}
}

// Has reports whether item was added.
func (s *Set[T]) Has(item T) bool { return s.has[item] }
