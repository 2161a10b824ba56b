package sim

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/message"
	"txlab/engine/resp"
)

// A schedule writes a repeat as "100*( tick worker.2 )".
const repeatOpener, repeatCloser = "*(", ")"

// FormatSchedule writes a schedule's words as one line that ParseSchedule reads, with long repeats folded.
func FormatSchedule(words []string) string {
	const minSavedWords, maxPeriod = 8, 32
	var parts []string
	for len(words) > 0 {
		bestPeriod, bestCount := 1, 1
		for period := 1; period <= min(maxPeriod, len(words)/2); period++ {
			count := 1
			for (count+1)*period <= len(words) && slices.Equal(words[:period], words[count*period:][:period]) {
				count++
			}
			if saved := (count - 1) * period; saved >= minSavedWords && saved > (bestCount-1)*bestPeriod {
				bestPeriod, bestCount = period, count
			}
		}
		part := resp.Join(words[:bestPeriod])
		if bestCount > 1 {
			part = strconv.Itoa(bestCount) + repeatOpener + " " + part + " " + repeatCloser
		}
		parts, words = append(parts, part), words[bestPeriod*bestCount:]
	}
	return strings.Join(parts, " ")
}

func (m *Model) expandRepeats(words []string) (expanded []string, _ error) {
	for len(words) > 0 {
		digits, isOpener := strings.CutSuffix(words[0], repeatOpener)
		count, err := strconv.ParseUint(digits, 10, 31)
		if _, isLabel := m.clientByLabel[words[0]]; isLabel || !isOpener || err != nil {
			expanded, words = append(expanded, words[0]), words[1:]
			continue
		}
		end := slices.Index(words, repeatCloser)
		if end < 0 {
			return nil, message.New("sim.unbalancedRepeat")
		}
		if len(expanded)+int(count)*(end-1) > MaxActions {
			return nil, ErrTooManyActions
		}
		expanded, words = append(expanded, slices.Repeat(words[1:end], int(count))...), words[end+1:]
	}
	return expanded, nil
}
