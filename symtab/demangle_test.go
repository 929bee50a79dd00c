package symtab

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/internal/itanium"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// plainNames cover each construct of the short cut.
var plainNames = []string{
	"_ZN4geom12_GLOBAL__N_16crunchEmPKhm.constprop.0",
	"_ZNKSt6vectorIS_IiSaIiEESaIS1_EE4sizeEv",
	"_ZNSt6vectorIiSaIiEE12emplace_backIJRKidEEERiDpOT_",
	"_Z1fIJEEviDpRKT_",
	"_Z1fIRA5_KcEvOT_",
	"_Z1fPFviEPKPFivEM1AKFvdEMS5_i",
	"_ZZ4mainENKUliE0_clEi",
	"_ZN1AILi3ELb1ELm8EL1E2ELin4EED2Ev",
	"_ZN1AltIiEEbT_",
	"_ZN1ArsI1BIiEEEvT_",
	"_ZNKR1AcvbEv",
	"_Z4nameB5cxx11RSoDn",
	"_ZL5localVKPi",
	"_Z1gIZ1fIiEvT_EUlvE_EvS1_",
}

// demangledBy returns what a reference tool makes of each name.
func demangledBy(t *testing.T, names []string, tool string, flags ...string) []string {
	t.Helper()
	command := exec.Command(fixture.Tool(t, tool), flags...)
	command.Stdin = strings.NewReader(strings.Join(names, "\n"))
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(output), "\n")[:len(names)]
}

func TestDemangleSpellsCPlusPlusAsLLVM(t *testing.T) {
	names := append([]string{
		"_ZSt4swapIjENSt9enable_ifIXsr6__and_ISt6__not_ISt15__is_tuple_likeIT_EESt21is_move_constructibleIS3_ESt18is_move_assignableIS3_EEE5valueEvE4typeERS3_SC_",
		"_Z1fIiEN2ifIXaasrT_1antsrS1_1bEE4typeEv",
		"_ZThn8_N1AI1BIiEErsEi", "_ZTV1A", "_GLOBAL__sub_I_main.cpp", "_Zbroken", "main",
	}, plainNames[:len(plainNames)-1]...) // In the last, LLVM 14 takes T_ from the wrong template.
	for _, listing := range []string{"gcc/demo.nm", "lld/demo.nm", "asan/demo.nm"} {
		for word := range bytes.FieldsSeq(fixture.Bytes(t, "program/debug/"+listing)) {
			if bytes.HasPrefix(word, []byte("_ZN")) && !bytes.ContainsAny(word, "@X") {
				names = append(names, string(word))
			}
		}
	}
	for i, want := range demangledBy(t, names, "llvm-cxxfilt-14") {
		if got := Demangle(names[i]); got != want {
			t.Errorf("%s:\n got %s\nwant %s", names[i], got, want)
		}
	}
}

func TestDemangleOtherNames(t *testing.T) {
	for name, want := range map[string]string{
		"_ZN5books6ledger13gr$uf6$$udf$e17h0123456789abcdefE":    "books::ledger::größe",
		"_ZN1a10$u1d11e$_x17h0000000000000000E.llvm.123":         "a::𝄞_x",
		"_ZN27_$LT$a..B$u20$as$u20$c$GT$x1f17h0123456789abcdefE": "<a::B as c>x::f",
		"_ZN1a8$LT$$zz$17h0123456789abcdefE":                     "a::<$zz$",
		"_RNvNtCs1234_7mycrate3foo3bar.llvm.9":                   "mycrate::foo::bar",
		"?step@orbit@@YAII@Z":                                    "orbit::step",
		"_Znwm@plt":                                              "operator new(unsigned long)@plt",
		"_ZSt9terminatev@@GLIBCXX_3.4":                           "std::terminate()@@GLIBCXX_3.4",
		"":                                                       "",
	} {
		if got := Demangle(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestDemangleLeavesNamesThatOnlyLookMangled(t *testing.T) {
	for _, name := range []string{
		"_R", "_Reset", "_RAISE_SYNTAX_ERROR_INVALID_TARGET", "_RTC_Initialize", "_RC4_init", "_RINT", "_RNG2_seed",
		"_Z", "_Zero", "_ZN3foo", "___Zone", "?", "?what",
	} {
		if got := Demangle(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

// The OCaml names with "__" are ocamlopt 4.13's, spelled by the rules of perf's demangler. The JVM's follow its specification.
func TestDemangleOCamlAndJVM(t *testing.T) {
	for name, want := range map[string]string{
		"camlStdlib__List__map_236":         "Stdlib.List.map_236",
		"camlMy_shop__$3e$3e$3d_151":        "My_shop.>>=_151",
		"camlMy_shop.go$27_155":             "My_shop.go'_155",
		"camlStdlib__List$add_7":            "Stdlib.List.add_7",
		"Ljava/util/HashMap;::get":          "java.util.HashMap.get",
		"LShop$Cart;::<init>":               "Shop$Cart.<init>",
		"La/B;put([[ILjava/lang/String;Z)V": "a.B.put(int[][], java.lang.String, boolean)",
		"La/B;::c()V->La/D;::e":             "a.B.c()->a.D.e",
		"La/B;::c in La/D;::e":              "a.B.c in a.D.e",
	} {
		if got := Demangle(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	for _, name := range []string{"caml_apply2", "camlZip_inflate", "caml", "L", "Load;save", "LazyCompile:*a;::b", "La;b(Q)V", "La;::b->"} {
		if got := Demangle(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestDemangleLeavesOutsizedNamesAlone(t *testing.T) {
	doubling := "_Z1f1AIiE"
	for _, previous := range "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY" {
		doubling += "S_IS" + string(previous) + "_S" + string(previous) + "_E"
	}
	for _, name := range []string{doubling, "_Z1f" + strings.Repeat("P", MaxName-5) + "i"} {
		if got := Demangle(name); got != name {
			t.Errorf("a name of %d bytes became one of %d", len(name), len(got))
		}
	}
}

func FuzzDemangle(f *testing.F) {
	for _, name := range plainNames {
		if _, ok := itanium.Demangle(name); !ok {
			f.Errorf("the short cut declines %s", name)
		}
		f.Add(name)
	}
	f.Add("_ZN5books6ledger13gr$uf6$$udf$e17h0123456789abcdefE")
	f.Add("_RINvNtC3std3mem8align_ofjE")
	f.Fuzz(func(t *testing.T, name string) {
		if got := Demangle(name); (got == "") != (name == "") || len(got) > MaxName+len(name) {
			t.Errorf("%q gives %d bytes", name, len(got))
		}
	})
}
