package folded

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/marks"
)

// A node is a path of names. Stacks that differ only in addresses, lines or modules share one.
type node struct {
	name     string
	weight   int64
	children []*node
}

type edge struct {
	parent *node
	name   string
}

func write(w io.Writer, p *profile.Profile) error {
	root := tree(p)
	if root.weight != 0 {
		root.children = append(root.children, &node{name: noStack, weight: root.weight})
	}
	var line []byte
	var visit func(parent *node, length int) error
	visit = func(parent *node, length int) error {
		slices.SortFunc(parent.children, func(a, b *node) int { return cmp.Compare(a.name, b.name) })
		for _, n := range parent.children {
			line = append(line[:length], n.name...)
			end := len(line)
			if n.weight != 0 {
				line = append(strconv.AppendInt(append(line, ' '), n.weight, 10), '\n')
				if _, err := w.Write(line); err != nil {
					return err
				}
			}
			line = append(line[:end], ';')
			if err := visit(n, end+1); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 0)
}

func tree(p *profile.Profile) *node {
	names := make([]string, len(p.Funcs))
	edges := map[edge]*node{}
	nodes := make([]*node, len(p.Stacks))
	nodes[0] = &node{}
	var sites []profile.Site
	for id := 1; id < len(p.Stacks); id++ {
		parent := nodes[p.Stacks[id].Parent]
		sites = slices.AppendSeq(sites[:0], p.Chain(p.Stacks[id].Frame))
		for _, site := range slices.Backward(sites) {
			if names[site.Func] == "" {
				names[site.Func] = escape(marks.Label(p, site.Func))
			}
			key := edge{parent, names[site.Func]}
			if parent = edges[key]; parent == nil {
				parent = &node{name: key.name}
				edges[key], key.parent.children = parent, append(key.parent.children, parent)
			}
		}
		nodes[id] = parent
	}
	for sample, weight := range p.Samples.Weights[p.DefaultMetric] {
		nodes[p.Samples.Stack[sample]].weight += weight
	}
	return nodes[0]
}

// escape replaces what would end a frame or a line, since the format cannot quote.
// The colon for a semicolon is the choice of the stackcollapse scripts.
func escape(name string) string {
	name = strings.Map(func(r rune) rune {
		switch {
		case r == ';':
			return ':'
		case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
			return ' '
		}
		return r
	}, name)
	return cmp.Or(strings.TrimSpace(name), "(unnamed)")
}
