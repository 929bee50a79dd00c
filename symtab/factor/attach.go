package factor

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A word table is saved at the end of a run, and so wins over an image, which may be stale.
const (
	unlistedRank = iota - 1
	imageRank
	wordsRank
)

const pageSize = 0x1000

func attachImage(run symtab.Run, h header, load func() *image) ([]symtab.Placement, error) {
	if run.Space != "" || len(run.Addresses) == 0 {
		return nil, nil
	}
	if h.code.size == 0 {
		run.Note("This is a boot image, which holds no code. Bring the image that the process ran.")
		return nil, nil
	}
	base, err := findBase(run, h, load)
	if err != nil || base.source == "" {
		return nil, err
	}
	if base.address > math.MaxUint64-h.code.size {
		return nil, fmt.Errorf("the code heap does not fit at %#x; check %s", base.address, baseSetting)
	}
	region := symtab.Mapping{Start: base.address, End: base.address + h.code.size, Path: moduleName}
	if holder, ok := codeMapping(run, func(m symtab.Mapping) bool { return m.Start <= base.address && base.address < m.End }); ok {
		region.End = max(region.End, holder.End)
	}
	if !isSampled(run, region) {
		return nil, nil
	}
	if rival := rivalOf(h, run, base.address); rival != "" && !base.certain {
		if holdsSamples(h, run, base.address) {
			run.Note(fmt.Sprintf("It is not used, since %s may as well be the image that ran. Give only the one that did, or add a word table.", rival))
		}
		return nil, nil
	}
	m := load()
	m.noteDamage(run.Note)
	run.Note(fmt.Sprintf("The code heap is taken to start at %#x, %s.", base.address, base.source))
	table := m.table(base.address, region.End)
	if slices.ContainsFunc(run.Addresses, func(address uint64) bool {
		symbol, _ := table.At(address)
		return strings.HasPrefix(symbol.Name, "[PIC ")
	}) {
		run.Note("Inline caches are freed and reused during a run, so the [PIC …] names are a best guess.")
	}
	return []symtab.Placement{{Mapping: region, Table: table, Rank: imageRank, Certain: base.certain}}, nil
}

// rivalOf names another image whose code heap would hold samples too. Factor's own folder often has several.
func rivalOf(h header, run symtab.Run, base uint64) string {
	for _, peer := range run.Peers {
		if peer.Format != imageFormatName {
			continue
		}
		other, err := findHeader(peer.File)
		isCopy := other.data.size == h.data.size && other.code.size == h.code.size
		if err == nil && !isCopy && holdsSamples(other, run, base) {
			return peer.File.Name
		}
	}
	return ""
}

func holdsSamples(h header, run symtab.Run, base uint64) bool {
	return isSampled(run, symtab.Mapping{Start: base, End: base + h.code.size})
}

// A codeBase is where the code heap was loaded. It has no source when that is unknown.
type codeBase struct {
	address uint64
	source  string
	// certain is set when a word table shows that the image is the one that ran.
	certain bool
}

func findBase(run symtab.Run, h header, load func() *image) (codeBase, error) {
	if typed := strings.TrimSpace(run.Settings[baseSetting]); typed != "" {
		address, ok := input.Hex(typed)
		if !ok {
			return codeBase{}, fmt.Errorf("%s is %q; give a hex address, such as 0x7f96712a7000", baseSetting, typed)
		}
		return codeBase{address: address, source: "as " + baseSetting + " says"}, nil
	}
	for _, peer := range run.Peers {
		if peer.Format != wordsFormatName {
			continue
		}
		words := loadWords(peer.File)
		if _, _, ok := words.region(run); !ok {
			continue
		}
		base := load().baseFrom(words)
		if base.source != "" && !base.certain {
			run.Note(fmt.Sprintf("It is not used: it disagrees with the word table, so it is stale. The best address is one %s. "+
				"Bring the image that the process ran, or save one from it.", base.source))
			return codeBase{}, nil
		} else if base.certain {
			return base, nil
		}
	}
	mapping, ok := codeMapping(run, func(m symtab.Mapping) bool { return m.End-m.Start >= h.code.size })
	if !ok {
		run.Note("Nothing tells where the image's code was loaded. Add the recording's mappings " +
			"(perf script --show-mmap-events), a copy of /proc/PID/maps or a word table, or set " + baseSetting + ".")
		return codeBase{}, nil
	}
	// The heap starts one page in. perf saw the mapping before a guard page was cut from its front.
	address := mapping.Start + 2*pageSize
	if mapping.Listed {
		address = mapping.Start + pageSize
	}
	return codeBase{address: address, source: "by the largest anonymous executable mapping, as in Factor 0.96 to 0.101 on x86. " +
		"For another release, add a word table or set " + baseSetting}, nil
}

// baseFrom returns the base on which most of the words that are in both agree.
func (m *image) baseFrom(words *wordTable) codeBase {
	entries := make(map[string]uint64, words.index.Len())
	for word := range words.index.All() {
		entries[word.Name] = word.Start
	}
	votes := map[uint64]int{}
	var best uint64
	var shared int
	var name []byte
	for _, b := range m.blocks {
		word, ok := m.heap.follow(b.owner, tagWord)
		if !ok || b.kind == inlineCache {
			continue
		}
		name = m.heap.appendWord(name[:0], word)
		if entry, ok := entries[string(name)]; ok {
			base := entry - m.width.times(headerCells) - uint64(b.offset)
			shared++
			if votes[base]++; votes[base] > votes[best] {
				best = base
			}
		}
	}
	if shared == 0 {
		return codeBase{}
	}
	// A few words may be recompiled in any run.
	agreed := 20*votes[best] >= 19*shared
	source := fmt.Sprintf("on which %d of the %d words that are also in %s agree", votes[best], shared, words.name)
	return codeBase{address: best, source: source, certain: agreed}
}

// codeMapping returns the largest of the wanted mappings that can hold generated code.
func codeMapping(run symtab.Run, wanted func(symtab.Mapping) bool) (largest symtab.Mapping, ok bool) {
	for _, m := range run.Mappings {
		if m.Path == "" && strings.HasPrefix(m.Perms, "rwx") && m.End-m.Start > largest.End-largest.Start && wanted(m) {
			largest, ok = m, true
		}
	}
	return largest, ok
}

func isSampled(run symtab.Run, region symtab.Mapping) bool {
	first, _ := slices.BinarySearch(run.Addresses, region.Start)
	return first < len(run.Addresses) && run.Addresses[first] < region.End
}
