package crash

import "slices"

// Nearly every line of a long log is of no form, and there are some seventy patterns to rule out.
// One pass over the line notes its runs of three bytes, and then each pattern costs two bit tests.

// trigrams is a set of hashes of three bytes.
type trigrams [64]uint64

func hashTrigram(a, b, c byte) uint16 {
	const bits = 12
	return uint16((uint32(a)<<16 | uint32(b)<<8 | uint32(c)) * 0x9e37_79b1 >> (32 - bits))
}

func (t *trigrams) fill(line string) {
	*t = trigrams{}
	for i := 2; i < len(line); i++ {
		hash := hashTrigram(line[i-2], line[i-1], line[i])
		t[hash/64%64] |= 1 << (hash % 64)
	}
}

// A sign is the first and the last trigram of a text. Any line may hold a text too short to have them.
type sign struct {
	first, last uint16
	isShort     bool
}

func signOf(text string) sign {
	n := len(text)
	if n < 3 {
		return sign{isShort: true}
	}
	return sign{first: hashTrigram(text[0], text[1], text[2]), last: hashTrigram(text[n-3], text[n-2], text[n-1])}
}

func signsOf(texts ...string) (signs []sign) {
	for _, text := range texts {
		signs = append(signs, signOf(text))
	}
	return signs
}

// mayHold is false only if the line lacks the sign's text.
func (t *trigrams) mayHold(s sign) bool {
	return s.isShort || t[s.first/64%64]>>(s.first%64)&(t[s.last/64%64]>>(s.last%64))&1 != 0
}

func (t *trigrams) mayHoldAny(signs []sign) bool {
	return signs == nil || slices.ContainsFunc(signs, t.mayHold)
}
