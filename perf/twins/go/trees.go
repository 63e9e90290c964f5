// The twin of perf/workloads/trees.c.

package main

const (
	stretchDepth   = 21
	longLivedDepth = 20
	minDepth       = 4
	maxDepth       = 20
	depthStep      = 2
	leavesPerDepth = 1 << 24
)

type node struct{ left, right *node }

func makeTree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	left, right := makeTree(depth-1), makeTree(depth-1)
	return &node{left, right}
}

func (n *node) count() uint64 {
	if n.left == nil {
		return 1
	}
	return 1 + n.left.count() + n.right.count()
}

func runTrees(l load, t *tally) {
	halvings := l.halvings()
	t.checksum += makeTree(stretchDepth - halvings).count()
	longLived := makeTree(longLivedDepth - halvings)
	for depth := minDepth; depth <= maxDepth-halvings; depth += depthStep {
		for i := 0; i < leavesPerDepth>>halvings>>depth; i++ {
			t.checksum += makeTree(depth).count()
		}
	}
	t.checksum += longLived.count()
}
