// Package formats is the one list of the formats that can be read and written. No stage names a format.
package formats

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/cog"
	"github.com/symdrop/symdrop/profile/core"
	"github.com/symdrop/symdrop/profile/cpuprofile"
	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/profile/folded"
	"github.com/symdrop/symdrop/profile/gecko"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/profile/minidump"
	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/profile/pprof"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/speedscope"
	"github.com/symdrop/symdrop/profile/tamarin"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/breakpad"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/emscripten"
	"github.com/symdrop/symdrop/symtab/factor"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/jitdump"
	"github.com/symdrop/symdrop/symtab/kallsyms"
	"github.com/symdrop/symdrop/symtab/macho"
	"github.com/symdrop/symdrop/symtab/nm"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/symtab/perfmap"
	"github.com/symdrop/symdrop/symtab/procmaps"
	"github.com/symdrop/symdrop/symtab/sourcemap"
	"github.com/symdrop/symdrop/symtab/symidx"
	tamarinnames "github.com/symdrop/symdrop/symtab/tamarin"
	"github.com/symdrop/symdrop/symtab/wasm"
)

// A Format reads either symbols or a profile.
type Format struct {
	Symbols *symtab.Format
	Profile *profile.Format
	// Embedded marks a format that can lie inside a file of a later one, which is then read too.
	Embedded bool
	// IsResult marks a format that only symdrop writes.
	IsResult bool
	// IsSparse marks a format of which only small ranges are read, so that a file may be of any size.
	IsSparse bool
}

// All is tried in order, so the surest signs come first.
var All = []Format{
	{Symbols: &symidx.Format},
	{Symbols: &pack.Format},
	{Profile: &core.Format, IsSparse: true},
	{Symbols: &factor.ImageFormat, Embedded: true},
	{Symbols: &elf.Format},
	{Symbols: &macho.Format},
	{Symbols: &pe.Format},
	{Symbols: &pdb.Format},
	{Symbols: &wasm.Format},
	{Symbols: &jitdump.Format},
	{Symbols: &breakpad.Format},
	{Symbols: &sourcemap.Format},
	{Symbols: &sourcemap.BundleFormat},
	{Profile: &perf.DataFormat},
	{Profile: &minidump.Format, IsSparse: true},
	{Profile: &report.Format, IsResult: true},
	{Profile: &cog.Format},
	{Profile: &speedscope.Format},
	{Profile: &cpuprofile.Format},
	{Profile: &cpuprofile.TraceFormat},
	{Profile: &gecko.Format},
	{Profile: &pprof.GperftoolsFormat},
	{Profile: &pprof.JemallocFormat},
	{Profile: &tamarin.Format},
	{Profile: &pprof.Format},
	{Profile: &crash.Format},
	{Profile: &crash.AddressesFormat},
	{Profile: &perf.ScriptFormat},
	{Symbols: &tamarinnames.Format},
	{Symbols: &factor.WordsFormat},
	{Symbols: &procmaps.Format},
	{Symbols: &kallsyms.Format},
	{Symbols: &emscripten.Format},
	{Symbols: &nm.Format},
	{Symbols: &nm.SizeFormat},
	{Symbols: &perfmap.Format},
	{Profile: &gecko.TextFormat},
	{Profile: &folded.Format},
	{Profile: &crash.LogFormat},
}

var exports = []*profile.Export{
	&gecko.Firefox,
	&pprof.Export,
	&speedscope.Export,
	&folded.Export,
	&gecko.Syms,
	&crash.Export,
	&crash.JSONExport,
	&report.Export,
}

// Name is what messages call a file of the format.
func (f Format) Name() string {
	if f.Symbols != nil {
		return f.Symbols.Name
	}
	return f.Profile.Name
}

// Takes reports whether a file is of the format.
func (f Format) Takes(head input.Head) bool {
	taken, _ := guard.Call(func() (bool, error) {
		if f.Symbols != nil {
			return f.Symbols.Sniff(head), nil
		}
		return f.Profile.Sniff(head), nil
	})
	return taken
}

// Settings lists the settings that these formats understand.
func Settings(formats []Format) []input.Setting {
	var settings []input.Setting
	for _, f := range formats {
		if f.Symbols != nil {
			settings = lists.AppendNew(settings, f.Symbols.Settings...)
		} else {
			settings = lists.AppendNew(settings, f.Profile.Settings...)
		}
	}
	return settings
}

// WithArticle returns a format's name after "a" or "an".
func WithArticle(name string) string {
	if strings.IndexAny(name, "AEIOUaeiou") == 0 || strings.HasPrefix(name, "nm ") {
		return "an " + name
	}
	return "a " + name
}
