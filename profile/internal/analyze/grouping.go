package analyze

import (
	"cmp"
	"fmt"

	"github.com/symdrop/symdrop/profile"
)

// A rowKey tells rows apart. Each grouping fills only some of it.
type rowKey struct {
	function, instance profile.FuncID
	module             profile.ModuleID
	text               string
	line               uint32
	noStack            bool
}

type grouping func(p *profile.Profile, frame profile.FrameID, site profile.Site) (rowKey, Row)

func groupingBy(by string) (grouping, error) {
	switch by {
	case "", "function":
		return byFunction, nil
	case "line":
		return byLine, nil
	case "module":
		return byModule, nil
	case "group":
		return byGroup, nil
	case "label":
		return byLabel, nil
	}
	return nil, fmt.Errorf("cannot rank by %q: choose function, line, module, group or label", by)
}

func byFunction(p *profile.Profile, frame profile.FrameID, site profile.Site) (rowKey, Row) {
	return rowKey{function: site.Func}, Row{
		Function: p.FuncName(site.Func),
		Module:   p.Modules[shownModule(p, frame)].Name,
		File:     p.Strings[p.Funcs[site.Func].File],
		Also:     Names(p.Strings[p.Funcs[site.Func].Also]),
	}
}

// byLine counts a line once, whichever instance of a template it was compiled into.
func byLine(p *profile.Profile, frame profile.FrameID, site profile.Site) (rowKey, Row) {
	key, row := byFunction(p, frame, site)
	row.File, row.Line = p.Strings[site.File], site.Line
	if key.text, key.line = row.File, site.Line; site.File != 0 && site.Line != 0 {
		key.function, key.module = 0, shownModule(p, frame)
	}
	return key, row
}

func byModule(p *profile.Profile, frame profile.FrameID, _ profile.Site) (rowKey, Row) {
	module := shownModule(p, frame)
	return rowKey{module: module}, Row{Module: p.Modules[module].Name}
}

func byGroup(p *profile.Profile, frame profile.FrameID, _ profile.Site) (rowKey, Row) {
	module := p.Modules[shownModule(p, frame)]
	group := cmp.Or(module.Group, module.Name, "no module")
	if isUnknown(p, frame) {
		group = "not in any function"
	}
	return rowKey{text: group}, Row{Group: group}
}

func byLabel(p *profile.Profile, frame profile.FrameID, site profile.Site) (rowKey, Row) {
	key, row := byFunction(p, frame, site)
	if site.Outer == 0 {
		row.Label = p.Strings[p.Frames[frame].Resolved.Label]
		key.text = row.Label
	}
	return key, row
}
