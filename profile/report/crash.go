package report

import "github.com/symdrop/symdrop/profile"

// crashTables store a crash's text as it was given and the place of each frame in it,
// so that symbols which come later can be written into the text.
func (d *document) crashTables(c codec) {
	type span = profile.Span
	type variable = profile.Variable
	optionalTable(c, "crash", &d.crashes,
		text("text", func(crash *profile.Crash) *string { return &crash.Text }),
		optional(text("reason", func(crash *profile.Crash) *string { return &crash.Reason })),
		optional(text("explanation", func(crash *profile.Crash) *string { return &crash.Explanation })),
		optional(address("address", func(crash *profile.Crash) *uint64 { return &crash.Address })),
		optional(flag("hasAddress", func(crash *profile.Crash) *bool { return &crash.HasAddress })),
		optional(small("crashed", func(crash *profile.Crash) *int32 { return &crash.Crashed })))
	if len(d.crashes) == 0 {
		return
	}
	table(c, "span", &d.crashes[0].Spans,
		small("start", func(s *span) *int { return &s.Start }),
		small("end", func(s *span) *int { return &s.End }),
		small("frame", func(s *span) *profile.FrameID { return &s.Frame }),
		small("given", func(s *span) *profile.SiteID { return &s.Given }),
		text("style", func(s *span) *string { return &s.Style }),
		text("opening", func(s *span) *string { return &s.Opening }),
		text("separator", func(s *span) *string { return &s.Separator }),
		text("before", func(s *span) *string { return &s.Before }),
		text("after", func(s *span) *string { return &s.After }),
		flag("quoted", func(s *span) *bool { return &s.Quoted }),
		optional(wide("pc", func(s *span) *uint64 { return &s.PC })))
	optionalTable(c, "withoutRules", &d.crashes[0].WithoutRules, text("module", itself[string]))
	optionalTable(c, "variable", &d.crashes[0].Variables,
		small("sample", func(v *variable) *int32 { return &v.Sample }),
		small("depth", func(v *variable) *int32 { return &v.Depth }),
		small("call", func(v *variable) *int32 { return &v.Call }),
		text("name", func(v *variable) *string { return &v.Name }),
		text("type", func(v *variable) *string { return &v.Type }),
		text("value", func(v *variable) *string { return &v.Value }),
		flag("argument", func(v *variable) *bool { return &v.Argument }))
}

func (d *document) restoreCrash(a about) {
	switch {
	case len(d.crashes) > 0:
		d.Crash = &d.crashes[0]
	case a.text != "":
		// Version 1 has only the resolved text, and its modules say that they take no files.
		d.Crash = &profile.Crash{Text: a.text}
		for id := range d.Modules {
			if report := &d.Modules[id].Report; report.Hint != "" && report.Status != profile.Guessed {
				report.Hint = "This report was saved by an earlier symdrop and takes no more symbols. Give them with the original text."
			}
		}
	default:
		return
	}
	d.Output = a.output
}
