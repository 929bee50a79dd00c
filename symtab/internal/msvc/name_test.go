package msvc

import (
	"strings"
	"testing"
)

// The names are clang's for Windows. What is wanted is llvm-undname's text, less the signature and
// the class keys; where version 14 of that fails, it is the source's.
var examples = map[string]string{
	"?step@orbit@@YAXI@Z":                                "orbit::step",
	"??$integrate@_K@orbit@@YA_KI@Z":                     "orbit::integrate<unsigned __int64>",
	"??0?$box@H@n@@QEAA@XZ":                              "n::box<int>::box<int>",
	"??1Q@@UEAA@XZ":                                      "Q::~Q",
	"??_GQ@@UEAAPEAXI@Z":                                 "Q::`scalar deleting dtor'",
	"??2@YAPEAX_K@Z":                                     "operator new",
	"??_V@YAXPEAX@Z":                                     "operator delete[]",
	"??ZQ@@QEAAXH@Z":                                     "Q::operator-=",
	"??MP@?A0x8D199B7D@@QEBA_NAEBU01@@Z":                 "`anonymous namespace'::P::operator<",
	"??BP@?A0x8D199B7D@@QEBAHXZ":                         "`anonymous namespace'::P::operator int",
	"??__Eq@@YAXXZ":                                      "`dynamic initializer for 'q''",
	"??R<lambda_0>@?0??f@@YAXH@Z@QEBA?A?<auto>@@XZ":      "`f'::`1'::<lambda_0>::operator()",
	"?size@?$vector@HV?$allocator@H@std@@@std@@QEBA_KXZ": "std::vector<int, std::allocator<int>>::size",
	"?f@?$pair@UA@n@@U12@@@SAXXZ":                        "pair<n::A, n::A>::f",
	"?f@?$function@$$A6AHPEAD0@Z@@SAXXZ":                 "function<int(char *, char *)>::f",
	"?f@?$W@PEBQEDH$0A@$1?g@@3HA@@SAXXZ":                 "W<int const volatile *const *, 0, &g>::f",
	"?f@?$W@P8Q@@EBAXH@Z$0BCM@$1?ff@@YAXXZ@@SAXXZ":       "W<void (Q::*)(int) const, 300, &ff>::f",
	"?f@?$W@PEAY02H$0?4$MD0GD@@@SAXXZ":                   "W<int (*)[3], -5, 99>::f",
	"?f@?$W@P6AP6AXD@ZH@Z$00$MH00@@SAXXZ":                "W<void (*(*)(int))(char), 1, 1>::f",
	"?f@?$W@V?$tuple@$$V@std@@PEQQ@@H$$QEAN$$T@@SAXXZ":   "W<std::tuple<>, int Q::*, double &&, std::nullptr_t>::f",
}

func TestDemangle(t *testing.T) {
	for name, want := range examples {
		if got, ok := Demangle(name); got != want || !ok {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestWhatIsNotUnderstoodIsRefused(t *testing.T) {
	for _, name := range []string{
		"", "main", "?", "?cut@orb", "?f@7@YAXXZ", "??0@QEAA@XZ", "??_C@_02DPKJAMEF@?$CFd?$AA@", "??@a6a285da2eea70dba6b578022be61d81@",
		"??0?$?0?$??ox@H@n@@QEAA@`Z",
		"??$f@" + strings.Repeat("PEA", 100) + "H@@YAXXZ",
	} {
		if got, ok := Demangle(name); ok {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func FuzzDemangle(f *testing.F) {
	for name := range examples {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if got, _ := Demangle(name); len(got) > 2*maxWork || strings.ContainsAny(got, className+declarator) {
			t.Errorf("%q gives %.100q, of %d bytes", name, got, len(got))
		}
	})
}
