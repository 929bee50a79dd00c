// Package cog reads profiles of the Cog virtual machine of Squeak, Cuis and Pharo: a bag of
// program counters, with the modules, anchors and code zone that explain them.
package cog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads a .cog.json file. The Group of each module is "VM", "generated code" for the
// code zone, or "other libraries".
var Format = profile.Format{
	Name:  "Cog profile",
	Sniff: sniff,
	Read:  read,
	Settings: []input.Setting{{
		Name: skipSetting,
		Help: "Parts of the paths of modules whose symbols are not read, between commas, or none. The default is " + defaultSkips + ".",
	}},
}

const (
	formatName    = "cog-profile"
	formatVersion = 1

	skipSetting  = "skip-modules"
	defaultSkips = "CoreAUC,FaceCore,HIToolbox,VideoToolbox"
)

// sniff also knows the keys that only this format has, as a writer may put "format" after a long array.
func sniff(head input.Head) bool {
	s := jsonscan.Head(head)
	for key := range s.Object() {
		switch string(key) {
		case "format":
			return string(s.Text()) == formatName
		case "codeZone":
			return true
		}
	}
	return s.Err() != nil && strings.HasSuffix(strings.ToLower(head.File.Base()), ".cog.json")
}

func read(f input.File, settings input.Settings) (*profile.Profile, error) {
	r, damage := parse(jsonscan.New(f.Text()))
	switch {
	case errors.Is(damage, input.ErrLimit):
		return nil, damage
	case r.version > formatVersion:
		return nil, fmt.Errorf("it is of version %d, and only version %d is known; use a newer symdrop", r.version, formatVersion)
	case damage != nil && (len(r.samples) == 0 || r.wordSize == 0):
		return nil, damage
	case r.wordSize != 4 && r.wordSize != 8:
		return nil, errors.New(`its "wordSize" must be 4 or 8`)
	case damage == nil && (r.format != formatName || r.version != formatVersion):
		return nil, fmt.Errorf(`it must have "format": %q and "version": %d`, formatName, formatVersion)
	case damage == nil && len(r.modules) == 0:
		return nil, errors.New(`its "modules" must list the VM first, and is empty`)
	}
	b := newBuilder(r)
	if damage != nil {
		b.Warnf("%v; what came before is kept", damage)
	}
	b.addModules(skips(settings))
	b.addSamples()
	return b.Finish()
}

func skips(settings input.Settings) []string {
	list, ok := settings[skipSetting]
	if !ok {
		list = defaultSkips
	}
	var parts []string
	for part := range strings.SplitSeq(list, ",") {
		if part = strings.TrimSpace(part); part != "" && part != "none" {
			parts = append(parts, part)
		}
	}
	return parts
}
