package keyspace

import (
	"bytes"
	"encoding/binary"
)

// Redis indexes a stream's nodes in a radix tree, whose size XINFO reports. Nothing here is stored so, but the size is kept.
// The tree has a node at its root and wherever a key ends, and one at each fork and at the start of each of its branches.

// radixKey is the first ID of a stream's node.
type radixKey [16]byte

func (n *streamNode) radixKey() (key radixKey) {
	binary.BigEndian.PutUint64(key[:], n.first.Time)
	binary.BigEndian.PutUint64(key[8:], n.first.Sequence)
	return key
}

// RadixTree returns the keys and nodes of the tree.
func (s *Stream) RadixTree() (keys, nodes int) { return s.nodes.count, 1 + s.radixNodes }

// measureCommonPrefix returns the length of the prefix that two different keys, given by their positions, have in common.
func (s *Stream) measureCommonPrefix(i, j int) (n int) {
	for a, b := s.nodes.at(i).radixKey(), s.nodes.at(j).radixKey(); a[n] == b[n]; {
		n++
	}
	return n
}

// branchesAt reports whether the path to one key forks at a depth, leaving another key aside.
func (s *Stream) branchesAt(index, depth, excludedIndex int) bool {
	key := s.nodes.at(index).radixKey()
	findFirstAbove := func(order int) int {
		return s.nodes.search(func(n *streamNode) bool {
			other := n.radixKey()
			return bytes.Compare(other[:depth], key[:depth]) > order
		})
	}
	first, last := findFirstAbove(-1), findFirstAbove(0)-1
	if first == excludedIndex {
		first++
	} else if last == excludedIndex {
		last--
	}
	return first < last && s.measureCommonPrefix(first, last) == depth
}

// countRadixNodesAddedBy counts the nodes that the tree would lose with one of its keys.
func (s *Stream) countRadixNodesAddedBy(index int) int {
	fork, sibling := -1, 0
	for _, other := range [...]int{index - 1, index + 1} {
		if 0 <= other && other < s.nodes.count && s.measureCommonPrefix(index, other) > fork {
			fork, sibling = s.measureCommonPrefix(index, other), other
		}
	}
	if fork < 0 {
		return 1
	}
	nodes, branchesAreKeys := 1, fork+1 == len(radixKey{})
	if !branchesAreKeys {
		nodes++
	}
	if s.branchesAt(sibling, fork, index) {
		return nodes
	}
	// The fork is removed, and so is the start of its other branch, unless they are nodes for another reason.
	if fork > 0 && !s.branchesAt(sibling, fork-1, index) {
		nodes++
	}
	if !branchesAreKeys && !s.branchesAt(sibling, fork+1, index) {
		nodes++
	}
	return nodes
}
