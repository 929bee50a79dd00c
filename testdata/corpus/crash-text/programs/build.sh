#!/bin/sh
# Builds ledger and its variants. Stripped files go to /opt/demo/ledger/{bin,lib}, debug files to
# /opt/demo/ledger/debug; those beside this script are copies. Made on Debian 12 (gcc 12, clang 14, rustc 1.95).
set -eu
P=/opt/demo/ledger
mkdir -p $P/src $P/bin $P/lib/lld $P/debug/lld $P/debug/android
cd "$(dirname "$0")"
cp ./*.c ./*.h ./*.cc ./*.rs ./*.java $P/src
cp payroll.go.txt $P/src/main.go
cd $P/src
F="-O2 -g -ffile-prefix-map=$PWD=$P/src"
L="-L$P/lib -ltally -Wl,-rpath,$P/lib -pthread"
split() { llvm-objcopy --only-keep-debug "$1" "$P/debug/${2:-}$(basename "$1").debug"; llvm-strip "$1"; }

gcc $F -fPIC -shared rules.c tally.c -o $P/lib/libtally.so; split $P/lib/libtally.so
gcc $F -fPIC -shared -fuse-ld=lld rules.c tally.c -o $P/lib/lld/libtally.so; split $P/lib/lld/libtally.so lld/
gcc $F -c rules.c ledger.c
gcc rules.o ledger.o $L -o $P/bin/ledger; split $P/bin/ledger
gcc -no-pie rules.o ledger.o $L -o $P/bin/fixed; split $P/bin/fixed
g++ -O2 -DWITH_GLOG rules.o ledger.o handlers.cc $L -lglog -o $P/bin/ledger-glog; split $P/bin/ledger-glog
g++ -O2 -DWITH_ABSL rules.o ledger.o handlers.cc $L -labsl_failure_signal_handler -labsl_symbolize -labsl_stacktrace \
	-o $P/bin/ledger-absl
split $P/bin/ledger-absl
g++ -O2 -DWITH_BOOST rules.o ledger.o handlers.cc $L -ldl -o $P/bin/ledger-boost; split $P/bin/ledger-boost

J=$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")
gcc $F -fdebug-prefix-map="$J"=/opt/demo/jdk -fno-omit-frame-pointer -fPIC -shared -I"$J/include" -I"$J/include/linux" \
	rules.c tally.c tally_jni.c -o $P/lib/libtallyjni.so; split $P/lib/libtallyjni.so
javac -d $P/lib Ledger.java

clang $F --target=aarch64-linux-android24 -fPIC -shared -nostdlib -fuse-ld=lld -Wl,--build-id=sha1 \
	rules.c tally.c firmware.c -o $P/debug/android/libtally.so
gcc $F -fno-pic -mcmodel=kernel -mno-red-zone -fno-asynchronous-unwind-tables -c tallymod.c
ld -r --build-id tallymod.o -o $P/debug/tally_mod.ko
arm-none-eabi-gcc $F -mcpu=cortex-m4 -mthumb -nostdlib -Wl,-Ttext=0x08000400,-Tdata=0x20000000,-e,meter_thread,-n \
	rules.c tally.c firmware.c -o $P/debug/zephyr.elf

R="-O -g --remap-path-prefix=$(rustc --print sysroot)=/opt/demo/rust"
rustc $R -C prefer-dynamic invoice.rs -o $P/bin/invoice; split $P/bin/invoice
rustc $R -C lto=fat invoice.rs -o $P/bin/invoice-static; split $P/bin/invoice-static
xz -f -9e -k $P/debug/invoice-static.debug
printf 'module payroll\n\ngo 1.22\n' > go.mod
CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o $P/bin/payroll main.go
