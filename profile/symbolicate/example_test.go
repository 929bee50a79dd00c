package symbolicate_test

import (
	"fmt"
	"log"
	"os"
	"path"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

func Example() {
	session := symbolicate.NewSession(symbolicate.Options{})
	for _, name := range []string{"perf-gcc/perf.data", "program/debug/gcc/libgeom.so.debug"} {
		data, err := os.ReadFile("../../testdata/corpus/" + name)
		if err != nil {
			log.Fatal(err)
		}
		if err := session.Add(symbolicate.Source{File: input.Bytes(name, data)}); err != nil {
			log.Fatal(err)
		}
	}
	result, err := session.Resolve(session.Profiles()[0])
	if err != nil {
		log.Fatal(err)
	}
	ranking, err := symbolicate.Top(result.Profile, symbolicate.TopOptions{By: "line"})
	if err != nil {
		log.Fatal(err)
	}
	hottest := ranking.Rows[0]
	fmt.Printf("%s:%d has %d of %d samples\n", path.Base(hottest.File), hottest.Line, hottest.Self, ranking.Total)
	// Output: geom.cpp:19 has 146 of 574 samples
}
