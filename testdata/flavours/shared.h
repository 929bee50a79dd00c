#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))

extern volatile unsigned sink;

namespace sample {

template <class T> INLINE T stir(T x) {
  sink = x;
  return x * 31 + (x >> 3);
}

template <class T> struct Pair {
  T first, second;
  INLINE T blend() const { return stir(first) ^ stir(second); }
};

// Both units have a copy, and the linker keeps one.
template <class T> APART T fold(Pair<T> pair, unsigned rounds) {
  while (rounds--) pair.first += pair.blend();
  return pair.first;
}

struct Counter {
  unsigned total;
  Counter(unsigned start);
  unsigned add(unsigned amount);
};

__attribute__((cold)) void complain(unsigned code);

}  // namespace sample
