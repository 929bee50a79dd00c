// Package cpuprofile reads V8's CPU profiles: the .cpuprofile files of Node, Deno and DevTools, and those inside a trace.
package cpuprofile

import (
	"fmt"
	"math"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads the Profile object of the DevTools protocol, alone or as Profiler.stop returns it.
var Format = profile.Format{Name: "V8 CPU profile", Sniff: sniff, Read: read}

const maxNodes = 5_000_000

func sniff(head input.Head) bool {
	s := jsonscan.Head(head)
	return s.Peek() == '{' && sniffProfile(s)
}

func sniffProfile(s *jsonscan.Scanner) bool {
	for key := range s.Object() {
		switch string(key) {
		case "profile":
			if sniffProfile(s) {
				return true
			}
		case "timeDeltas":
			return true
		case "nodes":
			for range s.Array() {
				for key := range s.Object() {
					if string(key) == "callFrame" {
						return true
					}
				}
			}
		}
	}
	return false
}

// A document is a file as it was streamed. Times are in microseconds.
type document struct {
	nodes []node
	edges []edge
	// lines and columns have the place of each sample, which only a trace tells.
	samples, timeDeltas, lines, columns []float64
	startTime, endTime                  float64
}

// An edge joins two nodes, by their ids.
type edge struct{ parent, child int64 }

// A node is a place in the call tree.
type node struct {
	id, hitCount int64
	name, url    string
	// line and column count from 1, and are 0 when unknown.
	line, column uint32
	ticks        []lineTicks
}

// lineTicks is how many of a node's own samples fell on a line.
type lineTicks struct {
	line  uint32
	count int64
}

func (d *document) decode(s *jsonscan.Scanner) {
	for key := range s.Object() {
		d.decodeMember(s, key)
	}
}

func (d *document) decodeMember(s *jsonscan.Scanner, key []byte) {
	switch string(key) {
	case "profile", "cpuProfile":
		d.decode(s)
	case "nodes":
		for range s.Array() {
			d.decodeNode(s)
		}
	case "samples":
		d.samples = s.Numbers(nil, nil)
	case "timeDeltas":
		d.timeDeltas = s.Numbers(nil, nil)
	case "lines":
		d.lines = s.Numbers(nil, nil)
	case "columns":
		d.columns = s.Numbers(nil, nil)
	case "startTime":
		d.startTime = float64(s.Int())
	case "endTime":
		d.endTime = float64(s.Int())
	}
}

func (d *document) decodeNode(s *jsonscan.Scanner) {
	var n node
	var children []float64
	parent := math.NaN()
	for key := range s.Object() {
		switch string(key) {
		case "id":
			n.id = s.Int()
		case "hitCount":
			n.hitCount = build.Weight(s.Number())
		case "callFrame":
			n.decodeCallFrame(s)
		case "children":
			children = s.Numbers(nil, nil)
		case "parent":
			parent = s.Number()
		case "positionTicks":
			for range s.Array() {
				n.ticks = append(n.ticks, decodeTicks(s))
			}
		}
	}
	if len(d.nodes) == maxNodes {
		s.Fail(fmt.Errorf("its call tree is %w of 5 million nodes", input.ErrLimit))
	}
	if s.Err() != nil {
		return
	}
	d.nodes = append(d.nodes, n)
	for _, child := range children {
		d.edges = append(d.edges, edge{n.id, int64(child)})
	}
	if !math.IsNaN(parent) {
		d.edges = append(d.edges, edge{int64(parent), n.id})
	}
}

func (n *node) decodeCallFrame(s *jsonscan.Scanner) {
	for key := range s.Object() {
		switch string(key) {
		case "functionName":
			n.name = s.String()
		case "url":
			n.url = s.String()
		case "lineNumber":
			n.line = uint32(max(s.Int()+1, 0))
		case "columnNumber":
			n.column = uint32(max(s.Int()+1, 0))
		}
	}
}

func decodeTicks(s *jsonscan.Scanner) (t lineTicks) {
	for key := range s.Object() {
		switch string(key) {
		case "line":
			t.line = uint32(max(s.Int(), 0))
		case "ticks":
			t.count = s.Int()
		}
	}
	return t
}
