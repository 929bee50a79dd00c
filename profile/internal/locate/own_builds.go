package locate

import (
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// OwnBuilds groups the files that the user gave as a module with no name would: each group is one build,
// richest first. It leaves out the files of a search path, which may be those of a whole system.
func (l *Locator) OwnBuilds() [][]*catalog.Object {
	own := lists.Keep(servesModule(l.Files.Given.All()), func(o *catalog.Object) bool { return o.In.Source.Fallback == 0 })
	builds := l.groupByBuild(catalog.RichestFirst(own), true)
	for i, build := range builds {
		builds[i] = catalog.RichestFirst(build)
	}
	return builds
}
