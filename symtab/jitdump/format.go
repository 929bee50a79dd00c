// Package jitdump reads jit-PID.dump, in which a JIT compiler logs each function that it generates, with its time,
// code and source lines. Linux describes the format in tools/perf/Documentation/jitdump-specification.txt.
package jitdump

import (
	"bytes"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// Format is jit-PID.dump, of either byte order.
var Format = symtab.Format{Name: "JIT dump", Sniff: sniff, Read: read}

const (
	bigMagic, littleMagic = "JiTD", "DTiJ"
	headerSize            = 40
)

type header struct {
	bigEndian bool
	size      int64
	arch      string
	pid       int
	isV8      bool
	// countsCycles is set if times are those of a CPU's own counter.
	countsCycles bool
}

func sniff(head input.Head) bool {
	hasMagic := bytes.HasPrefix(head.Bytes, []byte(bigMagic)) || bytes.HasPrefix(head.Bytes, []byte(littleMagic))
	// The version has zeros in it, as no text does.
	return hasMagic && bytes.IndexByte(head.Bytes[:min(len(head.Bytes), 8)], 0) >= 0
}

func readHeader(data []byte) (h header, err error) {
	const v8Padding, archTimestamp = 0xdeadbeef, 1
	h.bigEndian = bytes.HasPrefix(data, []byte(bigMagic))
	b := decode.Buffer{Name: "its header", Data: data, BigEndian: h.bigEndian}
	b.U32()
	version := b.U32()
	h.size = int64(b.U32())
	h.arch = map[uint32]string{3: "x86", 40: "arm", 62: "x86_64", 183: "arm64"}[b.U32()]
	h.isV8, h.pid = b.U32() == v8Padding, int(b.U32()&math.MaxInt32)
	b.U64()
	h.countsCycles = b.U64()&archTimestamp != 0
	// Some runtimes write the specification's revision, 2, for the format's version.
	if b.Err == nil && (version > 2 || h.size < headerSize) {
		return h, fmt.Errorf("its header, of version %d and %d bytes, is of no known kind", version, h.size)
	}
	return h, b.Err
}

func read(f input.File) ([]*symtab.Object, error) {
	head, _ := f.Head() // Damage shows again when the records are read.
	h, err := readHeader(head.Bytes)
	if err != nil {
		return nil, err
	}
	load := sync.OnceValues(func() (*dump, error) { return readDump(f, h) })
	return []*symtab.Object{{
		// The recording lists the dump among its mapped files, and it must not be taken for the symbols of that module.
		Names: []string{strings.TrimSuffix(f.Base(), ".dump")}, Arch: h.arch, Detail: symtab.Lines, PID: h.pid,
		Open: func(companions symtab.Companions) (symtab.Table, error) {
			d, err := load()
			if err != nil {
				return nil, err
			}
			if d.damage != "" {
				companions.Note(d.damage)
			}
			return &table{dump: d, note: companions.Note}, nil
		},
		Attach: func(run symtab.Run) ([]symtab.Placement, error) { return attach(f, h, load, run) },
		Describe: func() (symtab.Description, error) {
			d, err := load()
			if err != nil {
				return symtab.Description{}, err
			}
			return symtab.Description{Facts: []symtab.Fact{
				{Name: "process", Value: h.pid}, {Name: "functions", Value: len(d.functions)}, {Name: "moves", Value: d.moves},
			}}, nil
		},
	}}, nil
}

func attach(f input.File, h header, load func() (*dump, error), run symtab.Run) ([]symtab.Placement, error) {
	if run.Space != "" || len(run.Addresses) == 0 {
		return nil, nil
	}
	d, err := load()
	if err != nil {
		return nil, err
	}
	t := &table{dump: d, note: run.Note}
	// A runtime maps its dump. That ties it to a process which has another id inside its container, or was forked.
	isOwn, ownName := h.pid == run.PID && run.PID != 0, fmt.Sprintf("jit-%d.dump", h.pid)
	isMapped := slices.ContainsFunc(run.Mappings, func(m symtab.Mapping) bool { return path.Base(m.Path) == ownName })
	switch {
	case !isOwn && !slices.ContainsFunc(run.Addresses, func(addr uint64) bool { return len(d.covering(addr)) > 0 }):
		return nil, nil
	case !isOwn && !isMapped && run.PID != 0:
		run.Note(fmt.Sprintf("It is of process %d, so it was not used for process %d.", h.pid, run.PID))
		return nil, nil
	case d.damage != "":
		run.Note(d.damage)
	}
	placement := symtab.Placement{Mapping: symtab.Mapping{Start: d.start, End: d.end, Path: f.Base()}, Table: t, Rank: 1, Certain: isOwn}
	switch {
	case len(d.spans) == 0:
		return nil, nil
	case run.Until == 0 || h.countsCycles || d.lastTime == 0:
		err = reuseIn(t, run) // It is shown as a warning, and the placement is still used.
	case d.firstTime > run.Until:
		run.Note("It is not used: all of its code was made after the last sample, so it is of another run, or its times are of another clock.")
		return nil, nil
	default:
		placement.Table = timedTable{t}
	}
	return []symtab.Placement{placement}, err
}

// reuseIn tells the user what is lost, if anything, when the dump's times cannot be compared with those of the samples.
func reuseIn(t *table, run symtab.Run) error {
	reused := 0
	for _, addr := range run.Addresses {
		if _, count := t.onlyName(addr); count > 1 {
			reused++
		}
	}
	if reused == 0 {
		return nil
	}
	advice := "record with `perf record -k mono`, and give the perf.data itself"
	if t.countsCycles || t.lastTime == 0 {
		advice = "have the runtime take its times from CLOCK_MONOTONIC"
	}
	return fmt.Errorf("its times cannot be compared with the samples', so it gives no name to the %d of %d addresses that held several functions; %s",
		reused, len(run.Addresses), advice)
}
