package randomlua

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// NumericLoop writes a loop of arithmetic whose variables do not always start as numbers.
func NumericLoop(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 4))
	pick := func(choices string) string {
		list := strings.Split(choices, "|")
		return list[random.IntN(len(list))]
	}
	generateTerm := func() string { return pick("a|b|c|i|-a|1|2|7|0.5|0") }
	generateSum := func() string { return generateTerm() + " " + pick("+|-|*|/|%") + " " + generateTerm() }
	generateCondition := func() string { return generateSum() + pick("<|<=|>|>=|==|~=") + generateTerm() }
	var body strings.Builder
	for range random.IntN(4) {
		body.WriteString([]string{
			pick("a|b|c|i") + "=" + generateSum(),
			"a,b=b," + generateTerm(),
			"local own=" + generateSum() + " c=own+c",
			"if " + generateCondition() + pick(" and | or ") + generateCondition() + " then a=" + generateSum() + " else b=" + generateTerm() + " end",
			"if " + generateCondition() + " then " + pick("break|c=1") + " end",
		}[random.IntN(5)] + " ")
	}
	loop := []string{
		"for i=" + pick("1,40|40,1,-3|1,0|0,9,0.25|1,2,0") + " do " + body.String() + "end",
		"while n<30 do n=n+1 i=i+1 " + body.String() + "end",
		"repeat n=n+1 " + body.String() + "until n>30",
	}[random.IntN(3)]
	padding := strings.Repeat("local _ ", random.IntN(2)*(54+random.IntN(8)))
	return fmt.Sprintf("%s local a,b,c,i,n=%s,3,%s,0,0 %s collectgarbage() return a,b,c,i", padding, pick("1|-2|0.1|'4'"), pick("5|6|nil"), loop)
}
