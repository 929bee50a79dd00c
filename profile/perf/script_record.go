package perf

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// record replays a PERF_RECORD_ line, given from the record's name on. It reports whether the
// line could be read; records that say nothing of code are passed over.
func (r *scriptReader) record(text []byte, atStart bool) bool {
	name := text
	if end := bytes.IndexAny(text, " :("); end >= 0 {
		name = text[:end]
	}
	switch rest := text[len(name):]; string(name) {
	case "MMAP", "MMAP2":
		mapped, tid, ok := parseMapping(rest)
		if ok {
			mapped.atStart = atStart
			r.addMapping(mapped, tid)
		}
		return ok
	case "COMM":
		return r.commRecord(rest)
	case "FORK":
		return r.forkRecord(rest)
	case "LOST":
		_, last := lastWord(rest)
		count, ok := decimal(last)
		r.lost += count
		return ok
	}
	return true
}

// parseMapping reads " pid/tid: [0xstart(0xsize) @ 0xoffset device inode generation, or <build ID>]: perms path".
func parseMapping(text []byte) (mapped *mapping, tid int32, ok bool) {
	ids, text, _ := bytes.Cut(text, []byte(": ["))
	place, text, closed := bytes.Cut(text, []byte("]: "))
	perms, path, _ := bytes.Cut(text, []byte(" "))
	var h header
	fields := bytes.FieldsFunc(place, func(r rune) bool { return strings.ContainsRune("()@<> ", r) })
	if !closed || !h.parseIDs(bytes.TrimSpace(ids)) || len(fields) < 3 {
		return nil, 0, false
	}
	var numbers [3]uint64
	for i := range numbers {
		if numbers[i], ok = input.Hex(fields[i]); !ok {
			return nil, 0, false
		}
	}
	mapped = newMapping(h.pid, numbers[0], numbers[1], numbers[2], string(perms), string(bytes.TrimSpace(path)))
	if len(perms) == 1 {
		mapped.Perms = oldPerms(perms[0] == 'x')
	}
	if bytes.HasSuffix(place, []byte(">")) && len(fields) > 3 {
		id, err := hex.DecodeString(string(fields[3]))
		if err != nil {
			return nil, 0, false
		}
		mapped.id = symtab.BuildID(id, binary.LittleEndian)
	} else if len(fields) == 6 {
		// What is no number leaves the inode unknown.
		mapped.inode.number, _ = strconv.ParseUint(string(fields[4]), 10, 64)
		mapped.inode.generation, _ = strconv.ParseUint(string(fields[5]), 10, 64)
	}
	return mapped, h.tid, true
}

// oldPerms stands in for the permissions of an MMAP record, which tells only code from data.
func oldPerms(executable bool) string {
	if executable {
		return ""
	}
	return "r--p"
}

func (r *scriptReader) addMapping(mapped *mapping, tid int32) {
	r.mmap(mapped)
	if mapped.pid != kernelPID {
		r.thread(mapped.pid, tid)
		if mapped.executable() {
			r.code.add(mapped)
		}
	}
}

// commRecord reads ": name:pid/tid", with " exec" before it for an exec.
func (r *scriptReader) commRecord(text []byte) bool {
	text, isExec := bytes.CutPrefix(bytes.TrimRight(text, " "), []byte(" exec"))
	text = bytes.TrimPrefix(text, []byte(": "))
	colon := bytes.LastIndexByte(text, ':')
	var h header
	if colon < 0 || !h.parseIDs(text[colon+1:]) {
		return false
	}
	r.comm(h.pid, h.tid, string(text[:colon]), isExec)
	return true
}

// forkRecord reads "(pid:tid):(parent's pid:parent's tid)".
func (r *scriptReader) forkRecord(text []byte) bool {
	fields := bytes.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("(): ", r) })
	var ids [4]int32
	if len(fields) != len(ids) {
		return false
	}
	for i, field := range fields {
		var ok bool
		if ids[i], ok = parseID(field); !ok {
			return false
		}
	}
	r.fork(ids[0], ids[1], ids[2], ids[3])
	return true
}

// comment reads a line of perf script --header.
func (r *scriptReader) comment(line []byte) {
	key, value, _ := bytes.Cut(line[1:], []byte(" : "))
	name, text := string(bytes.TrimSpace(key)), string(bytes.TrimSpace(value))
	switch name {
	case "cmdline":
		name = "command"
	case "hostname", "os release", "perf version", "arch":
	default:
		return
	}
	if len(r.P.Samples.Stack) == 0 {
		r.Fact(name, text)
	}
}

// A codeIndex holds the executable mappings of all processes by path, and under "" all together.
// Text needs it since it may show neither a thread's process nor the fork that made one.
type codeIndex map[string][]*mapping

// maxSearched keeps a search short on a machine where thousands of processes map one file.
const maxSearched = 1024

func (c codeIndex) add(mapped *mapping) {
	c[""] = append(c[""], mapped)
	if mapped.Path != "" {
		c[mapped.Path] = append(c[mapped.Path], mapped)
	}
}

// latest returns the last mapping of path that fits, or nil.
func (c codeIndex) latest(path string, fits func(*mapping) bool) *mapping {
	mappings := c[path]
	for i := len(mappings) - 1; i >= max(0, len(mappings)-maxSearched); i-- {
		if fits(mappings[i]) {
			return mappings[i]
		}
	}
	return nil
}
