#!/bin/sh
# Rebuilds this case. A new recording has other counts, so case.json must then be updated.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=/opt/demo2/catalog
rm -rf "$work" && mkdir -p "$work" && cp "$here"/*.c "$work" && cd "$work"
CFLAGS="-O2 -g -ffile-prefix-map=$work=."

gcc $CFLAGS -pthread catalog.c -o catalog.full -ljemalloc
objcopy --only-keep-debug catalog.full catalog.debug
strip -o catalog catalog.full
MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0,prof_prefix:jeprof ./catalog
mv jeprof.*.f.heap catalog.heap
MALLOC_CONF=prof:true,prof_final:true,prof_accum:true,lg_prof_sample:15,prof_prefix:jeprof ./catalog
mv jeprof.*.f.heap sampled.heap
mv catalog stripped && cp catalog.full catalog
jeprof --text --show_bytes "$work/catalog" catalog.heap > jeprof.txt
for metric in inuse_space alloc_space inuse_objects alloc_objects; do
	jeprof --text --show_bytes --$metric "$work/catalog" sampled.heap > sampled.$metric.txt
done
mv stripped catalog

install -m 644 catalog.heap catalog catalog.debug jeprof.txt sampled.* "$here"
