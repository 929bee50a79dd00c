package symbolicate

import (
	"github.com/symdrop/symdrop/profile/internal/analyze/annotate"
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
	o := r.origin
	o.session.meetNeeds(o.locator, func() { functions = annotate.Functions(r.Profile, o.resolution, o.locator, options) })
	return functions
}
