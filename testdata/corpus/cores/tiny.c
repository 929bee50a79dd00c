/* Faults three calls deep, with no library. */
int *volatile nowhere = (int *)0x45;

__attribute__((noinline)) int store(int value) {
  *nowhere = value;
  return value;
}

static inline int twice(int value) { return 2 * store(value); }

__attribute__((noinline)) int count(int depth) {
  volatile int kept[4] = {depth};
  return (depth > 0 ? count(depth - 1) : twice(7)) + kept[0];
}

void _start(void) {
  for (;;) count(2);
}
