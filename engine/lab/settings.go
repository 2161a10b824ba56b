package lab

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/message"
)

// Budget identifies a kind of fault, of which a lab allows a number.
type Budget uint8

// The fault budgets. A new one is a constant here and its setting's name in budgetNames.
const (
	Crashes Budget = iota
	Stalls
	Drops
	Restarts
	Failovers
	Partitions
	Evictions
)

var budgetNames = [...]string{
	Crashes: "crashes", Stalls: "stalls", Drops: "drops", Restarts: "restarts", Failovers: "failovers", Partitions: "partitions", Evictions: "evictions",
}

// BudgetCount is the number of fault budgets: range over it to visit each.
const BudgetCount = Budget(len(budgetNames))

// String returns the name of the budget's setting.
func (b Budget) String() string { return budgetNames[b] }

// Budgets holds a number of faults for each Budget.
type Budgets [BudgetCount]int

// Persistence says when a server writes to disk.
type Persistence string

// The values of the persistence setting.
const (
	PersistAlways   Persistence = "always"
	PersistEverySec Persistence = "everysec"
	PersistNone     Persistence = "none"
)

const (
	// MaxMilliseconds is the largest finite value of start_window and max_stall.
	MaxMilliseconds int64 = 1e15
	// Unlimited is their default, which a lab writes as math.huge. Adding it to a clock time does not overflow.
	Unlimited int64 = 1 << 60
)

// Settings are what the world blocks assign.
type Settings struct {
	// Servers are independent primaries, and Replicas those of the first.
	Servers, Replicas     int
	Budgets               Budgets
	Persistence           Persistence
	StartWindow, MaxStall int64 // in milliseconds, or Unlimited
	Seed                  int64
	Serializable, Cluster bool
	EvictionPolicy        string
}

// NodeCount counts the servers and the replicas. The servers have the first node indexes.
func (s *Settings) NodeCount() int { return s.Servers + s.Replicas }

// NodeHost is the host name of a node, as ROLE gives it and REPLICAOF takes it.
func (s *Settings) NodeHost(index int) string {
	if index < s.Servers {
		return "server" + strconv.Itoa(index+1)
	}
	return "replica" + strconv.Itoa(index-s.Servers+1)
}

// DefaultSettings are those of a lab with no world block.
var DefaultSettings = Settings{
	Servers: 1, Seed: 1, Persistence: PersistEverySec, StartWindow: Unlimited, MaxStall: Unlimited, EvictionPolicy: EvictionPolicies[0],
}

// EvictionPolicies are the values of maxmemory-policy, which eviction_policy takes.
var EvictionPolicies = []string{
	"allkeys-lru", "allkeys-lfu", "allkeys-lrm", "allkeys-random", "volatile-lru", "volatile-lfu", "volatile-lrm", "volatile-random", "volatile-ttl", "noeviction",
}

var (
	settingNames = slices.Concat([]string{"servers", "replicas", "cluster"}, budgetNames[:],
		[]string{"persistence", "eviction_policy", "start_window", "max_stall", "seed", Serializable})
	persistenceModes = []Persistence{PersistAlways, PersistEverySec, PersistNone}
)

// assign sets the setting called name. It rejects any value that is not in the setting's range.
func (s *Settings) assign(name string, value lua.Value) error {
	switch budget := slices.Index(budgetNames[:], name); {
	case budget >= 0:
		return assignInteger(&s.Budgets[budget], name, value, 0, MaxFaults)
	case name == "servers":
		return assignInteger(&s.Servers, name, value, 1, MaxServers)
	case name == "replicas":
		return assignInteger(&s.Replicas, name, value, 0, MaxReplicas)
	case name == "cluster":
		return assignBoolean(&s.Cluster, name, value)
	case name == "eviction_policy":
		return s.assignEvictionPolicy(value)
	case name == "seed":
		return assignInteger(&s.Seed, name, value, 0, math.MaxUint32)
	case name == "start_window":
		return assignDuration(&s.StartWindow, name, value)
	case name == "max_stall":
		return assignDuration(&s.MaxStall, name, value)
	case name == Serializable:
		return assignBoolean(&s.Serializable, name, value)
	case name != "persistence":
		return message.New("lab.unknownSetting", "name", quoteWord(name), "suggestion", suggestWord(name, settingNames))
	}
	mode, _ := value.(lua.String)
	if slices.Contains(persistenceModes, Persistence(mode)) {
		s.Persistence = Persistence(mode)
		return nil
	}
	if closest, found := FindClosest(string(mode), persistenceModes); found {
		return message.New("lab.persistenceMisspelled", "mode", quoteWord(mode), "closest", quoteWord(closest))
	}
	return message.New("lab.invalidPersistence")
}

func (s *Settings) assignEvictionPolicy(value lua.Value) error {
	policy, _ := value.(lua.String)
	if !slices.Contains(EvictionPolicies, string(policy)) {
		return message.New("lab.invalidEvictionPolicy", "policies", `"`+strings.Join(EvictionPolicies, `", "`)+`"`)
	}
	s.EvictionPolicy = string(policy)
	return nil
}

func assignBoolean(field *bool, name string, value lua.Value) error {
	enabled, isBool := value.(lua.Bool)
	if *field = bool(enabled); !isBool {
		return message.New("lab.invalidBoolean", "name", name)
	}
	return nil
}

func assignInteger[T int | int64](field *T, name string, value lua.Value, minimum, maximum T) error {
	n, isNumber := value.(lua.Number)
	if !isNumber || float64(n) != math.Trunc(float64(n)) || n < lua.Number(minimum) || n > lua.Number(maximum) {
		return message.New("lab.invalidInteger", "name", name, "minimum", minimum, "maximum", maximum)
	}
	*field = T(n)
	return nil
}

func assignDuration(field *int64, name string, value lua.Value) error {
	if value == lua.Number(math.Inf(1)) {
		*field = Unlimited
	} else if assignInteger(field, name, value, 0, MaxMilliseconds) != nil {
		return message.New("lab.invalidDuration", "name", name, "maximum", MaxMilliseconds)
	}
	return nil
}

// SetSetting is the file's text with one setting changed. The value is a mode or policy, true, false or an integer in
// decimal, which may be Unlimited.
func (l *Lab) SetSetting(name, value string) (string, error) {
	var luaValue lua.Value = lua.String(value)
	literal := strconv.Quote(value)
	if n, err := strconv.ParseInt(value, 10, 64); n == Unlimited {
		luaValue, literal = lua.Number(math.Inf(1)), "math.huge"
	} else if err == nil {
		luaValue, literal = lua.Number(n), strconv.FormatInt(n, 10)
	} else if value == "true" || value == "false" {
		luaValue, literal = lua.Bool(value == "true"), value
	}
	expected := l.Settings
	if err := expected.assign(name, luaValue); err != nil {
		return "", err
	}
	assignment := regexp.MustCompile(`(?m)^[ \t]*` + name + `[ \t]*=[ \t]*(\d+|math\.huge|true|false|"[\w-]*"|'[\w-]*')`)
	last := -1
	for i, b := range slices.Backward(l.Blocks) {
		if b.Kind != World {
			continue
		}
		last = max(last, i)
		if matches := assignment.FindAllStringSubmatchIndex(b.RawBody, -1); matches != nil {
			match := matches[len(matches)-1]
			source, err := l.SetBody(i, b.RawBody[:match[2]]+literal+b.RawBody[match[3]:])
			if edited, _ := Parse([]byte(source)); err != nil || edited.Settings == expected {
				return source, err
			}
			break // the block computes the setting, so only a later assignment is sure to win
		}
	}
	line := name + " = " + literal
	if last < 0 {
		return l.AddBlock(Block{Language: Lua, Kind: World, Body: line})
	}
	return l.SetBody(last, strings.TrimPrefix(l.Blocks[last].RawBody+"\n"+line, "\n"))
}
