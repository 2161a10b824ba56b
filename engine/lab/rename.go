package lab

import (
	"regexp"
	"strconv"
	"strings"

	"txlab/engine/lua"
)

var (
	luaIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	scheduleWord  = regexp.MustCompile(`[^\s,]+`)
)

// RenameReferences returns the file's text with every reference to a client or script changed from oldName to
// newName: results.NAME, crashed.NAME and the labels in schedules, or scripts.NAME.
func (l *Lab) RenameReferences(kind Kind, oldName, newName string) (string, error) {
	tables := "scripts"
	if kind == Client {
		tables = "results|crashed"
	}
	escapedName := regexp.QuoteMeta(oldName)
	forms := `\[\s*(?:"` + escapedName + `"|'` + escapedName + `')\s*\]`
	if luaIdentifier.MatchString(oldName) {
		forms += `|\.\s*` + escapedName + `\b`
	}
	// The first group skips a field of another table, as in state.results, but not a concatenation.
	reference := regexp.MustCompile(`((?:^|[^\w.]|\.\.)(?:` + tables + `))\s*(?:` + forms + `)`)
	label := regexp.MustCompile(`^([a-z-]+:)?` + escapedName + `((?:\.\d+)?(?:@[\d_]+)?)$`)
	accessor := "." + newName
	if _, err := lua.Compile("return t"+accessor, "", 1); err != nil || !luaIdentifier.MatchString(newName) {
		accessor = "[" + strconv.Quote(newName) + "]"
	}
	escapeTemplate := strings.NewReplacer("$", "$$").Replace
	return checkSize(l.rewriteBlocks(func(block Block) Block {
		body := block.RawBody
		if block.Language == Lua || block.Language == Python && kind == Script {
			body = reference.ReplaceAllString(body, "${1}"+escapeTemplate(accessor))
		} else if block.Kind == Schedule && kind == Client {
			body = scheduleWord.ReplaceAllStringFunc(body, func(word string) string {
				return label.ReplaceAllString(word, "${1}"+escapeTemplate(newName)+"${2}")
			})
		}
		if body != block.RawBody {
			block.Body, block.RawBody = body, body
		}
		return block
	}))
}
