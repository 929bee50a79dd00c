package main

import (
	"runtime/debug"
	"strings"
)

// packageVersion is that of package.json.
const packageVersion = "0.1.0"

// version takes the results of debug.ReadBuildInfo. Go records "(devel)" for a build outside
// version control, and v0.0.0-TIME-COMMIT for a clone with no tag: neither names a release.
func version(build *debug.BuildInfo, ok bool) string {
	if !ok {
		return packageVersion
	}
	recorded, isVersion := strings.CutPrefix(build.Main.Version, "v")
	if !isVersion || strings.HasPrefix(recorded, "0.0.0-") {
		return packageVersion
	}
	return recorded
}
