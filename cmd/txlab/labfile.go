package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/web/lessons"
)

// readLab reads a file or, when there is none of that name, a built-in lesson.
func readLab(command *cobra.Command, name string) (*lab.Lab, error) {
	source, err := readSource(name)
	if lesson, ok := lessons.Find(name); ok && (errors.Is(err, fs.ErrNotExist) || isDirectory(name)) {
		source, err = []byte(lesson.Source), nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, newUnknownLabError("cli.unknownLab", "cli.unknownLabWithSuggestion", name)
	}
	if err != nil {
		return nil, prefixWithPath(name, err)
	}
	l, err := lab.Parse(source)
	if err != nil {
		return nil, prefixWithPath(name, err)
	}
	for _, warning := range l.Warnings {
		printFormattedWarning(command, "%s: %v", name, warning)
	}
	return l, nil
}

// readSource reads just enough of a file for lab.Parse to refuse one that is too large.
func readSource(path string) (source []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		source, err = io.ReadAll(io.LimitReader(file, lab.MaxSourceBytes+1))
	}
	return source, stripPath(err)
}

// stripPath removes the path from a file system error, because the caller prints it.
func stripPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return message.New("cli.unreadableFile", "cause", failure.Err)
	}
	return err
}

// newUnknownLabError returns the message suggestionID if a lesson has a similar name, and otherwise the message id.
func newUnknownLabError(id, suggestionID, name string) error {
	if suggestion, ok := lab.FindClosest(name, lessons.Names()); ok {
		return message.New(suggestionID, "name", name, "suggestion", suggestion)
	}
	return message.New(id, "name", name)
}

// prefixWithPath names the file in each of a lab's errors.
func prefixWithPath(name string, err error) error {
	list, ok := errors.AsType[lab.Errors](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	lines := make([]error, len(list))
	for i, e := range list {
		lines[i] = fmt.Errorf("%s: %w", name, e)
	}
	return errors.Join(lines...)
}
