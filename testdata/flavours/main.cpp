#include "shared.h"

volatile unsigned sink;

namespace sample {
namespace {

APART unsigned cloned(unsigned x, unsigned constant) { return stir(x) + constant; }

// Inlined once and, through its address, also kept apart.
INLINE unsigned twice(unsigned x) { return stir(x + sink); }
unsigned (*volatile pointer)(unsigned) = twice;

APART unsigned split(unsigned x) {
  if (sink == 77) {
    complain(stir(x));
    complain(sink + 1);
  }
  return twice(x) + pointer(x);
}

}  // namespace

auto global_lambda = [](unsigned x) APART { return stir(x) + 5; };

unsigned run(unsigned n) {
  struct Local {
    static APART unsigned method(unsigned x) { return stir(x) - 9; }
  };
  auto lambda = [n](unsigned x) APART { return Pair<unsigned>{x, n}.blend(); };
  Counter counter(n);
  for (unsigned i = 0; i < n; i++) {
    counter.add(cloned(i, 7) + split(i) + lambda(i) + Local::method(i) + global_lambda(i));
  }
  return fold(Pair<unsigned>{n, counter.total}, sink);
}

}  // namespace sample

extern "C" void _start() {
  for (;;) sink = sample::run(sink);
}
