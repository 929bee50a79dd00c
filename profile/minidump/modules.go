package minidump

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
)

// readMappings places the modules. Where the dump has a map of memory, it also tells which parts
// of them are data, and where there is code that belongs to none.
func (r *reader) readMappings() []profile.Mapping {
	regions := r.readRegions()
	modules := r.readModules(regions)
	var code, data []profile.Mapping
	owner, path := -1, ""
	for _, region := range regions {
		mapping := profile.Mapping{Mapping: region, Kind: profile.ProcessAddress}
		i := sort.Search(len(modules), func(i int) bool { return modules[i].Start > region.Start }) - 1
		isCode, inModule := strings.Contains(region.Perms, "x"), i >= 0 && region.Start < modules[i].End
		if inModule && region.Start == modules[i].Start {
			owner, path = i, region.Path
		}
		// LLDB gives only the size of a module's first segment, and a path that may lead through a link.
		if inModule || i == owner && path != "" && region.Path == path {
			mapping.Module, mapping.Kind, mapping.Offset = modules[i].Module, profile.RelativeAddress, region.Start-modules[i].Start
		} else if isCode && region.Path != "" {
			mapping.Module, mapping.Kind = r.Module(profile.Module{Path: region.Path, Arch: r.arch.Name}), profile.FileOffset
		}
		if isCode {
			code = append(code, mapping)
		} else if inModule {
			data = append(data, mapping)
		}
	}
	return slices.Concat(code, modules, data) // A later mapping replaces what it overlaps.
}

// readModules returns a mapping for each module, by address.
func (r *reader) readModules(regions []symtab.Mapping) (mappings []profile.Mapping) {
	for entry := range r.list(moduleStream, "modules", 108) {
		if len(mappings) == maxListed {
			r.Warnf("the modules are %v of %d, and the rest were left out", input.ErrLimit, maxListed)
			break
		}
		m := profile.Module{Path: withoutDeleted(r.text(uint64(entry.u32(20)))), Arch: r.arch.Name, Start: r.pointer(entry.u64(0))}
		if m.End = m.Start + uint64(entry.u32(8)); m.End <= m.Start {
			continue
		}
		m.Start = loadAddress(regions, m.Start, m.Path)
		m.ID, m.DebugName = r.readCodeView(r.readName(entry.location(76)))
		if r.system == windows && entry.u32(16) != 0 {
			m.ID.Code = fmt.Sprintf("%08X%x", entry.u32(16), entry.u32(8))
		}
		if m.Path == "" {
			m.Name = cmp.Or(m.DebugName, fmt.Sprintf("[module at %#x]", m.Start))
		}
		if r.arch == machine.X86_64 && strings.EqualFold(build.BaseName(m.Path), "wow64cpu.dll") {
			r.Warnf("this is a 64-bit dump of a 32-bit process, whose stacks show only the WOW64 layer; make the dump with a 32-bit tool")
		}
		mappings = append(mappings, profile.Mapping{Mapping: symtab.Mapping{Start: m.Start, End: m.End, Path: m.Path}, Module: r.Module(m), Kind: profile.RelativeAddress})
	}
	sort.SliceStable(mappings, func(i, j int) bool { return mappings[i].Start < mappings[j].Start })
	return mappings
}

// loadAddress corrects writers that give the start of a file's code, when its headers are mapped apart below that.
func loadAddress(regions []symtab.Mapping, start uint64, path string) uint64 {
	const maxSegments = 8
	at, found := slices.BinarySearchFunc(regions, start, func(m symtab.Mapping, start uint64) int { return cmp.Compare(m.Start, start) })
	for i := at; found && i >= max(at-maxSegments, 0) && path != "" && regions[i].Path == path; i-- {
		// LLD starts several segments within the file's first page, so only the lowest of those holds the headers.
		if regions[i].Offset == 0 {
			start = regions[i].Start
			if i == 0 || regions[i-1].Offset != 0 || regions[i-1].End != start {
				break
			}
		}
	}
	return start
}

// readCodeView returns the id in a module's CodeView record and, on Windows, the name of its PDB.
func (r *reader) readCodeView(data record) (id symtab.ID, debugName string) {
	const nameAt = 24
	if buildID, ok := bytes.CutPrefix(data, []byte("LEpB")); ok {
		return symtab.BuildID(buildID, binary.LittleEndian), ""
	}
	if !bytes.HasPrefix(data, []byte("RSDS")) || len(data) < nameAt {
		return id, ""
	}
	var guid [16]byte
	copy(guid[:], data[4:])
	for _, field := range [][]byte{guid[:4], guid[4:6], guid[6:8]} {
		slices.Reverse(field)
	}
	if r.system == apple {
		return symtab.UUID(guid), ""
	}
	if guid != [16]byte{} {
		id.Debug = fmt.Sprintf("%X%X", guid, data.u32(20))
	}
	if name, _, _ := bytes.Cut(data[nameAt:], []byte{0}); r.system == windows && len(name) > 0 {
		debugName = build.BaseName(strings.ToValidUTF8(string(name), "?"))
	}
	return id, debugName
}

// readRegions returns the map of the process's memory by address, if the dump has one.
func (r *reader) readRegions() (regions []symtab.Mapping) {
	for line := range strings.Lines(string(r.stream(linuxMapsStream))) {
		if region, ok := parseMapsLine(line); ok {
			regions = append(regions, region)
		}
	}
	const entrySize, committed, executable = 48, 0x1000, 0xf0
	if list := r.stream(memoryInfoStream); len(regions) == 0 && list.u32(4) >= entrySize {
		for entry := range r.entries(list, "memory regions", uint64(list.u32(0)), list.u64(8), uint64(list.u32(4))) {
			region := symtab.Mapping{Start: r.pointer(entry.u64(0)), Perms: "r--p"}
			if entry.u32(36)&executable != 0 {
				region.Perms = "r-xp"
			}
			if region.End = region.Start + entry.u64(24); entry.u32(32) == committed && region.End > region.Start {
				regions = append(regions, region)
			}
		}
	}
	sort.SliceStable(regions, func(i, j int) bool { return regions[i].Start < regions[j].Start })
	return regions
}

// parseMapsLine reads "START-END PERMS OFFSET DEVICE INODE PATH". A line with no end may be cut, and is not taken.
func parseMapsLine(line string) (m symtab.Mapping, ok bool) {
	var fields [5]string
	line, isWhole := strings.CutSuffix(line, "\n")
	for i := range fields {
		fields[i], line, _ = strings.Cut(line, " ")
	}
	from, to, _ := strings.Cut(fields[0], "-")
	m.Start, ok = input.Hex(from)
	m.End, _ = input.Hex(to)
	m.Offset, _ = input.Hex(fields[2])
	if m.Perms, line = fields[1], strings.TrimSpace(line); strings.HasPrefix(line, "/") && !strings.HasPrefix(line, "/memfd:") && !strings.HasPrefix(line, "/dev/") {
		m.Path = withoutDeleted(line)
	}
	return m, ok && isWhole && m.Start < m.End && len(m.Perms) == 4
}

func withoutDeleted(path string) string { return strings.TrimSuffix(path, " (deleted)") }
