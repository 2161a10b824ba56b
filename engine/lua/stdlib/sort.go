package stdlib

import "txlab/engine/lua"

// sorter is a median-of-three quicksort that compares elements in the order that Lua 5.1 does, so that ties
// are ordered as in Redis and an inconsistent order fails in the same way.
type sorter struct {
	call       *lua.Call
	table      *lua.Table
	comparator *lua.Function // nil for <
}

func tableSort(c *lua.Call) int {
	s := sorter{call: c, table: c.CheckTable(1)}
	if !lua.IsNil(c.Arg(2)) {
		s.comparator = c.CheckFunction(2)
	}
	s.sort(1, s.table.Len())
	return 0
}

func (s *sorter) less(a, b lua.Value) bool {
	s.call.ChargeSteps(1)
	if s.comparator == nil {
		return s.call.Less(a, b)
	}
	return lua.IsTruthy(s.call.Call1(s.comparator, a, b))
}

func (s *sorter) swap(i, j int) {
	first, second := s.table.GetInt(i), s.table.GetInt(j)
	s.call.RawSetInt(s.table, i, second)
	s.call.RawSetInt(s.table, j, first)
}

// orderPair puts two elements in order, and reports whether they had to move.
func (s *sorter) orderPair(lowIndex, highIndex int) bool {
	isOutOfOrder := s.less(s.table.GetInt(highIndex), s.table.GetInt(lowIndex))
	if isOutOfOrder {
		s.swap(lowIndex, highIndex)
	}
	return isOutOfOrder
}

// sort recurses only into the smaller side, which keeps the stack shallow.
func (s *sorter) sort(low, high int) {
	for low < high {
		s.orderPair(low, high)
		middle := (low + high) / 2
		if high-low > 1 && !s.orderPair(low, middle) {
			s.orderPair(middle, high)
		}
		if high-low <= 2 {
			return
		}
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition returns where the pivot ends up. The elements at low and high stop the scans of a valid order.
func (s *sorter) partition(low, pivotIndex, high int) int {
	pivot := s.table.GetInt(pivotIndex)
	s.swap(pivotIndex, high-1)
	for left, right := low+1, high-2; ; left, right = left+1, right-1 {
		for ; s.less(s.table.GetInt(left), pivot); left++ {
			s.checkBounds(left <= high)
		}
		for ; s.less(pivot, s.table.GetInt(right)); right-- {
			s.checkBounds(right >= low)
		}
		if right < left {
			s.swap(high-1, left)
			return left
		}
		s.swap(left, right)
	}
}

func (s *sorter) checkBounds(isInBounds bool) {
	if !isInBounds {
		s.call.Errorf("invalid order function for sorting")
	}
}
