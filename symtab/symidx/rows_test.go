package symidx

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// syntheticBlock has numbers of one, two and three bytes in every field of its rows.
func syntheticBlock(random *rand.Rand) (data []byte, addrs []uint64, answers []symtab.Location) {
	number := func() uint32 {
		return random.Uint32N([]uint32{100, 100, 100, 1 << 13, 1 << 13, 1 << 15}[random.IntN(6)])
	}
	name := func() string { return fmt.Sprint("s", random.IntN(200)) }
	w := rowWriter{numbers: map[string]uint64{}}
	var at symtab.Location
	for addr := uint64(0); len(addrs) < 300; addr += 1 + uint64(number()) {
		at.Frames = at.Frames[min(random.IntN(3), len(at.Frames)):]
		for range 1 + random.IntN(2) {
			frame := symtab.Frame{Name: name(), Display: name(), File: name(), Line: number(), Runtime: random.IntN(2) == 0}
			at.Frames = append([]symtab.Frame{frame}, at.Frames...)
		}
		if random.IntN(20) == 0 {
			at.Start, at.Size, at.Frames = addr, uint64(number()), at.Frames[:1]
		}
		w.add(addr, at)
		addrs, answers = append(addrs, addr), append(answers, at)
	}
	return w.finish(nil), addrs, answers
}

func TestPlainRowsAreReadAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sound, addrs, answers := syntheticBlock(random)
	for round := range 2000 {
		data := bytes.Clone(sound)
		if round%4 == 1 {
			data = data[:random.IntN(len(data))]
		} else if round%4 > 1 {
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
		row := random.IntN(len(addrs))
		fast, slow := rowReader{version: version}, rowReader{version: version}
		fast.reset(&decode.Buffer{Data: data}, 0)
		for slow.reset(&decode.Buffer{Data: data}, 0); slow.more && slow.next <= addrs[row]; {
			slow.advance()
		}
		got, want := fast.at(addrs[row]), slow.at(addrs[row])
		if round%4 == 0 {
			want = answers[row]
		}
		if !reflect.DeepEqual(got, want) || fmt.Sprint(fast.b.Err) != fmt.Sprint(slow.b.Err) {
			t.Fatalf("round %d gave %+v, %v\nwant %+v, %v", round, got, fast.b.Err, want, slow.b.Err)
		}
	}
}
