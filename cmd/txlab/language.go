package main

import (
	"cmp"
	"io"
	"os"
	"regexp"

	"github.com/spf13/pflag"

	"txlab/engine/message"
	"txlab/web"
)

const languageFlag = "lang"

// languagePatterns match both locale names (zh_TW.UTF-8) and BCP 47 tags. The first that matches decides.
var languagePatterns = []struct {
	language string
	pattern  *regexp.Regexp
}{
	{"zh-Hant", regexp.MustCompile(`(?i)^zh[-_](Hant|TW|HK|MO)`)},
	{"zh-Hans", regexp.MustCompile(`(?i)^zh($|[-_.@])`)},
	{message.English, regexp.MustCompile(`(?i)^en($|[-_.@])`)},
}

// matchLanguage returns "" for a language that txlab does not have.
func matchLanguage(locale string) string {
	for _, candidate := range languagePatterns {
		if candidate.pattern.MatchString(locale) {
			return candidate.language
		}
	}
	return ""
}

// selectLanguage follows --lang, or else the locale. It runs before the commands are built, because their help is translated.
// Programs read JSON, so --json is always in English, and Gradescope's is unless --lang is given.
func selectLanguage(args []string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.BoolP("help", "h", false, "")
	requested, printsJSON, format := flags.String(languageFlag, "", ""), flags.Bool("json", false, ""), flags.String("format", "", "")
	_ = flags.Parse(args) // the command reports its own errors
	language := matchLanguage(cmp.Or(*requested, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
	if language == "" && *requested != "" {
		return message.New("cli.unknownLanguage", "language", *requested)
	}
	if language == "" || language == message.English || *printsJSON || *format == "gradescope" && *requested == "" {
		return nil
	}
	translation, err := web.LoadTranslation(language)
	if message.SetTranslation(translation); *requested == "" {
		return nil // a binary that was built without its page has only English
	}
	return err
}
