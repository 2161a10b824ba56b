package playground

import (
	"slices"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
)

// CompareLab implements protocol.Calls.
func (p *Playground) CompareLab(exercise protocol.Text) (protocol.Comparison, error) {
	original, err := lab.Parse([]byte(exercise.Text))
	if err != nil {
		return protocol.Comparison{}, err
	}
	original = original.InLanguageOf(p.lab)
	comparison := protocol.Comparison{Changes: truncateList(listExerciseChanges(original, p.lab))}
	for _, b := range original.Blocks {
		if i := p.lab.FindBlock(b.Kind, b.Name); b.IsAnswer() && i >= 0 && p.lab.Blocks[i].Body != b.Body {
			comparison.CodeChanged = true
		}
	}
	if len(comparison.Changes) > 0 {
		comparison.RestoredSource, err = restoreExercise(original, p.lab)
	}
	return comparison, err
}

// listExerciseChanges lists the changes that could make the exercise easier. An added script or check cannot.
func listExerciseChanges(original, modified *lab.Lab) (changes []string) {
	isEqual := func(a, b lab.Block) bool { return a.InfoString() == b.InfoString() && a.Body == b.Body }
	if modified.Settings != original.Settings {
		changes = append(changes, message.Format("playground.changedSettings"))
	}
	if !slices.EqualFunc(original.BlocksOfKind(lab.Setup), modified.BlocksOfKind(lab.Setup), isEqual) {
		changes = append(changes, message.Format("playground.changedSetup"))
	}
	for _, b := range original.BlocksOfKind(lab.Client, lab.Script, lab.Check, lab.Always, lab.Rule) {
		i := modified.FindBlock(b.Kind, b.Name)
		switch {
		case i < 0, !b.IsAnswer() && !isEqual(b, modified.Blocks[i]):
			changes = append(changes, describeBlock(b))
		case b.IsAnswer() && !isEqual(b.WithBodyOf(modified.Blocks[i]), modified.Blocks[i]):
			changes = append(changes, message.Format("playground.changedOptions", "block", describeBlock(b)))
		}
	}
	for _, b := range modified.BlocksOfKind(lab.Client) {
		if original.FindBlock(b.Kind, b.Name) < 0 {
			changes = append(changes, describeBlock(b))
		}
	}
	return changes
}

func describeBlock(b lab.Block) string {
	switch name := formatLine(b.Name); {
	case b.IsCheck():
		return message.Format("playground.changedCheck", "name", name)
	case b.Kind == lab.Script:
		return message.Format("playground.changedScript", "name", name)
	default:
		return message.Format("playground.changedClient", "name", name)
	}
}

// restoreExercise returns the exercise's source with the student's code, including any added scripts.
func restoreExercise(original, modified *lab.Lab) (string, error) {
	var err error
	// An answer may have errors. They are shown once the text is opened.
	applyEdit := func(source string, editErr error) {
		if err == nil {
			original, _ = lab.Parse([]byte(source))
			err = editErr
		}
	}
	for _, b := range modified.BlocksOfKind(lab.Client, lab.Script, lab.Alternative) {
		switch i := original.FindBlock(b.Kind, b.Name); {
		case i < 0 && b.Kind == lab.Script:
			applyEdit(original.AddBlock(b))
		case i >= 0 && original.HoldsAnswer(original.Blocks[i]):
			applyEdit(original.SetInfo(i, original.Blocks[i].WithBodyOf(b)))
			applyEdit(original.SetBody(i, b.RawBody))
		}
	}
	return original.Source, err
}
