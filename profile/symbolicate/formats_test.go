package symbolicate

// FormatNames lets the property tests show that they leave no format out.
func FormatNames() []string {
	var names []string
	for _, format := range formats {
		names = appendNew(names, format.name())
	}
	return names
}
