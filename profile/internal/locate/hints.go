package locate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Report says what was chosen and what to do next. Samples are counted later.
func (m Match) Report(module profile.Module) profile.Report {
	report := profile.Report{Status: m.Status, Files: FileNames(m.Used)}
	for _, o := range m.Rejected {
		rejected := profile.Rejected{File: o.In.Name}
		if len(o.IDs) > 0 {
			rejected.ID = o.IDs[0].String()
		}
		report.Rejected = lists.AppendNew(report.Rejected, rejected)
	}
	switch m.Status {
	case profile.Missing:
		if report.Hint = missingHint(module); m.unprovenPath != "" {
			report.Hint = fmt.Sprintf("The text has no id, and its frames do not show that the %s at hand is the one that ran, so that is not used. "+
				"If it is, give it by name; if not, add the one from the machine that crashed.", m.unprovenPath)
		}
	case profile.Mismatch:
		report.Hint = m.mismatchHint(module)
	case profile.Ambiguous:
		report.Hint = fmt.Sprintf("Several builds could hold the symbols of %s, and no id decides, so none is used. "+
			"Assign the one that was recorded, or leave the others out.", module.Name)
		if first := m.Rejected[0]; module.Arch == "" && len(first.In.Objects) > 1 && m.Rejected[len(m.Rejected)-1].In == first.In {
			report.Hint = fmt.Sprintf("%s is for several architectures, and nothing says which one ran. For a crash text, "+
				"give it as a setting, as in --set arch=%s.", first.In.Name, first.Arch)
		}
	case profile.Guessed:
		report.Hint = m.guessHint(module)
	}
	if module.Arch == symtab.ScriptArch && (m.Status == profile.Missing || m.Status == profile.Mismatch) {
		report.Hint = m.scriptHint(module)
	}
	if len(m.Used) > 0 && len(m.Rejected) > 0 && (m.Detail() == symtab.Exports || m.objection != "") {
		// The user brought a debug file, and must learn why it did not help.
		report.Notes = append(report.Notes, m.mismatchHint(module))
	}
	if report.NeedsDebugFile = m.Detail() == symtab.Exports && module.NoFile == ""; report.NeedsDebugFile {
		report.Hint = strings.TrimSpace(fmt.Sprintf("%s %s is stripped, so only exported functions have names. Add %s.",
			report.Hint, m.Used[0].In.Name, debugFileOf(module, m.Used[0])))
	}
	// An excerpt's own note says what to add.
	report.NeedsDebugFile = report.NeedsDebugFile || m.isPartial
	if m.Detail() < symtab.Functions && module.NoFile == "" {
		report.Fetch = fetchCommand(module)
	}
	return report
}

func missingHint(module profile.Module) string {
	switch {
	case module.NoFile != "":
		return module.NoFile
	case strings.Contains(module.Name, "[replaced"):
		return "Its file was replaced while it ran, so no id is known. Assign it the debug file of the earlier build."
	case module.Unnamed:
		return "Add the binary or the debug file that these addresses belong to."
	case len(module.Files) > 0:
		return fmt.Sprintf("Add %s, or the binary itself.", module.Files[0])
	case strings.HasPrefix(module.Name, "[kernel"):
		return "Add a copy of /proc/kallsyms made as root on the recording machine, or its vmlinux with symbols."
	case inSharedCache(module):
		return "This system library lives in macOS's dyld shared cache and has no file of its own. " +
			"For names, extract it from the cache of the same system version."
	}
	return fmt.Sprintf("Add %s.", wantedFile(module))
}

// debugFileOf names the debug file of a stripped binary. A distribution names that file after the
// build ID, which tells a reader nothing.
func debugFileOf(module profile.Module, binary *catalog.Object) string {
	stem := strings.TrimSuffix(binary.Link.Name, ".debug")
	if len(stem) >= 14 && strings.Trim(stem, "0123456789abcdef") == "" {
		return debugPackageOf(module)
	}
	return cmp.Or(binary.Link.Name, wantedFile(module))
}

func debugPackageOf(module profile.Module) string {
	packages := "the -dbgsym or -debuginfo package"
	switch name, _, _ := strings.Cut(module.Name, ".so"); {
	case name == "libc" || name == "libm" || name == "libpthread" || strings.HasPrefix(name, "ld-linux"):
		packages = "libc6-dbg or glibc-debuginfo"
	case name == "libstdc++":
		packages = "libstdc++6-dbgsym or libstdc++-debuginfo"
	}
	return fmt.Sprintf("the debug file of %s, from %s of the version that ran", module.Name, packages)
}

// isInstalled reports whether a module lies where only a Linux distribution's packages put files.
func isInstalled(module profile.Module) bool {
	return slices.ContainsFunc([]string{"/usr/lib/", "/usr/lib64/", "/usr/bin/", "/usr/sbin/", "/lib/", "/lib64/"},
		func(folder string) bool { return strings.HasPrefix(module.Path, folder) })
}

func inSharedCache(module profile.Module) bool {
	return strings.HasPrefix(module.Path, "/System/Library/") ||
		strings.HasPrefix(module.Path, "/usr/lib/") && strings.HasSuffix(module.Path, ".dylib")
}

func wantedFile(module profile.Module) string {
	var wanted string
	switch {
	case wantsPDB(module):
		wanted, module.ID.Code = module.DebugName, ""
	case module.Arch == "wasm32":
		wanted = "the module as built with its name section or DWARF"
	case isUUID(module.ID) || strings.HasSuffix(module.Name, ".dylib"):
		wanted = fmt.Sprintf("%s.dSYM or the unstripped %[1]s", module.Name)
	case isInstalled(module) && module.ID.IsZero():
		wanted = module.Name + " itself, with its debug file if you have it: the recording has no build ID by which to find that file"
	case isInstalled(module):
		wanted = debugPackageOf(module)
	default:
		wanted = fmt.Sprintf("%s.debug, the unstripped %[1]s or its nm listing", module.Name)
	}
	if !module.ID.IsZero() {
		wanted += fmt.Sprintf(" (id %s)", module.ID)
	}
	return wanted
}

func wantsPDB(module profile.Module) bool {
	return strings.EqualFold(path.Ext(module.DebugName), ".pdb")
}

// isUUID tells a Mach-O id by its two forms having their bytes in the same order.
func isUUID(id symtab.ID) bool { return strings.EqualFold(id.Code+"0", id.Debug) }

func (m Match) mismatchHint(module profile.Module) string {
	wrong, problem := m.Rejected[0], "is of another build"
	switch {
	case m.objection != "":
		problem += ": " + m.objection
	case wrong.CompareID(boltInputs(module.ID)...) == catalog.Same:
		return fmt.Sprintf("%s describes %s as it was before BOLT rewrote it and moved its code, as their build IDs show. It is not used: "+
			"add the rewritten binary, unstripped. With --update-debug-sections, BOLT gives that lines too.", wrong.In.Name, module.Name)
	case wrong.CompareID(module.ID) == catalog.Different:
		own, recorded := wrong.IDs[0], module.ID
		if own.Code == "" || recorded.Code == "" {
			// Both are shown in the form in which they were compared.
			own.Code, recorded.Code = "", ""
		}
		problem = fmt.Sprintf("has id %s, but the recorded %s has %s", own, module.Name, recorded)
	case wrong.Arch != module.Arch && module.Arch != "":
		var present []string
		for _, o := range wrong.In.Objects {
			present = lists.AppendNew(present, o.Arch)
		}
		problem = fmt.Sprintf("is for %s, but the recording is for %s", strings.Join(present, " and "), module.Arch)
	}
	return fmt.Sprintf("%s %s. It is not used: add the file of the build that was recorded.", wrong.In.Name, problem)
}

func (m Match) guessHint(module profile.Module) string {
	if m.recordedPath != "" {
		return fmt.Sprintf("The recording has no id to compare, so %s is taken for the file that ran. If it has changed since, these names are wrong.", m.recordedPath)
	}
	how, lacking := "by its name", "it has"
	if m.assigned {
		how = "by your assignment"
	} else if module.Unnamed {
		how = "as the only build given"
	}
	if module.ID.IsZero() {
		lacking = "the recording has"
	}
	return fmt.Sprintf("%s was chosen %s, since %s no id to compare. If it is of another build, these names are wrong.",
		m.Used[0].In.Name, how, lacking)
}

// fetchCommand is built from checked hex digits alone, so that no recorded text reaches a shell.
func fetchCommand(module profile.Module) string {
	code := module.ID.Code
	if len(code) < 16 || isUUID(module.ID) || wantsPDB(module) {
		return ""
	}
	for i := range len(code) {
		if _, ok := input.Hex(code[i : i+1]); !ok {
			return ""
		}
	}
	return "debuginfod-find debuginfo " + strings.ToLower(code)
}
