package pdb

// builtIn spells a type that has no record: the low byte is the type, and the rest makes it a pointer.
func builtIn(index uint32) string {
	const nullPointer = 0x103
	switch {
	case index == nullPointer:
		return "std::nullptr_t"
	case index > 0xff:
		return builtIn(index&0xff) + "*"
	case index < uint32(len(builtInNames)) && builtInNames[index] != "":
		return builtInNames[index]
	}
	return unknownType
}

var builtInNames = [...]string{
	0x00: "...", 0x03: "void", 0x08: "HRESULT",
	0x10: "signed char", 0x11: "short", 0x12: "long", 0x13: "long long", 0x14: "__int128",
	0x20: "unsigned char", 0x21: "unsigned short", 0x22: "unsigned long", 0x23: "unsigned long long", 0x24: "unsigned __int128",
	0x30: "bool", 0x40: "float", 0x41: "double", 0x42: "long double",
	0x68: "signed char", 0x69: "unsigned char", 0x70: "char", 0x71: "wchar_t",
	0x72: "short", 0x73: "unsigned short", 0x74: "int", 0x75: "unsigned int", 0x76: "long long", 0x77: "unsigned long long",
	0x78: "__int128", 0x79: "unsigned __int128", 0x7a: "char16_t", 0x7b: "char32_t", 0x7c: "char8_t",
}
