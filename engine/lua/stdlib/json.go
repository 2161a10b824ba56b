package stdlib

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"

	"txlab/engine/lua"
)

type jsonSetting int

const (
	sparseConvert jsonSetting = iota
	sparseRatio
	sparseSafe
	encodeDepth
	decodeDepth
	numberPrecision
	keepBuffer
	encodeInvalidNumbers
	decodeInvalidNumbers
	markArrays
	jsonSettingCount
)

// The values of a setting that is a switch, in the order of switchNames.
const (
	off = iota
	on
	asNull
)

var switchNames = []string{"off", "on", "null"}

type jsonSettings [jsonSettingCount]int

var defaultJSONSettings = jsonSettings{
	sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, numberPrecision: 14, keepBuffer: on, decodeInvalidNumbers: on,
}

// jsonOption is one argument of a function that changes settings: a switch, or an integer from low to high.
type jsonOption struct {
	setting   jsonSetting
	isSwitch  bool
	low, high int
}

var jsonOptions = map[string][]jsonOption{
	"encode_sparse_array": {
		{sparseConvert, true, off, on}, {sparseRatio, false, 0, math.MaxInt32}, {sparseSafe, false, 0, math.MaxInt32},
	},
	"encode_max_depth":           {{encodeDepth, false, 1, math.MaxInt32}},
	"decode_max_depth":           {{decodeDepth, false, 1, math.MaxInt32}},
	"encode_number_precision":    {{numberPrecision, false, 1, 14}},
	"encode_keep_buffer":         {{keepBuffer, true, off, on}},
	"encode_invalid_numbers":     {{encodeInvalidNumbers, true, off, asNull}},
	"decode_invalid_numbers":     {{decodeInvalidNumbers, true, off, on}},
	"decode_array_with_array_mt": {{markArrays, true, off, on}},
}

// arrayMarkerField is the field of a metatable that makes its table an array in JSON, even when empty.
const arrayMarkerField = "__is_cjson_array"

// jsonLibrary holds the values that every copy of cjson in a VM shares.
type jsonLibrary struct {
	null           *lua.Userdata
	arrayMetatable *lua.Table
	names          []string
	functions      map[string]lua.Func
}

func newJSONLibrary(vm *lua.VM) *lua.Table {
	j := &jsonLibrary{null: &lua.Userdata{Name: "(nil)"}, arrayMetatable: lua.NewTable(0, 1)}
	j.arrayMetatable.SetString(arrayMarkerField, lua.True)
	vm.Share(j.arrayMetatable)
	j.functions = map[string]lua.Func{"encode": j.encode, "decode": j.decode, "new": j.newCopy}
	for name, options := range jsonOptions {
		j.functions[name] = func(c *lua.Call) int { return configureJSON(c, options) }
	}
	j.names = slices.Sorted(maps.Keys(j.functions))
	return j.newTable()
}

func (j *jsonLibrary) newTable(state ...lua.Value) *lua.Table {
	t := lua.NewTable(0, len(j.names)+3)
	for _, name := range j.names {
		t.SetString(name, lua.NewFunction("cjson."+name, j.functions[name], state...))
	}
	t.SetString("null", j.null)
	t.SetString("_NAME", lua.String("cjson"))
	t.SetString("_VERSION", lua.String("2.1.0"))
	return t
}

// newCopy makes a cjson whose functions share a table that holds their own settings.
func (j *jsonLibrary) newCopy(c *lua.Call) int {
	c.ChargeBytes(2 * tableBytes * len(j.names))
	c.ChargeSteps(len(j.names))
	return c.Return(j.newTable(lua.NewList(lua.String(""))))
}

// Settings are kept as text, in the task or in a copy's table, so that fingerprints and snapshots cover them.
// The defaults are the empty text.

func loadJSONSettings(c *lua.Call) jsonSettings {
	stored := c.Task().LibrarySettings
	if state := c.State(); len(state) > 0 {
		stored = string(state[0].(*lua.Table).GetInt(1).(lua.String))
	}
	settings := defaultJSONSettings
	for i := 0; i < len(stored); i += 4 {
		settings[i/4] = int(binary.BigEndian.Uint32([]byte(stored[i : i+4])))
	}
	return settings
}

func storeJSONSettings(c *lua.Call, settings jsonSettings) {
	var stored []byte
	if settings != defaultJSONSettings {
		for _, value := range settings {
			stored = binary.BigEndian.AppendUint32(stored, uint32(value))
		}
	}
	if state := c.State(); len(state) > 0 {
		state[0].(*lua.Table).SetInt(1, lua.String(stored))
	} else {
		c.Task().LibrarySettings = string(stored)
	}
}

// configureJSON changes the settings that have an argument, and returns them all.
func configureJSON(c *lua.Call, options []jsonOption) int {
	if c.ArgCount() > len(options) {
		c.ArgError(len(options)+1, "found too many arguments")
	}
	settings := loadJSONSettings(c)
	for i, option := range options {
		if !lua.IsNil(c.Arg(i + 1)) {
			settings[option.setting] = option.read(c, i+1)
			storeJSONSettings(c, settings)
		}
		switch value := settings[option.setting]; {
		case !option.isSwitch:
			c.Push(lua.Number(value))
		case value == asNull:
			c.Push(lua.String(switchNames[value]))
		default:
			c.Push(lua.Bool(value == on))
		}
	}
	return len(options)
}

func (option jsonOption) read(c *lua.Call, argument int) int {
	if !option.isSwitch {
		value := c.CheckInt(argument)
		if value < option.low || value > option.high {
			c.ArgError(1, "expected integer between "+strconv.Itoa(option.low)+" and "+strconv.Itoa(option.high))
		}
		return value
	}
	switch c.Arg(argument) {
	case lua.True:
		return on
	case lua.False:
		return off
	}
	value := slices.Index(switchNames[:option.high+1], c.CheckString(argument))
	if value < 0 {
		c.ArgError(argument, "invalid option '"+c.CheckString(argument)+"'")
	}
	return value
}

func checkOneArgument(c *lua.Call) {
	if c.ArgCount() != 1 {
		c.ArgError(1, "expected 1 argument")
	}
}
