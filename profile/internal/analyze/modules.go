package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// A ModuleReport is a module and what became of it, in the form that every host gives as JSON.
type ModuleReport struct {
	Name   string  `json:"name"`
	Path   string  `json:"path"`
	ID     string  `json:"id"`
	Start  Address `json:"start"`
	End    Address `json:"end"`
	Offset Address `json:"offset"`
	profile.Report
}

// ModuleReports lists the modules by start.
func ModuleReports(p *profile.Profile) []ModuleReport {
	var reports []ModuleReport
	for _, id := range modulesByStart(p) {
		m := p.Modules[id]
		reports = append(reports, ModuleReport{Name: m.Name, Path: m.Path, ID: m.ID.String(),
			Start: Address(m.Start), End: Address(m.End), Offset: Address(m.Offset), Report: m.Report})
	}
	return reports
}

func modulesByStart(p *profile.Profile) []profile.ModuleID {
	var ids []profile.ModuleID
	for id := 1; id < len(p.Modules); id++ {
		ids = append(ids, profile.ModuleID(id))
	}
	slices.SortStableFunc(ids, func(a, b profile.ModuleID) int { return cmp.Compare(p.Modules[a].Start, p.Modules[b].Start) })
	return ids
}

// WeighModules puts into each module's report the weight, in the default metric, that depends on it.
// recorded is the profile that p was resolved from.
func WeighModules(p, recorded *profile.Profile) {
	addressed := make([]bool, len(p.Modules))
	t := tallyRows(p, p.DefaultMetric, func(rows []int32, frame profile.FrameID) []int32 {
		module := moduleOf(p, frame)
		addressed[module] = addressed[module] || p.Frames[frame].Kind != profile.NoAddress
		if rows = append(rows, 2*int32(module)); isUnknown(p, frame) {
			rows = append(rows, 2*int32(module)+1)
		}
		return rows
	})
	for id := 1; id < len(p.Modules); id++ {
		report := &p.Modules[id].Report
		report.Samples, report.Unnamed = t.totalOf(2*id), t.totalOf(2*id+1)
		report.NeedsDebugFile = report.NeedsDebugFile && report.Unnamed != 0
		if report.Files == nil {
			report.Files = []string{}
		}
		saved := id < len(recorded.Modules) && recorded.Modules[id].Report.Status != ""
		if report.Status != profile.Missing || report.Samples == 0 || report.Unnamed != 0 || saved {
			continue
		}
		// No file was found, and yet every frame has a name.
		const unchecked = "The names are those in the profile itself, unchecked. "
		if addressed[id] {
			report.Hint = unchecked + strings.TrimPrefix(report.Hint, unchecked)
		} else {
			report.Status, report.Hint, report.Fetch = profile.Matched, "", ""
		}
	}
}
