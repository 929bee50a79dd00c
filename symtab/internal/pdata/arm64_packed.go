package pdata

import "slices"

// packedCodes returns the codes that apply after done instructions of an arm64 function with a packed entry.
// Such an entry gives only the sizes of a prologue and an epilogue of standard form.
func packedCodes(room []armCode, word uint32, done int) []armCode {
	const fragment, homingStores = 2, 4
	codes, homingAt := packedPrologue(room, word)
	if word&3 == fragment {
		slices.Reverse(codes)
		return codes
	}
	// The epilogue ends the function. It has no counterpart to setting x29, or to storing the arguments.
	inEpilogue := len(codes)
	if inEpilogue > 0 && codes[inEpilogue-1].kind == armFromFrame {
		inEpilogue--
	}
	switch left := int(word>>2&0x7ff) - 1 - done; {
	case left <= inEpilogue:
		codes = codes[:max(left, 0)] // A damaged index can give an entry a greater size than its word does.
	case homingAt > 0 && done > homingAt:
		codes = codes[:min(max(done-homingStores, homingAt), len(codes))]
	default:
		codes = codes[:min(done, len(codes))]
	}
	slices.Reverse(codes)
	return codes
}

// packedPrologue returns a code for each instruction in the order in which they run, except for
// the stores of x0 to x7. If there are such stores, they come before the code at homingAt.
func packedPrologue(codes []armCode, word uint32) (_ []armCode, homingAt int) {
	const savesLR, signedChain, largestPair, largestSub = 1, 2, 512, 4080
	floats, integers, homes, chain := uint64(word>>13&7), int(word>>16&15), word>>20&1 != 0, word>>21&3
	if floats > 0 {
		floats++
	}
	saved := 8 * (uint64(integers) + floats)
	if chain == savesLR {
		saved += 8
	}
	if homes = homes && saved > 0; homes {
		saved += 64
	}
	saved = (saved + 15) &^ 15
	locals := 16*uint64(word>>23) - saved

	if chain == signedChain {
		codes = append(codes, armCode{})
	}
	firstSave := len(codes)
	if chain == savesLR && integers == 1 { // No code both stores x19 with lr and moves the stack pointer.
		codes = append(codes, armCode{})
	}
	for i := 0; i < integers; i += 2 {
		pair := armCode{first: 19 + i, offset: 8 * uint64(i)}
		if i+1 < integers {
			pair.second = pair.first + 1
		} else if chain == savesLR {
			pair.second = armLR
		}
		codes = append(codes, pair)
	}
	if chain == savesLR && integers%2 == 0 {
		codes = append(codes, armCode{first: armLR, offset: 8 * uint64(integers)})
	}
	for range (floats + 1) / 2 {
		codes = append(codes, armCode{})
	}
	if saved > 0 {
		codes[firstSave].release = saved
	}
	if homes {
		homingAt = len(codes)
	}

	record := armCode{first: armFP, second: armLR}
	if chain >= signedChain && locals <= largestPair {
		record.release, locals = locals, 0
	}
	if locals > largestSub {
		codes, locals = append(codes, armCode{release: largestSub}), locals-largestSub
	}
	if locals > 0 {
		codes = append(codes, armCode{release: locals})
	}
	if chain >= signedChain {
		codes = append(codes, record, armCode{kind: armFromFrame})
	}
	return codes, homingAt
}
