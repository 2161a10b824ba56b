package grade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/lab"
)

func formatBlock(info, body string) string { return "```" + info + "\n" + body + "\n```\n" }

func formatBuyer(body string) string { return formatBlock("lua client buyer", body) }

const (
	racyBuyer = `local left = tonumber(r:get("stock"))
if left == 0 then return "sold out" end
r:set("stock", left - 1)
return "bought"`
	correctBuyer = `return r:eval(scripts.buy, 1, "stock")`
	buyScript    = `if redis.call("GET", KEYS[1]) == "0" then return "sold out" end redis.call("DECR", KEYS[1]) return "bought"`
	// fixedStockBuyer is correct only for one ticket.
	fixedStockBuyer = `return r:getset("stock", 0) == "0" and "sold out" or "bought"`
)

func formatSaleData(stock, buyerCount int, buyer string) string {
	return formatBlock("redis setup", fmt.Sprint("SET stock ", stock)) + formatBlock(fmt.Sprint("lua client buyer copies=", buyerCount), buyer) +
		formatBlock("lua check sold points=2", fmt.Sprintf(`assert(count(results.buyer, "bought") == %d, "not %[1]d sales")`, stock))
}

// formatSale returns a key whose starter passes only the check "positive". An empty program does too.
func formatSale(stock, buyerCount int) string {
	return "# Sale\n" + formatSaleData(stock, buyerCount, racyBuyer) + formatBlock("lua script buy locked", buyScript) +
		formatBlock("lua always positive points=0.1", `assert(tonumber(r:get("stock")) >= 0)`) +
		formatBlock("lua check counted points=0.2", `assert(r:get("stock") == "0" and count(results.buyer, "sold out") > 0, "stock is left")`) +
		formatBlock("lua solution buyer", correctBuyer)
}

var saleWithVariant = formatSale(1, 2) + "````text variant secret\n" + formatSaleData(2, 3, "") + "````\n"

func parseLab(t *testing.T, source string) *lab.Lab {
	t.Helper()
	l, err := lab.Parse([]byte(source))
	require.NoError(t, err)
	return l
}

func newGrader(t *testing.T, keySources ...string) *Grader {
	t.Helper()
	var keys []Key
	for i, source := range keySources {
		keys = append(keys, Key{Name: fmt.Sprint("key", i+1), Lab: parseLab(t, source), Seed: 1})
	}
	g, err := New(keys, Options{})
	require.NoError(t, err)
	return g
}

// gradeFiles takes paths and contents in turn.
func gradeFiles(t *testing.T, g *Grader, pathsAndContents ...string) Gradebook {
	t.Helper()
	var files []File
	for i := 0; i < len(pathsAndContents); i += 2 {
		files = append(files, NewFile(pathsAndContents[i], []byte(pathsAndContents[i+1])))
	}
	students, err := GroupByStudent(files)
	require.NoError(t, err)
	results, err := g.GradeClass(t.Context(), students, func(int) {})
	require.NoError(t, err)
	return Gradebook{Exercises: g.Exercises, Results: results}
}

func gradeText(t *testing.T, g *Grader, source string) Result {
	t.Helper()
	return gradeFiles(t, g, "ana.md", source).Results[0]
}

func joinFeedback(r Result) string { return strings.Join(r.listFeedback(teacher), "\n") }
