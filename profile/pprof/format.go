// Package pprof reads and writes pprof's protocol buffer, and reads the older CPU and heap
// profiles of gperftools and jemalloc.
//
// It does not use github.com/google/pprof/profile, which is its tests' reference. That package
// compiles regular expressions at start-up, which every page would pay for in size and time,
// holds a whole file in memory, and makes heap objects for each sample.
package pprof

import "github.com/symdrop/symdrop/profile"

// Format reads profile.proto, as Go, pprof and many other profilers write it.
var Format = profile.Format{Name: "pprof profile", Sniff: sniff, Read: read}

// GperftoolsFormat reads binary CPU profiles and text heap profiles.
var GperftoolsFormat = profile.Format{Name: "gperftools profile", Sniff: sniffGperftools, Read: readGperftools}

// JemallocFormat reads the heap_v2 profiles of jemalloc 4 and later.
var JemallocFormat = profile.Format{Name: "jemalloc heap profile", Sniff: jemallocHeap.sniff, Read: readJemalloc}

// Export writes profile.proto with every metric.
var Export = profile.Export{
	Name:       "pprof",
	Extensions: []string{".pb.gz", ".pprof", ".pb"},
	MediaType:  "application/octet-stream",
	Write:      write,
}
