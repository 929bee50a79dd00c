package perf_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/symtab/input"
)

// Values from linux/perf_event.h.
const (
	withIP, withTID, withTime, withRead, withChain, withPeriod, withBranches, withIdentifier = 1, 2, 4, 16, 32, 256, 2048, 1 << 16

	usualFields = withIdentifier | withIP | withTID | withTime | withPeriod | withChain

	inKernel, inUser uint16 = 1, 2

	kernelContext, userContext, deferredContext uint64 = 1<<64 - 128, 1<<64 - 512, 1<<64 - 640
)

// A recording is a synthetic perf.data. Event n is software event n, and has id n+1.
type recording struct {
	order                                         binary.ByteOrder
	events                                        int
	fields, readFormat, branchType, userRegisters uint64
	records                                       []byte
}

func newRecording() *recording {
	return &recording{order: binary.LittleEndian, events: 1, fields: usualFields}
}

// pack lays values end to end. A string gets a zero byte and padding.
func (r *recording) pack(values ...any) []byte {
	var out []byte
	for _, value := range values {
		switch v := value.(type) {
		case string:
			value = append([]byte(v), make([]byte, 8-len(v)%8)...)
		case int:
			value = uint64(v)
		}
		var err error
		if out, err = binary.Append(out, r.order, value); err != nil {
			panic(err)
		}
	}
	return out
}

func (r *recording) record(kind uint32, misc uint16, values ...any) []byte {
	body := r.pack(values...)
	return r.pack(kind, misc, uint16(8+len(body)), body)
}

func (r *recording) add(kind uint32, misc uint16, values ...any) {
	r.records = append(r.records, r.record(kind, misc, values...)...)
}

func (r *recording) change(time int, kind uint32, misc uint16, values ...any) {
	r.add(kind, misc, append(values, int32(0), int32(0), time, 1)...)
}

func (r *recording) mmap(time int, pid int32, start, size, offset int, path string) {
	r.change(time, 10, inUser, pid, pid, start, size, offset, [24]byte{}, uint32(5), uint32(2), path)
}

func (r *recording) exec(time int, pid int32, name string) { r.change(time, 3, 1<<13, pid, pid, name) }

func (r *recording) fork(time int, pid, tid, parent int32) {
	r.change(time, 7, 0, pid, parent, tid, parent, time)
}

func (r *recording) sample(time int, pid int32, chain ...uint64) {
	r.add(9, inUser, 1, chain[0], pid, pid, time, 1000, len(chain)+1, userContext, chain)
}

func (r *recording) attr(event int) []byte {
	flags := uint64(1 << 18)
	if r.order == binary.BigEndian {
		flags = bits.Reverse64(flags)
	}
	return r.pack(uint32(1), uint32(136), event, 0, r.fields, r.readFormat, flags, [3]uint64{}, r.branchType, r.userRegisters, [6]uint64{})
}

func (r *recording) pipe() []byte {
	out := r.pack(0x32454c4946524550, 16)
	for event := range r.events {
		out = append(out, r.record(64, 0, r.attr(event), event+1)...)
	}
	return append(out, r.records...)
}

// file has a host name, and gives /bin/a a build ID of 16 bytes.
func (r *recording) file() []byte {
	var ids, attrs []byte
	for event := range r.events {
		attrs = append(attrs, r.pack(r.attr(event), 104+len(ids), 8)...)
		ids = append(ids, r.pack(event+1)...)
	}
	buildIDs := r.record(0, inUser|1<<15, int32(-1), bytes.Repeat([]byte{0xab}, 20), [4]byte{16}, "/bin/a")
	host := r.pack(uint32(8), "host")
	dataAt := 104 + len(ids) + len(attrs)
	featuresAt := dataAt + len(r.records) + 32
	return r.pack(0x32454c4946524550, 104, 152, 104+len(ids), len(attrs), dataAt, len(r.records), 0, 0, [4]uint64{1<<2 | 1<<3},
		ids, attrs, r.records, featuresAt, len(buildIDs), featuresAt+len(buildIDs), len(host), buildIDs, host)
}

func read(t testing.TB, format profile.Format, data []byte) *profile.Profile {
	t.Helper()
	f := input.Bytes("recording", data)
	if head, _ := f.Head(); !format.Sniff(head) {
		t.Fatalf("not told as %s: %.200q", format.Name, data)
	}
	p, err := format.Read(f, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func readData(t testing.TB, data []byte) *profile.Profile { return read(t, perf.DataFormat, data) }
func readScript(t testing.TB, text string) *profile.Profile {
	return read(t, perf.ScriptFormat, []byte(text))
}

// spell gives a frame as module+offset or module@address, with ^ after a return address.
func spell(p *profile.Profile, id profile.FrameID) string {
	frame := p.Frames[id]
	if frame.Kind == profile.NoAddress {
		return p.FuncName(p.Sites[frame.Site].Func)
	}
	return fmt.Sprintf("%s%s%x%s", p.Modules[frame.Module].Name, map[bool]string{true: "+", false: "@"}[frame.Kind == profile.FileOffset],
		frame.Address, map[bool]string{true: "^"}[frame.Return])
}

// stacks spells each sample's stack, innermost first.
func stacks(p *profile.Profile) []string {
	var all []string
	for _, stack := range p.Samples.Stack {
		var frames []string
		for ; stack != 0; stack = p.Stacks[stack].Parent {
			frames = append(frames, spell(p, p.Stacks[stack].Frame))
		}
		all = append(all, strings.Join(frames, " "))
	}
	return all
}

func expectStacks(t testing.TB, p *profile.Profile, want ...string) {
	t.Helper()
	got := stacks(p)
	if len(got) != len(want) {
		t.Fatalf("%d samples, want %d; warnings: %q", len(got), len(want), p.Warnings)
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("sample %d is\n%s\nwant\n%s", i, got[i], want[i])
		}
	}
}

func expectWarning(t testing.TB, p *profile.Profile, part string) {
	t.Helper()
	if !slices.ContainsFunc(p.Warnings, func(warning string) bool { return strings.Contains(warning, part) }) {
		t.Errorf("no warning has %q: %q", part, p.Warnings)
	}
}

func expect(t testing.TB, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: %v, want %s", what, got, want)
	}
}
