package lab

import (
	"slices"
	"strings"

	"txlab/engine/message"
)

// actionWords precede a colon in a schedule, so a label that starts with one and a colon would be ambiguous.
var actionWords = []string{
	"stall", "resume", "crash", "drop-request", "drop-reply", "restart",
	"advance", "timeout", "deliver", "crash-after", "restart-after", "fsync", "choose", "wake", "disconnect",
}

// checkNames reports names that clash, and solutions that do not have exactly one target.
func (r *reader) checkNames() {
	type key struct {
		kind Kind
		name string
		// isPython sets a second solution apart.
		isPython bool
	}
	lines := map[key]int{}
	for _, b := range r.lab.Blocks {
		k := key{b.Kind, b.Name, b.Kind == Solution && b.Language == Python}
		if b.IsCheck() {
			k.kind = Check
		}
		switch first := lines[k]; {
		case b.Name == "" || !kindRules[b.Kind].needsName:
		case first != 0:
			r.errors.add(b.fence.line, message.New("lab.duplicateName", "kind", k.kind, "name", quoteWord(b.Name), "line", first))
		case b.IsCheck() && (b.Name == NoErrors || b.Name == Finishes || b.Name == Serializable && r.lab.Settings.Serializable):
			r.errors.add(b.fence.line, message.New("lab.reservedCheckName", "name", quoteWord(b.Name)))
		default:
			lines[k] = b.fence.line
		}
	}
	r.checkLabels()
	for _, b := range r.lab.BlocksOfKind(Alternative) {
		if b.Name != "" && lines[key{kind: Client, name: b.Name}] == 0 {
			r.errors.add(b.fence.line, message.New("lab.alternativeTargetMissing", "name", quoteWord(b.Name)))
		}
	}
	for _, b := range r.lab.BlocksOfKind(Solution) {
		isClient, isScript := lines[key{kind: Client, name: b.Name}] != 0, lines[key{kind: Script, name: b.Name}] != 0
		switch {
		case b.Name == "" || len(r.errors) > MaxErrors:
		case isClient && isScript && b.Language == Lua:
			r.errors.add(b.fence.line, message.New("lab.solutionAmbiguous", "name", quoteWord(b.Name)))
		case isScript && !isClient && b.Language != Lua:
			r.errors.add(b.fence.line, message.New("lab.solutionLanguage", "name", quoteWord(b.Name)))
		case !isClient && !isScript:
			r.errors.add(b.fence.line, r.newMissingTargetError(b.Name))
		}
	}
}

func (r *reader) newMissingTargetError(name string) error {
	var names []string
	for _, b := range r.lab.BlocksOfKind(Client, Script) {
		names = append(names, b.Name)
	}
	if closest, ok := FindClosest(name, names); ok {
		return message.New("lab.solutionTargetMisspelled", "name", quoteWord(name), "closest", quoteWord(closest))
	}
	return message.New("lab.solutionTargetMissing", "name", quoteWord(name))
}

func (r *reader) checkLabels() {
	owners := map[string]Block{}
	count := 0
	for _, b := range r.lab.BlocksOfKind(Client) {
		word, _, hasColon := strings.Cut(b.Name, ":")
		if b.Name == "tick" && b.Copies == 0 || hasColon && slices.Contains(actionWords, word) {
			r.errors.add(b.fence.line, message.New("lab.reservedClientName", "name", quoteWord(b.Name), "action", word))
		}
		labels := b.Labels()
		if count += len(labels); count > MaxClients {
			r.errors.add(b.fence.line, message.New("lab.tooManyClients", "total", count, "limit", MaxClients))
			return
		}
		for _, label := range labels {
			if owner, isDuplicate := owners[label]; isDuplicate && owner.Name != b.Name {
				r.errors.add(b.fence.line, message.New("lab.duplicateLabel", "label", quoteWord(label), "line", owner.fence.line))
			}
			owners[label] = b
		}
	}
}
