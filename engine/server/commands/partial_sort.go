package commands

import "slices"

// sortPrefix sorts at least the first count items. It is the quicksort of Bentley and McIlroy's "Engineering a Sort Function",
// which Redis uses where it needs only a prefix, so that items that compare equal end in the same order as there.
func sortPrefix[T any](items []T, count int, compare func(a, b T) int) {
	const minPartitioned = 7
	for len(items) >= minPartitioned && count > 0 {
		lessCount, greaterCount := partition(items, choosePivot(items, compare), compare)
		sortPrefix(items[:lessCount], count, compare)
		items, count = items[len(items)-greaterCount:], count-(len(items)-greaterCount)
	}
	if count > 0 {
		slices.SortStableFunc(items, compare)
	}
}

func choosePivot[T any](items []T, compare func(a, b T) int) int {
	findMedian := func(a, b, c int) int {
		isAscending, order := compare(items[a], items[b]) < 0, compare(items[b], items[c])
		switch {
		case isAscending && order < 0, !isAscending && order > 0:
			return b
		case isAscending == (compare(items[a], items[c]) < 0):
			return c
		}
		return a
	}
	middle, last, step := len(items)/2, len(items)-1, len(items)/8
	switch {
	case len(items) > 40:
		return findMedian(findMedian(0, step, 2*step), findMedian(middle-step, middle, middle+step), findMedian(last-2*step, last-step, last))
	case len(items) > 7:
		return findMedian(0, middle, last)
	}
	return middle
}

// partition moves the items that are less than the pivot to the start, and the greater ones to the end.
func partition[T any](items []T, pivot int, compare func(a, b T) int) (lessCount, greaterCount int) {
	swap := func(i, j, length int) {
		for k := range length {
			items[i+k], items[j+k] = items[j+k], items[i+k]
		}
	}
	swap(0, pivot, 1)
	// Items equal to the pivot gather before equalEnd and after equalStart, and then move to the middle.
	equalEnd, low, high, equalStart := 1, 1, len(items)-1, len(items)-1
	for low <= high {
		if order := compare(items[low], items[0]); order <= 0 {
			if low++; order == 0 {
				swap(equalEnd, low-1, 1)
				equalEnd++
			}
		} else if order := compare(items[high], items[0]); order >= 0 {
			if high--; order == 0 {
				swap(high+1, equalStart, 1)
				equalStart--
			}
		} else {
			swap(low, high, 1)
			low, high = low+1, high-1
		}
	}
	lessCount, greaterCount = low-equalEnd, equalStart-high
	leftLength, rightLength := min(equalEnd, lessCount), min(greaterCount, len(items)-1-equalStart)
	swap(0, low-leftLength, leftLength)
	swap(low, len(items)-rightLength, rightLength)
	return lessCount, greaterCount
}
