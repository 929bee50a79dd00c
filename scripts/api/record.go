package main

import (
	"errors"
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// record returns the exported API of the module in dir as the source of one Go package, in which profile/perf.Read is
// Profile_perf_Read and the types of internal packages are unexported.
//
// apidiff follows an alias only within a package, and knows another package's type by its name alone. With a single
// package it accepts a type that has moved behind an alias, and still compares that type's fields and methods.
func record(dir string) (string, error) {
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		return "", err
	}
	if len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		return "", errors.New("the module does not compile")
	}
	r := recorder{
		module:       loaded[0].Module.Path,
		packages:     map[string]*types.Package{},
		imports:      map[string]bool{},
		declarations: map[string]string{},
	}
	for _, pkg := range loaded {
		r.packages[pkg.PkgPath] = pkg.Types
	}
	for _, pkg := range loaded {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); isPublic(object) {
				r.declare(object)
			}
		}
	}
	lines := append([]string{"package api"}, slices.Sorted(maps.Keys(r.imports))...)
	for _, name := range slices.Sorted(maps.Keys(r.declarations)) {
		lines = append(lines, r.declarations[name])
	}
	source, err := format.Source([]byte(strings.Join(lines, "\n")))
	return string(source), err
}

type recorder struct {
	module       string
	packages     map[string]*types.Package // by import path
	imports      map[string]bool           // the import declarations that the record needs
	declarations map[string]string         // source text by the name in the record
}

func isPublic(object types.Object) bool {
	pkg := object.Pkg()
	return object.Exported() && pkg.Name() != "main" && !strings.Contains(pkg.Path()+"/", "/internal/")
}

var (
	notInIdentifier = regexp.MustCompile(`\W+`)
	qualifiedName   = regexp.MustCompile(`«(.*?)»\.([\pL\pN_]+)`)
)

// declare adds an object and the types that it mentions to the record, and returns its name there.
func (r *recorder) declare(object types.Object) string {
	folder := strings.TrimPrefix(object.Pkg().Path(), r.module+"/")
	name := notInIdentifier.ReplaceAllString(folder, "_") + "_" + object.Name()
	if isPublic(object) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	if _, done := r.declarations[name]; !done {
		r.declarations[name] = "" // A type may mention itself.
		r.declarations[name] = r.declaration(name, object)
	}
	return name
}

func (r *recorder) declaration(name string, object types.Object) string {
	switch object := object.(type) {
	case *types.Const:
		kind := r.text(object.Type())
		if strings.HasPrefix(kind, "untyped ") {
			kind = ""
		}
		return fmt.Sprintf("const %s %s = %s", name, kind, object.Val().ExactString())
	case *types.Var:
		return fmt.Sprintf("var %s %s", name, r.text(object.Type()))
	case *types.Func:
		return "func " + name + r.signature(object)
	}
	if alias, ok := object.Type().(*types.Alias); ok {
		parameters, _ := r.typeParameters(alias.TypeParams())
		return fmt.Sprintf("type %s%s = %s", name, parameters, r.text(types.Unalias(alias)))
	}
	named := object.Type().(*types.Named)
	parameters, arguments := r.typeParameters(named.TypeParams())
	source := fmt.Sprintf("type %s%s %s", name, parameters, r.underlying(named))
	for method := range named.Methods() {
		if !method.Exported() {
			continue
		}
		receiver := name + arguments
		if _, ok := method.Signature().Recv().Type().(*types.Pointer); ok {
			receiver = "*" + receiver
		}
		source += fmt.Sprintf("\nfunc (%s) %s%s", receiver, method.Name(), r.signature(method))
	}
	return source
}

// signature ends in an empty body, without which a generic function would not type-check.
func (r *recorder) signature(function *types.Func) string {
	return strings.TrimPrefix(r.text(function.Type()), "func") + " {}"
}

// typeParameters returns a generic type's parameters with and without their constraints.
func (r *recorder) typeParameters(list *types.TypeParamList) (parameters, arguments string) {
	if list.Len() == 0 {
		return "", ""
	}
	for parameter := range list.TypeParams() {
		parameters += parameter.Obj().Name() + " " + r.text(parameter.Constraint()) + ","
		arguments += parameter.Obj().Name() + ","
	}
	return "[" + parameters + "]", "[" + arguments + "]"
}

// underlying returns a type's definition, less what other packages cannot see of a struct.
func (r *recorder) underlying(named *types.Named) string {
	structure, ok := named.Underlying().(*types.Struct)
	if !ok {
		return r.text(named.Underlying())
	}
	var fields []string
	for field := range structure.Fields() {
		if field.Exported() {
			fields = append(fields, field.Name()+" "+r.text(field.Type()))
		}
		if field.Embedded() {
			// The field keeps its own name above, and promotes its members through an unexported alias.
			target := r.text(field.Type())
			alias := "embedded_" + notInIdentifier.ReplaceAllString(strings.ReplaceAll(target, "*", "pointer_"), "_")
			r.declarations[alias] = fmt.Sprintf("type %s = %s", alias, target)
			fields = append(fields, alias)
		}
	}
	if !types.Comparable(named) {
		fields = append(fields, "_ func()")
	}
	return "struct {\n" + strings.Join(fields, "\n") + "\n}"
}

// text returns a type as the record spells it.
func (r *recorder) text(t types.Type) string {
	marked := types.TypeString(t, func(pkg *types.Package) string {
		if r.packages[pkg.Path()] == nil {
			r.packages[pkg.Path()] = pkg
		}
		return "«" + pkg.Path() + "»"
	})
	return qualifiedName.ReplaceAllStringFunc(marked, func(match string) string {
		parts := qualifiedName.FindStringSubmatch(match)
		pkg, name := r.packages[parts[1]], parts[2]
		if first, _, _ := strings.Cut(pkg.Path(), "/"); strings.Contains(first, ".") {
			return r.declare(pkg.Scope().Lookup(name))
		}
		r.imports[fmt.Sprintf("import %q", pkg.Path())] = true // It is in the standard library.
		return pkg.Name() + "." + name
	})
}
