package report

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// liveRows are the modules' LiveSymbols as tables. Their notes are among the modules' lists.
type liveRows struct {
	modules []liveModule
	symbols []liveSymbol
	anchors []anchor
}

type liveModule struct {
	profile.LiveSymbols
	module profile.ModuleID
	// anchorsOf is the module under which this one's anchors are stored. All the modules of a process share one set.
	anchorsOf profile.ModuleID
}

type liveSymbol struct {
	symtab.Symbol
	module  profile.ModuleID
	isLabel bool
}

type anchor struct {
	module  profile.ModuleID
	name    string
	address uint64
}

func (l *liveRows) tables(c codec) {
	optionalTable(c, "live", &l.modules,
		small("module", func(m *liveModule) *profile.ModuleID { return &m.module }),
		small("anchorsOf", func(m *liveModule) *profile.ModuleID { return &m.anchorsOf }),
		flag("listed", func(m *liveModule) *bool { return &m.Listed }),
		wide("slide", func(m *liveModule) *uint64 { return &m.Slide }),
		wide("wordMask", func(m *liveModule) *uint64 { return &m.WordMask }))
	if len(l.modules) == 0 {
		return
	}
	table(c, "liveSymbol", &l.symbols,
		small("module", func(s *liveSymbol) *profile.ModuleID { return &s.module }),
		flag("isLabel", func(s *liveSymbol) *bool { return &s.isLabel }),
		text("name", func(s *liveSymbol) *string { return &s.Name }),
		wide("start", func(s *liveSymbol) *uint64 { return &s.Start }),
		wide("size", func(s *liveSymbol) *uint64 { return &s.Size }),
		small("kind", func(s *liveSymbol) *symtab.Kind { return &s.Kind }))
	table(c, "anchor", &l.anchors,
		small("module", func(a *anchor) *profile.ModuleID { return &a.module }),
		text("name", func(a *anchor) *string { return &a.name }),
		wide("address", func(a *anchor) *uint64 { return &a.address }))
}

func flattenLive(modules []profile.Module) (l liveRows) {
	owners := map[uintptr]profile.ModuleID{}
	for position, module := range modules {
		id, live := profile.ModuleID(position), module.Live
		if live == nil {
			continue
		}
		set := reflect.ValueOf(live.Anchors).Pointer()
		if _, stored := owners[set]; !stored {
			owners[set] = id
			for _, name := range slices.Sorted(maps.Keys(live.Anchors)) {
				l.anchors = append(l.anchors, anchor{id, name, live.Anchors[name]})
			}
		}
		l.modules = append(l.modules, liveModule{*live, id, owners[set]})
		for _, symbol := range live.Functions {
			l.symbols = append(l.symbols, liveSymbol{symbol, id, false})
		}
		for _, symbol := range live.Labels {
			l.symbols = append(l.symbols, liveSymbol{symbol, id, true})
		}
	}
	return l
}

func (l *liveRows) restore(modules []profile.Module) error {
	anchors := map[profile.ModuleID]map[string]uint64{}
	for _, a := range l.anchors {
		if anchors[a.module] == nil {
			anchors[a.module] = map[string]uint64{}
		}
		anchors[a.module][a.name] = a.address
	}
	exists := func(id profile.ModuleID) bool { return id >= 0 && int(id) < len(modules) }
	for row, m := range l.modules {
		if !exists(m.module) {
			return fmt.Errorf("live module %d refers to a module that does not exist", row)
		}
		m.Anchors = anchors[m.anchorsOf]
		modules[m.module].Live = &m.LiveSymbols
	}
	for row, s := range l.symbols {
		if !exists(s.module) || modules[s.module].Live == nil || s.Kind > symtab.Label {
			return fmt.Errorf("live symbol %d has a module or a kind that does not exist", row)
		}
		if live := modules[s.module].Live; s.isLabel {
			live.Labels = append(live.Labels, s.Symbol)
		} else {
			live.Functions = append(live.Functions, s.Symbol)
		}
	}
	return nil
}
