package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/symtab/input"
)

// Read returns the profile in the file called name. It is read once and kept, so it must not be changed.
func (c *Catalog) Read(name string) (*profile.Profile, error) {
	f := c.byName[name]
	switch {
	case f != nil && f.Kind == KindFailed:
		return nil, f.Unreadable(f.fault)
	case f == nil || f.reader == nil:
		return nil, fmt.Errorf("%s is not one of the profiles", name)
	case f.profile != nil:
		return f.profile, nil
	}
	p, err := c.readWith(f, c.settingsFor(f))
	if err != nil && c.settingsAreAtFault(f) {
		f.Message = ""
		return nil, &readError{message: fmt.Sprintf("%s: the file is sound, but a setting does not fit it: %v.", f.Name, err), cause: err}
	} else if err != nil {
		f.Message = f.explain(err)
		return nil, f.Unreadable(err)
	}
	p.Source, p.Format = f.Source.File, cmp.Or(p.Format, f.Format)
	f.profile, f.Message = p, ""
	return p, nil
}

func (c *Catalog) readWith(f *File, settings input.Settings) (*profile.Profile, error) {
	return guard.Call(func() (*profile.Profile, error) { return f.reader.Read(c.watch(f), settings) })
}

// settingsAreAtFault reports whether a profile that failed to read has settings, and reads without them.
func (c *Catalog) settingsAreAtFault(f *File) bool {
	if !slices.ContainsFunc(f.reader.Settings, func(s input.Setting) bool { return c.settings[s.Name] != "" }) {
		return false
	}
	_, err := c.readWith(f, nil)
	return err == nil
}

// Unreadable returns an error that names the file and a next step, and wraps cause.
func (f *File) Unreadable(cause error) error {
	return &readError{message: f.Name + ": " + f.explain(cause), cause: cause}
}

type readError struct {
	message string
	cause   error
}

func (e *readError) Error() string { return e.message }
func (e *readError) Unwrap() error { return e.cause }
