// Package choice lets a simulator decide what Redis and Lua leave to chance, so that a search can try each alternative.
package choice

// Chooser resolves choice points. Where there is no Chooser, or it declines, the seeded generator or the default order decides.
type Chooser interface {
	// ChooseIndex picks a value in [0, count). The caller's generator must not advance when chosen is true.
	ChooseIndex(count int64) (index int64, chosen bool)
	// ChooseFraction picks a value in [0, 1), under the same rule.
	ChooseFraction() (fraction float64, chosen bool)
	// ChooseVariant picks one of count behaviours, where 0 is the default.
	ChooseVariant(count int) int
	// IsOrderReversed reports whether this run reverses every order that Redis leaves unspecified.
	// Call it only where the order can show: with at least two elements.
	IsOrderReversed() bool
}
