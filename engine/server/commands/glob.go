package commands

// MatchGlob matches as KEYS and PSUBSCRIBE do, in time bounded by the product of the two lengths.
func MatchGlob(pattern, text string) bool {
	if text == "" {
		return pattern == ""
	}
	p, t := 0, 0
	afterStar, starText := -1, 0
	for t < len(text) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			afterStar, starText = p, t
			if p == len(pattern) {
				return true
			}
			continue
		}
		if p < len(pattern) {
			if width, ok := matchByte(pattern[p:], text[t]); ok {
				p, t = p+width, t+1
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		starText++
		p, t = afterStar, starText
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte matches the pattern's first element, and returns that element's length.
func matchByte(pattern string, b byte) (width int, ok bool) {
	switch {
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == b
	case pattern[0] != '[':
		return 1, pattern[0] == b
	}
	i := 1
	negated := i < len(pattern) && pattern[i] == '^'
	if negated {
		i++
	}
	for ; i < len(pattern); i++ {
		switch {
		case pattern[i] == '\\' && i+1 < len(pattern):
			i++
			ok = ok || pattern[i] == b
		case pattern[i] == ']':
			return i + 1, ok != negated
		case i+2 < len(pattern) && pattern[i+1] == '-':
			// Redis compares the ends of a range as signed bytes.
			from, to := int8(pattern[i]), int8(pattern[i+2])
			ok = ok || min(from, to) <= int8(b) && int8(b) <= max(from, to)
			i += 2
		default:
			ok = ok || pattern[i] == b
		}
	}
	return i, ok != negated
}
