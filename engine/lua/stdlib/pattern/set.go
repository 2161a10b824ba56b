package pattern

type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b>>6]&(1<<(b&63)) != 0 }

func (s *byteSet) addRange(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s[b>>6] |= 1 << (b & 63)
	}
}

func (s *byteSet) addAll(other *byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// escapes holds what % followed by each byte matches: a class of the C locale, or the byte itself.
var escapes = func() (sets [256]byteSet) {
	for b := range sets {
		sets[b].addRange(byte(b), byte(b))
	}
	for letter, ranges := range map[byte]string{
		'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'l': "az", 'p': "!/:@[`{~",
		's': "\t\r  ", 'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
	} {
		var class byteSet
		for ; ranges != ""; ranges = ranges[2:] {
			class.addRange(ranges[0], ranges[1])
		}
		sets[letter], sets[letter-'a'+'A'] = class, class.complement()
	}
	return sets
}()

// parseSet reads the item at the start of pattern that stands for one byte.
func parseSet(pattern string) (set byteSet, rest string, syntaxError Error) {
	switch pattern[0] {
	case '.':
		return set.complement(), pattern[1:], ""
	case '%':
		if len(pattern) == 1 {
			return set, "", "malformed pattern (ends with '%')"
		}
		return escapes[pattern[1]], pattern[2:], ""
	case '[':
		return parseBrackets(pattern[1:])
	}
	set.addRange(pattern[0], pattern[0])
	return set, pattern[1:], ""
}

func parseBrackets(pattern string) (set byteSet, rest string, syntaxError Error) {
	negated := pattern != "" && pattern[0] == '^'
	if negated {
		pattern = pattern[1:]
	}
	end := 0
	for ; end < len(pattern) && (end == 0 || pattern[end] != ']'); end++ {
		if pattern[end] == '%' {
			end++
		}
	}
	if end >= len(pattern) {
		return set, "", "malformed pattern (missing ']')"
	}
	for i := 0; i < end; i++ {
		switch {
		case pattern[i] == '%':
			i++
			set.addAll(&escapes[pattern[i]])
		case i+2 < end && pattern[i+1] == '-':
			set.addRange(pattern[i], pattern[i+2])
			i += 2
		default:
			set.addRange(pattern[i], pattern[i])
		}
	}
	if negated {
		set = set.complement()
	}
	return set, pattern[end+1:], ""
}
