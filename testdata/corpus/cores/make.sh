#!/bin/sh
# Makes the two cores, and gdb's backtraces of them.
set -eu
ulimit -c unlimited
echo 0 >/proc/self/coredump_filter
make_core() {
  "$2-gcc" -g -O1 -static -nostdlib -fno-stack-protector -funwind-tables -fdebug-prefix-map="$PWD=." -o "tiny-$1" tiny.c $4
  env -i "$(command -v "$3")" -s 128K "./tiny-$1" || true
  mv qemu_*.core "$1.core"
  gdb-multiarch -nx -batch -ex 'set backtrace past-entry' -ex 'bt 6' "tiny-$1" "$1.core" | grep '^#' | uniq >"$1.truth.txt"
  zstd -q -19 --rm -f "$1.core"
  rm -f core
}
make_core arm64 aarch64-linux-gnu qemu-aarch64 -Wl,-z,max-page-size=4096
make_core arm arm-linux-gnueabihf qemu-arm -Wl,--defsym,__aeabi_unwind_cpp_pr0=0,--defsym,__aeabi_unwind_cpp_pr1=0
# Without .debug_frame, only .ARM.exidx describes the frames.
arm-linux-gnueabihf-objcopy -R .debug_frame tiny-arm
