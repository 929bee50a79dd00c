package profile_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile"
)

func TestOnlyTheDeprecatedFieldsAreFunctions(t *testing.T) {
	var functions []string
	seen := map[reflect.Type]bool{}
	var visit func(name string, of reflect.Type)
	visit = func(name string, of reflect.Type) {
		switch of.Kind() {
		case reflect.Func:
			functions = append(functions, name)
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(name, of.Elem())
		case reflect.Struct:
			if !seen[of] {
				seen[of] = true
				for field := range of.Fields() {
					visit(of.Name()+"."+field.Name, field.Type)
				}
			}
		}
	}
	visit("", reflect.TypeFor[profile.Profile]())
	if want := []string{"Module.Place", "Profile.Reprint", "Profile.Unwind"}; !slices.Equal(functions, want) {
		t.Errorf("the model's functions are %v, want only %v", functions, want)
	}
}
