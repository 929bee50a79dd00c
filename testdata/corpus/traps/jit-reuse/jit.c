// A tiny JIT compiler for x86-64 that logs to a JIT dump. It puts three functions at one address in turn, and moves one.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// again: dec %rdi; jnz again; ret
static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
static FILE *dump;

static void put32(uint32_t value) { fwrite(&value, 4, 1, dump); }
static void put64(uint64_t value) { fwrite(&value, 8, 1, dump); }

static void record(uint32_t kind, uint32_t size) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  put32(kind), put32(16 + size), put64(now.tv_sec * 1000000000ull + now.tv_nsec);
}

static void load(char *at, uint64_t index, const char *name, uint32_t line) {
  memcpy(at, loop, sizeof loop);
  record(2, 16 + 2 * (16 + sizeof "prog.toy"));
  put64((uint64_t)at), put64(2);
  for (int i = 0; i < 2; i++) {
    put64((uint64_t)at + 5 * i), put32(line + i), put32(0);
    fwrite("prog.toy", sizeof "prog.toy", 1, dump);
  }
  record(0, 40 + strlen(name) + 1 + sizeof loop);
  put32(getpid()), put32(getpid()), put64((uint64_t)at), put64((uint64_t)at), put64(sizeof loop), put64(index);
  fwrite(name, strlen(name) + 1, 1, dump), fwrite(loop, sizeof loop, 1, dump);
}

static void move(char *from, char *to, uint64_t index) {
  memcpy(to, from, sizeof loop);
  record(1, 48);
  put32(getpid()), put32(getpid()), put64((uint64_t)to), put64((uint64_t)from), put64((uint64_t)to), put64(sizeof loop), put64(index);
}

static void run(char *at, long turns) { ((void (*)(long))at)(turns * 50000000); }

int main(void) {
  char name[32];
  sprintf(name, "jit-%d.dump", getpid());
  dump = fopen(name, "w+");
  mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
  put32(0x4a695444), put32(1), put32(40), put32(62), put32(0), put32(getpid()), put64(0), put64(0);
  char *code = mmap(0, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  load(code, 1, "first", 10), run(code, 1);
  load(code, 2, "second", 20), run(code, 2);
  move(code, code + 4096, 2);
  load(code, 3, "third", 30), run(code, 6), run(code + 4096, 2);
  return fclose(dump);
}
