#include "shared.h"

namespace sample {

#ifdef DISCARDED
// Never called. Left at address 0, it is long enough to cover all the live code.
void discarded() {
  sink = stir(sink);
  asm volatile(".fill 0x5000, 1, 0x90");
  sink = stir(sink);
}
#endif

Counter::Counter(unsigned start) : total(stir(start)) {}

APART unsigned Counter::add(unsigned amount) {
  total += fold(Pair<unsigned>{amount, total}, sink);
  return Pair<unsigned short>{(unsigned short)total, 3}.blend();
}

APART void complain(unsigned code) { sink = stir(code); }

}  // namespace sample
