package cog

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/live"
	"github.com/symdrop/symdrop/symtab"
)

// A builder turns a recording into a profile.
type builder struct {
	*build.Builder
	*recording
	// mask cuts a sum of addresses to the VM's word size.
	mask uint64
	// libraries ascend, and generated is the code zone, which wins over them.
	libraries []profile.Mapping
	generated profile.Mapping
}

func newBuilder(r *recording) *builder {
	b := &builder{Builder: build.New(build.Count), recording: r, mask: math.MaxUint64 >> (64 - 8*r.wordSize)}
	if r.arch == "intel" {
		r.arch = "i386"
	}
	b.Fact("version", r.version)
	b.Fact("arch", symtab.Arch(r.arch))
	b.Fact("word size", r.wordSize)
	b.Fact("anchors", len(r.anchors))
	return b
}

func (b *builder) addModules(skips []string) {
	var modules []profile.Module
	names := shortNames{}
	for i, m := range b.modules {
		module := b.describe(m, names.take(m.path))
		skipped := slices.IndexFunc(skips, func(part string) bool { return strings.Contains(m.path, part) })
		switch {
		case i == 0:
			module.Group = "VM"
		case skipped >= 0:
			module.NoFile = fmt.Sprintf("It is filtered out, since its path holds %q. Change the setting %s to read its symbols.", skips[skipped], skipSetting)
		}
		modules = append(modules, module)
	}
	if z := b.zone; z != nil {
		vm := "VM"
		if len(modules) > 0 {
			vm = modules[0].Name
		}
		modules = append(modules, profile.Module{
			Name: z.name, Path: vm + "." + z.name, Start: z.start, End: z.end, Group: zoneGroup,
			NoFile: "Its code was generated at run time, and the profile names it.",
			Live:   z.symbols(),
		})
	}
	sort.SliceStable(modules, func(i, j int) bool { return modules[i].Start < modules[j].Start })
	for _, m := range modules {
		if m.Live != nil {
			live.SetDeprecatedFields(&m)
		}
		mapping := profile.Mapping{Mapping: symtab.Mapping{Start: m.Start, End: m.End, Path: m.Path}, Module: b.Module(m), Kind: profile.ProcessAddress}
		if m.Group == zoneGroup {
			b.generated = mapping
		} else if m.Start < m.End {
			b.libraries = append(b.libraries, mapping)
		}
	}
}

const zoneGroup = "generated code"

func (b *builder) describe(m module, name string) profile.Module {
	module := profile.Module{Name: name, Path: m.path, Arch: symtab.Arch(b.arch), Group: "other libraries"}
	if m.address&b.mask == b.mask {
		module.NoFile = "It has no code."
		return module
	}
	module.Start = (m.address + m.slide) & b.mask
	module.End = module.Start + min(m.size, math.MaxUint64-module.Start)
	module.Files = []string{build.BaseName(cmp.Or(m.nmFile, name+".nm.txt")), build.BaseName(cmp.Or(m.sizeFile, name+".size.txt"))}
	module.Live = &profile.LiveSymbols{Anchors: b.anchors, Slide: m.slide & b.mask, WordMask: b.mask}
	return module
}

// shortNames holds the names that are taken, each with the last suffix that was tried on it.
type shortNames map[string]int

func (taken shortNames) take(path string) string {
	base := cmp.Or(build.BaseName(path), path)
	name := base
	for {
		if _, ok := taken[name]; !ok {
			taken[name] = 0
			return name
		}
		taken[base]++
		name = base + strconv.Itoa(taken[base])
	}
}

func (b *builder) addSamples() {
	mappings := b.libraries
	if b.generated.Module != 0 {
		mappings = append(slices.Clip(mappings), b.generated)
	}
	space := b.Space(profile.Space{Mappings: mappings})
	thread := b.Thread(profile.Thread{Name: "VM"})
	stacks := map[uint64]profile.StackID{}
	for _, s := range b.samples {
		stack, ok := stacks[s.pc]
		if !ok {
			stack = b.Stack(0, b.Frame(b.mappingAt(s.pc).Frame(space, s.pc)))
			stacks[s.pc] = stack
		}
		b.Sample(stack, thread, s.count)
	}
}

// mappingAt returns a mapping of no module for a pc that lies in none.
func (b *builder) mappingAt(pc uint64) profile.Mapping {
	if b.generated.Start <= pc && pc < b.generated.End {
		return b.generated
	}
	after := sort.Search(len(b.libraries), func(i int) bool { return b.libraries[i].Start > pc })
	if after > 0 && pc < b.libraries[after-1].End {
		return b.libraries[after-1]
	}
	return profile.Mapping{}
}
