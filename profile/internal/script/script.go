// Package script identifies JavaScript functions and places. Names repeat and are often absent, so a
// function's linkage name is its name and the place where it begins: "name (url:line:column)".
package script

import (
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// A Function is a script's function. Line and Column count from 1, and are 0 when unknown.
type Function struct {
	Name, URL    string
	Line, Column uint32
}

// Parse reads "name (url:line:column)", where the name with its brackets and the column may be absent.
func Parse(location string) (f Function, ok bool) {
	place := location
	if inner, closed := strings.CutSuffix(location, ")"); closed {
		if f.Name, place, ok = strings.Cut(inner, " ("); !ok {
			return Function{}, false
		}
	}
	if f.URL, f.Line, ok = cutNumber(place); !ok {
		return Function{}, false
	}
	if url, line, hasColumn := cutNumber(f.URL); hasColumn {
		f.URL, f.Line, f.Column = url, line, f.Line
	}
	// Without a name, only the look of a URL tells a script from a label that ends in a number.
	scheme, _, hasScheme := strings.Cut(f.URL, ":")
	return f, f.Name != "" || f.URL == "self-hosted" || hasScheme && !strings.Contains(scheme, " ") && !strings.Contains(f.URL, "::")
}

func cutNumber(text string) (before string, number uint32, ok bool) {
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 || colon+1 == len(text) || text[colon+1]-'0' > 9 {
		return "", 0, false
	}
	value, err := strconv.ParseUint(text[colon+1:], 10, 32)
	return text[:colon], uint32(value), err == nil
}

// Intern adds the function to a profile.
func (f Function) Intern(b *build.Builder) profile.FuncID { return b.Func(f.Func(b)) }

// Func returns the function as a profile holds it. One without a name is called by its place.
func (f Function) Func(b *build.Builder) profile.Func {
	place := f.URL + ":" + strconv.FormatUint(uint64(f.Line), 10)
	if f.Column > 0 {
		place += ":" + strconv.FormatUint(uint64(f.Column), 10)
	}
	name, linkage := f.Name, f.Name+" ("+place+")"
	if name == "" || name == place {
		name, linkage = place, place
	}
	return profile.Func{Name: b.String(name), Linkage: b.String(linkage), File: b.String(f.URL), Flags: profile.Script}
}
