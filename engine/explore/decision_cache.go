package explore

import (
	"math"
	"slices"
)

// A test is a slot, whose result is its cell, or one of these.
const (
	allKeysTest uint32 = math.MaxUint32 - iota
	// expiringKeysTest is for a move of the clock.
	expiringKeysTest
)

const leafFlag = 1 << 31

// decisionCache memoizes a function of a state by only the keys that it read. Each root has a decision tree, whose nodes test one key.
type decisionCache struct {
	roots, edges uint64Map
	// tests is by node.
	tests []uint32
}

// decisionQuery has the root that the rest of the state selects, the state's keys, and how far the clock moves.
type decisionQuery struct {
	root    uint64
	elapsed int64
	keysID  uint32
}

func newDecisionCache() decisionCache {
	return decisionCache{roots: newUint64Map(), edges: newUint64Map()}
}

func (c *decisionCache) estimateSize() int64 {
	return c.roots.estimateSize() + c.edges.estimateSize() + 4*int64(cap(c.tests))
}

func (c *decisionCache) makeEdgeKey(e *keyEditor, q *decisionQuery, node uint32) uint64 {
	result := q.keysID
	if test := c.tests[node]; test == expiringKeysTest {
		result = e.selectExpiring(q.keysID, q.elapsed)
	} else if test != allKeysTest {
		result = e.get(q.keysID, test)
	}
	return uint64(node)<<32 | uint64(result)
}

func (c *decisionCache) lookup(e *keyEditor, q *decisionQuery) (value uint32, found bool) {
	node, found := c.roots.get(q.root)
	depth := int64(0)
	for ; found && node&leafFlag == 0; depth++ {
		node, found = c.edges.get(c.makeEdgeKey(e, q, node))
	}
	e.cost += depth / 4
	return node &^ leafFlag, found
}

// store adds a value that lookup lacks.
func (c *decisionCache) store(e *keyEditor, q *decisionQuery, tests []uint32, value uint32) {
	if slices.Contains(tests, allKeysTest) {
		tests = []uint32{allKeysTest}
	} else if q.elapsed > 0 {
		tests = slices.Concat([]uint32{expiringKeysTest}, tests)
	}
	table, key := &c.roots, q.root
	var passed []uint32
	for node, found := table.get(key); found; node, found = table.get(key) {
		passed, table, key = append(passed, c.tests[node]), &c.edges, c.makeEdgeKey(e, q, node)
	}
	for _, test := range tests {
		if !slices.Contains(passed, test) {
			node := uint32(len(c.tests))
			c.tests = append(c.tests, test)
			table.put(key, node)
			table, key = &c.edges, c.makeEdgeKey(e, q, node)
		}
	}
	table.put(key, value|leafFlag)
}
