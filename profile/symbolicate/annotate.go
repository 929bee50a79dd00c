package symbolicate

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze/annotate"
	"github.com/symdrop/symdrop/profile/internal/locate"
)

// The types of Annotate. Each is documented where it is declared.
type (
	// AnnotateOptions choose the functions to list.
	AnnotateOptions = annotate.Options
	// An Annotation is one function's instructions.
	Annotation = annotate.Function
)

// Annotate lists the instructions of functions, with their source lines and their weights in the default metric.
func (r *Result) Annotate(options AnnotateOptions) (functions []Annotation) {
	r.origin.session.meetNeeds(r.origin.locator, func() {
		tables := map[profile.ModuleID]*locate.Table{0: nil}
		functions = annotate.Functions(r.Profile, func(module profile.ModuleID) *locate.Table {
			if _, known := tables[module]; !known {
				tables[module] = r.origin.resolution.Files(module)
			}
			return tables[module]
		}, options)
	})
	return functions
}
