package python

import (
	"math"
	"strconv"

	"txlab/engine/lua"
)

// maxResultDepth is as in runtime/txlab_main.py.
const maxResultDepth = 100

// resultValue is a Python value. It is a table, unless one of the first three fields is set.
type resultValue struct {
	Boolean *bool            `json:"boolean"`
	Number  *string          `json:"number"`
	String  *[]byte          `json:"string"`
	Pairs   [][2]resultValue `json:"pairs"`
}

func (v resultValue) toLua() lua.Value {
	switch {
	case v.Boolean != nil:
		return lua.Bool(*v.Boolean)
	case v.Number != nil:
		number, _ := strconv.ParseFloat(*v.Number, 64)
		return lua.Number(number)
	case v.String != nil:
		return lua.String(*v.String)
	}
	table := lua.NewTable(0, 0)
	for _, pair := range v.Pairs {
		key := pair[0].toLua()
		if number, isNumber := key.(lua.Number); isNumber && math.IsNaN(float64(number)) {
			key = lua.String("nan") // Lua has no such key
		}
		table.Set(key, pair[1].toLua())
	}
	return table
}
