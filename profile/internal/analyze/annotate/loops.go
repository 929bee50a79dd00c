package annotate

import (
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab/machine"
)

// A loop is a cycle in the flow of control. A jump backwards is not enough: compilers move rare paths to the end of
// a function, and those jump back without repeating anything. This is Havlak's method: an edge to an ancestor in
// a depth-first search closes a loop, whose body is the descendants of that head from which the edge can be reached.

// A node is an instruction. One more stands for the targets of all indirect jumps.
type node struct {
	successors, predecessors []int32
	// order is the node's position in the search, from 1, and last is that of its last descendant.
	order, last int32
	// head is the head of the innermost loop around the node, other than its own, or -1.
	// merged leads, in one step or several, to the head of the outermost loop that has been found around it.
	head, merged int32
	isHead       bool
}

func markLoops(list []Instruction, decoded []machine.Instruction) {
	nodes := flowOf(list, decoded)
	visited := search(nodes, list)
	for i := len(visited) - 1; i >= 0; i-- {
		gatherLoop(nodes, visited[i])
	}
	depths := make([]int, len(nodes))
	for _, id := range visited {
		n := &nodes[id]
		if n.head >= 0 {
			depths[id] = depths[n.head]
		}
		if n.isHead {
			depths[id]++
		}
		if int(id) < len(list) {
			list[id].Loop, list[id].LoopHead = depths[id], n.isHead
		}
	}
}

func isPadding(instruction Instruction) bool {
	text := strings.TrimLeft(instruction.Text, "dat16cs ") // Long ones have prefixes.
	return strings.HasPrefix(text, "nop") || text == "int3" || text == "xchg %ax,%ax"
}

func flowOf(list []Instruction, decoded []machine.Instruction) []node {
	nodes, anywhere := make([]node, len(list)+1), len(list)
	link := func(from, to int) {
		nodes[from].successors = append(nodes[from].successors, int32(to))
		nodes[to].predecessors = append(nodes[to].predecessors, int32(from))
	}
	for i, one := range decoded {
		if one.Jumps && one.Indirect {
			link(i, anywhere)
		} else if target := list[i].Target; one.Jumps && target >= list[0].Address {
			if to := sort.Search(len(list), func(j int) bool { return list[j].Address >= target }); to < len(list) {
				link(i, to)
			}
		}
	}
	// Code that nothing is seen to reach is taken for the cases of a switch, unless it is padding.
	for i := range list {
		if i > 0 && len(nodes[i].predecessors) == 0 {
			if isPadding(list[i]) {
				continue
			}
			link(anywhere, i)
		}
		if !decoded[i].Stops && i+1 < len(list) {
			link(i, i+1)
		}
	}
	return nodes
}

// search numbers the nodes depth first, from the entry and then from whatever is left, and returns them in that order.
func search(nodes []node, list []Instruction) (visited []int32) {
	var path []int32
	enter := func(id int32) {
		visited, path = append(visited, id), append(path, id)
		nodes[id].order, nodes[id].head, nodes[id].merged = int32(len(visited)), -1, id
	}
	for root := range list {
		if nodes[root].order == 0 {
			enter(int32(root))
		}
		for len(path) > 0 {
			n := &nodes[path[len(path)-1]]
			if len(n.successors) == 0 {
				n.last, path = int32(len(visited)), path[:len(path)-1]
				continue
			}
			next := n.successors[0]
			if n.successors = n.successors[1:]; nodes[next].order == 0 {
				enter(next)
			}
		}
	}
	return visited
}

// gatherLoop finds the loop that begins at head, if any. The loops within it must have been found.
func gatherLoop(nodes []node, head int32) {
	h := &nodes[head]
	for pending := []int32{head}; len(pending) > 0; pending = pending[1:] {
		for _, id := range nodes[pending[0]].predecessors {
			if order := nodes[id].order; order < h.order || order > h.last {
				continue
			}
			for nodes[id].merged != id {
				nodes[id].merged = nodes[nodes[id].merged].merged
				id = nodes[id].merged
			}
			if h.isHead = true; id != head {
				nodes[id].head, nodes[id].merged, pending = head, head, append(pending, id)
			}
		}
	}
}
