//go:build unix

package process

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/session"
)

// A black box draws its tokens where txlab cannot see. So it runs twice on the same inputs, and a word in which the two runs differ
// is a token: it gets a stable name in requests, and each run's own value again in replies.

const minTokenLength, minNumberLength, minWordTokenLength = 6, 4, 16

const maxSuspension = 500 * time.Millisecond

var (
	wordPattern   = regexp.MustCompile(`[A-Za-z0-9+/_-]+=*`)
	uuidPattern   = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	numberPattern = regexp.MustCompile(`[0-9]+`)
	// labelPattern is a constant before a token, as in "job-" or "worker".
	labelPattern = regexp.MustCompile(`^(.{2,}[-_/]|[A-Za-z]{3,})`)
)

// runPair is a run and, once that turns out to be a black box, a second one in lockstep with it.
type runPair struct {
	primary, secondary *run
	// inputs are all so far, of which the second run has had secondaryInputCount.
	inputs              []client.Input
	secondaryInputCount int
	suspendedAt         time.Time
	tokens              []token
	// numericTokenCommand is the pending command, if one of its arguments is a number that was taken for a token.
	numericTokenCommand []string
	last                [2]client.Output
}

type token struct {
	name   string
	values [2]string
}

func (p *runPair) Close() {
	if p.primary.Close(); p.secondary != nil {
		p.secondary.Close()
	}
}

// Resume starts a black box again if it has been suspended for so long that a timeout of its own may have passed.
func (p *runPair) Resume(in *client.Input, out *client.Observation) error {
	if p.secondary != nil && time.Since(p.suspendedAt) > maxSuspension {
		inputs, fresh := p.inputs, newRun(p.primary.program, p.primary.environment, true)
		p.Close()
		*p = runPair{primary: fresh}
		for i := range inputs {
			if err := p.resumeBoth(&inputs[i], out); err != nil {
				return err
			}
		}
	}
	return p.resumeBoth(in, out)
}

func (p *runPair) resumeBoth(in *client.Input, out *client.Observation) error {
	r := p.primary
	if p.numericTokenCommand != nil && in.Reply.IsError() && strings.HasPrefix(in.Reply.Str, "ERR") {
		return client.NewDivergenceError(r.environment.Label, &p.last[0], &p.last[1])
	}
	if err := r.Resume(p.restoreTokens(in, 0), out); err != nil || r.program.isLive {
		return err
	}
	if p.inputs = append(p.inputs, *in); !r.usesSockets {
		return nil
	}
	if p.secondary == nil {
		p.secondary = newRun(r.program, r.environment, true)
	}
	var other client.Observation
	for ; p.secondaryInputCount < len(p.inputs); p.secondaryInputCount++ {
		if err := p.secondary.Resume(p.restoreTokens(&p.inputs[p.secondaryInputCount], 1), &other); err != nil {
			return err
		}
	}
	p.suspendedAt, p.last, p.numericTokenCommand = time.Now(), [2]client.Output{out.Output, other.Output}, nil
	if slices.ContainsFunc(out.Args, hasRealTimestamp) {
		return client.NewNotReplayableError(message.New("process.readsRealClock", "client", r.environment.Label, "command", session.FormatCommand(out.Args)))
	}
	if !p.unifyOutputs(&out.Output, &other.Output) {
		return client.NewDivergenceError(r.environment.Label, &p.last[0], &p.last[1])
	}
	return nil
}

// hasRealTimestamp finds the current Unix time in seconds, milliseconds or microseconds. In nanoseconds it passes for a token.
func hasRealTimestamp(arg string) bool {
	const toleranceSeconds, secondDigits = 24 * 60 * 60, 10
	return slices.ContainsFunc(wordPattern.FindAllString(arg, -1), func(word string) bool {
		seconds, _ := strconv.ParseInt(word[:min(len(word), secondDigits)], 10, 64)
		offset := seconds - time.Now().Unix()
		return isNumber(word) && slices.Contains([]int{secondDigits, secondDigits + 3, secondDigits + 6}, len(word)) && max(offset, -offset) < toleranceSeconds
	})
}

func isNumber(text string) bool { return text != "" && numberPattern.FindString(text) == text }

// unifyOutputs puts the names of tokens into the first output, and reports whether the two differ in nothing else.
func (p *runPair) unifyOutputs(a, b *client.Output) bool {
	if a.Kind != b.Kind || a.Endpoint != b.Endpoint || len(a.Args) != len(b.Args) || len(a.Args) > 0 && a.Args[0] != b.Args[0] {
		return false
	}
	if a.Kind == client.OpReturn {
		line, isUnified := p.unifyText(p.primary.getLastLine(), p.secondary.getLastLine())
		setResult(a, line)
		return isUnified
	}
	a.Args = slices.Clone(a.Args)
	for i, arg := range a.Args {
		var isUnified bool
		if a.Args[i], isUnified = p.unifyText(arg, b.Args[i]); !isUnified {
			return false
		}
		if a.Args[i] != arg && isNumber(arg) {
			p.numericTokenCommand = a.Args
		}
	}
	return true
}

func (p *runPair) unifyText(a, b string) (unified string, ok bool) {
	switch {
	case a == b:
		return a, true
	case !utf8.ValidString(a) || !utf8.ValidString(b):
		return p.nameToken(a, b, false), len(a) == len(b) && len(a) >= minTokenLength
	case !slices.Equal(wordPattern.Split(a, -1), wordPattern.Split(b, -1)):
		return "", false
	}
	otherWords, ok := wordPattern.FindAllString(b, -1), true
	return wordPattern.ReplaceAllStringFunc(a, func(word string) string {
		other := otherWords[0]
		otherWords = otherWords[1:]
		name, isToken := p.unifyWord(word, other, word != a)
		ok = ok && isToken
		return name
	}), ok
}

func (p *runPair) unifyWord(a, b string, isEmbedded bool) (unified string, ok bool) {
	if a == b {
		return a, true
	}
	known := slices.IndexFunc(p.tokens, func(t token) bool {
		return strings.Contains(a, t.values[0]) && strings.ReplaceAll(a, t.values[0], t.values[1]) == b
	})
	if known >= 0 {
		return strings.ReplaceAll(a, p.tokens[known].values[0], p.tokens[known].name), true
	}
	if uuid, other := uuidPattern.FindString(a), uuidPattern.FindString(b); uuid != "" && strings.Replace(a, uuid, other, 1) == b {
		return strings.Replace(a, uuid, p.nameToken(uuid, other, false), 1), true
	}
	commonLength := 0
	for commonLength < min(len(a), len(b)) && a[commonLength] == b[commonLength] {
		commonLength++
	}
	label := labelPattern.FindString(a[:commonLength])
	if !strings.ContainsAny(label, "-_/") && !isNumber(a[len(label):]) {
		label = ""
	}
	a, b = a[len(label):], b[len(label):]
	length := max(len(a), len(b))
	if isNumber(a) && isNumber(b) {
		return label + p.nameToken(a, b, isEmbedded), length >= minNumberLength || a == strconv.Itoa(p.primary.pid)
	}
	return label + p.nameToken(a, b, false), length >= minWordTokenLength || length >= minTokenLength && numberPattern.MatchString(a+b)
}

// nameToken keeps the form of a UUID, and of a number inside other text, for whoever parses that.
func (p *runPair) nameToken(a, b string, staysNumeric bool) string {
	if index := slices.IndexFunc(p.tokens, func(t token) bool { return t.values == [2]string{a, b} }); index >= 0 {
		return p.tokens[index].name
	}
	environment, number := p.primary.environment, len(p.tokens)+1
	name := fmt.Sprintf("token-%08x-%04d", uint32(environment.Seed), number)
	if staysNumeric {
		name = fmt.Sprintf("9%09d%04d", environment.Seed%1e9, number)
	} else if uuidPattern.FindString(a) == a {
		name = fmt.Sprintf("%08x-0000-4000-8000-%012d", uint32(environment.Seed), number)
	}
	p.tokens = append(p.tokens, token{name, [2]string{a, b}})
	return name
}

func (p *runPair) restoreTokens(in *client.Input, runIndex int) *client.Input {
	if len(p.tokens) == 0 {
		return in
	}
	var pairs []string
	for _, t := range slices.SortedFunc(slices.Values(p.tokens), func(a, b token) int { return cmp.Compare(len(b.name), len(a.name)) }) {
		pairs = append(pairs, t.name, t.values[runIndex])
	}
	restored := *in
	restored.Reply = replaceInReply(in.Reply, strings.NewReplacer(pairs...))
	return &restored
}

func replaceInReply(reply resp.Value, replacer *strings.Replacer) resp.Value {
	reply.Str, reply.Items = replacer.Replace(reply.Str), slices.Clone(reply.Items)
	for i, item := range reply.Items {
		reply.Items[i] = replaceInReply(item, replacer)
	}
	return reply
}
