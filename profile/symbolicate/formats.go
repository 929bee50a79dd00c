package symbolicate

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/cog"
	"github.com/symdrop/symdrop/profile/cpuprofile"
	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/profile/folded"
	"github.com/symdrop/symdrop/profile/gecko"
	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/profile/pprof"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/speedscope"
	"github.com/symdrop/symdrop/profile/tamarin"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/breakpad"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/factor"
	"github.com/symdrop/symdrop/symtab/kallsyms"
	"github.com/symdrop/symdrop/symtab/macho"
	"github.com/symdrop/symdrop/symtab/nm"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/symtab/perfmap"
	"github.com/symdrop/symdrop/symtab/procmaps"
	"github.com/symdrop/symdrop/symtab/symidx"
	tamarinnames "github.com/symdrop/symdrop/symtab/tamarin"
	"github.com/symdrop/symdrop/symtab/wasm"
)

// A format reads either symbols or a profile.
type format struct {
	symbols *symtab.Format
	profile *profile.Format
	// embedded marks a format that can lie inside a file of a later one, which is then read too.
	embedded bool
}

// formats is tried in order, so the surest signs come first.
var formats = []format{
	{symbols: &symidx.Format},
	{symbols: &factor.ImageFormat, embedded: true},
	{symbols: &elf.Format},
	{symbols: &macho.Format},
	{symbols: &pe.Format},
	{symbols: &pdb.Format},
	{symbols: &wasm.Format},
	{symbols: &breakpad.Format},
	{profile: &perf.DataFormat},
	{profile: &report.Format},
	{profile: &cog.Format},
	{profile: &speedscope.Format},
	{profile: &cpuprofile.Format},
	{profile: &gecko.Format},
	{profile: &pprof.GperftoolsFormat},
	{profile: &tamarin.Format},
	{profile: &pprof.Format},
	{profile: &crash.Format},
	{profile: &crash.AddressesFormat},
	{profile: &perf.ScriptFormat},
	{symbols: &tamarinnames.Format},
	{symbols: &factor.WordsFormat},
	{symbols: &procmaps.Format},
	{symbols: &kallsyms.Format},
	{symbols: &nm.Format},
	{symbols: &nm.SizeFormat},
	{symbols: &perfmap.Format},
	{profile: &gecko.TextFormat},
	{profile: &folded.Format},
	{profile: &crash.LogFormat},
}

var exports = []*profile.Export{
	&gecko.Firefox,
	&pprof.Export,
	&speedscope.Export,
	&folded.Export,
	&gecko.Syms,
	&crash.Export,
	&report.Export,
}
