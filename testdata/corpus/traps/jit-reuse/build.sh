#!/bin/sh
# Rebuilds this case. A new recording has other counts, so case.json must then be updated from what this prints.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=/opt/demo2/jit
rm -rf "$work" && mkdir -p "$work" && cp "$here"/jit.c "$work" && cd "$work"

gcc -O1 jit.c -o jit
perf --buildid-dir "$work/cache" record --all-user -k mono -F 499 -e cpu-clock -o perf.data ./jit
perf --buildid-dir "$work/cache" inject --jit -i perf.data -o injected.data
perf --buildid-dir "$work/cache" report -i injected.data -n --stdio --sort dso,sym
# Overwrite the host name in the header with a neutral one of the same length.
H=$(uname -n) perl -0777 -pi -e 's/(?<=\x40\0\0\0)\Q$ENV{H}\E(?=\0)/"x" x length $ENV{H}/e' perf.data

install -m 644 perf.data "$here"
install -m 644 jit-*.dump "$here/jit.dump"
