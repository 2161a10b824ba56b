package server

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareConfigCommands() []commands.Spec {
	const admin = commands.Admin | commands.NoScript | commands.Loading | commands.Stale
	return []commands.Spec{
		{Name: "config", Arity: -2, Summary: "Reads and sets parameters."},
		{Name: "config|get", Arity: -3, Flags: admin, Run: adapt(handleConfigGet),
			Syntax: "pattern [pattern ...]", Summary: "Reads the parameters whose names match."},
		{Name: "config|set", Arity: -4, Flags: admin, Run: adapt(handleConfigSet),
			Syntax: "parameter value [parameter value ...]", Summary: "Sets parameters, all of them or none."},
		{Name: "config|resetstat", Arity: 2, Flags: admin, Run: adapt(handleConfigResetStat),
			Summary: "Sets INFO's counters back to zero."},
		{Name: "config|rewrite", Arity: 2, Flags: admin, Run: adapt(handleConfigRewrite),
			Summary: "Fails, as in any Redis that was started without a configuration file."},
	}
}

// Config holds the parameters. It is never changed once made: CONFIG SET makes a new one.
// Those with a field of their own take effect; the rest are only stored.
type Config struct {
	commands.Config
	MaxClients int

	persistence    Persistence
	maxMemory      int64
	busyThreshold  int64
	maxTrackedKeys int
	password       string
	notify         notifySettings

	evictionSamples      int
	evictsByModification bool // an LRM policy, under which a read leaves a key's idle time alone
	minReplicas          int
	maxReplicaLag        int64 // in seconds
	isReplicaWritable    bool
	refusesStaleData     bool

	changed     map[string]string // by main name; only what differs from the default
	fingerprint string
}

type parameter struct {
	name, alias, defaultValue string
	validate                  validator
}

var (
	defaultConfig = sync.OnceValue(func() *Config { return newConfig(map[string]string{}) })

	parametersByName = sync.OnceValue(func() map[string]*parameter {
		byName := make(map[string]*parameter, 2*len(parameters))
		for i := range parameters {
			p := &parameters[i]
			byName[p.name] = p
			if p.alias != "" {
				byName[p.alias] = p
			}
		}
		return byName
	})
)

func newConfig(changed map[string]string) *Config {
	c := &Config{changed: changed}
	for name, field := range map[string]*int{
		"hash-max-listpack-entries": &c.HashMaxListpackEntries,
		"hash-max-listpack-value":   &c.HashMaxListpackValue,
		"set-max-intset-entries":    &c.SetMaxIntsetEntries,
		"set-max-listpack-entries":  &c.SetMaxListpackEntries,
		"set-max-listpack-value":    &c.SetMaxListpackValue,
		"zset-max-listpack-entries": &c.ZsetMaxListpackEntries,
		"zset-max-listpack-value":   &c.ZsetMaxListpackValue,
		"list-max-listpack-size":    &c.ListMaxListpackSize,
		"stream-node-max-entries":   &c.StreamNodeMaxEntries,
		"stream-node-max-bytes":     &c.StreamNodeMaxBytes,
		"stream-idmp-duration":      &c.StreamIdmpDuration,
		"stream-idmp-maxsize":       &c.StreamIdmpMaxSize,
		"hll-sparse-max-bytes":      &c.HLLSparseMaxBytes,
		"proto-max-bulk-len":        &c.ProtoMaxBulkLen,
		"maxmemory-samples":         &c.evictionSamples,
		"min-replicas-to-write":     &c.minReplicas,
		"maxclients":                &c.MaxClients,
		"tracking-table-max-keys":   &c.maxTrackedKeys,
	} {
		*field = int(c.getInt(name))
	}
	c.maxMemory, c.busyThreshold = c.getInt("maxmemory"), c.getInt("busy-reply-threshold")
	c.MaxMemoryPolicy, c.password = c.getValue("maxmemory-policy"), c.getValue("requirepass")
	c.evictsByModification, c.maxReplicaLag = strings.HasSuffix(c.MaxMemoryPolicy, "-lrm"), c.getInt("min-replicas-max-lag")
	c.isReplicaWritable, c.refusesStaleData = c.getValue("replica-read-only") == "no", c.getValue("replica-serve-stale-data") == "no"
	if c.getValue("appendonly") == "yes" {
		c.persistence = Persistence(slices.Index(fsyncPolicies, c.getValue("appendfsync")))
	}
	c.IsCluster = c.getValue("cluster-enabled") == "yes"
	c.notify = parseNotifySettings(c.getValue("notify-keyspace-events"))
	var b []byte
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		b = keyspace.AppendString(keyspace.AppendString(b, name), changed[name])
	}
	c.fingerprint = string(b)
	return c
}

func (c *Config) requiresReplicas() bool { return c.minReplicas > 0 && c.maxReplicaLag > 0 }

func (c *Config) getValue(name string) string {
	p := parametersByName()[name]
	if value, ok := c.changed[p.name]; ok {
		return value
	}
	return p.defaultValue
}

func (c *Config) getInt(name string) int64 {
	n, _ := resp.ParseInt(c.getValue(name))
	return n
}

// Config returns the current parameters. It must not be changed.
func (s *Server) Config() *Config { return s.config }

func handleConfigGet(c *callContext) resp.Value {
	var reply []resp.Value
	seen := map[string]bool{}
	add := func(displayName, name string) {
		if !seen[name] {
			seen[name] = true
			value := c.server.config.getValue(name)
			if port := c.server.options.Port; name == "port" && port != 0 {
				value = strconv.Itoa(port)
			} else if name == "notify-keyspace-events" {
				value = c.server.config.notify.String()
			}
			reply = append(reply, resp.Bulk(displayName), resp.Bulk(value))
		}
	}
	for _, pattern := range c.Args[2:] {
		lowerPattern := commands.ToLower(pattern)
		if parametersByName()[lowerPattern] != nil {
			add(pattern, lowerPattern)
		} else if strings.ContainsAny(pattern, "[*?") {
			for _, p := range parameters {
				for _, name := range [...]string{p.name, p.alias} {
					if name != "" && commands.MatchGlob(lowerPattern, name) {
						add(name, name)
					}
				}
			}
		}
	}
	return resp.Map(reply...)
}

func handleConfigSet(c *callContext) resp.Value {
	pairs := c.Args[2:]
	if len(pairs)%2 != 0 {
		return commands.ErrSyntax
	}
	makeError := func(name, errorText string) resp.Value {
		return commands.Errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %s", name, errorText)
	}
	// Every name is checked before any value.
	seen := map[string]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		name := commands.ToLower(pair[0])
		p := parametersByName()[name]
		if p == nil {
			return commands.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", libm.CString(pair[0]))
		}
		if _, errorText := p.validate(p.defaultValue, p.defaultValue); strings.HasPrefix(errorText, readOnlyErrorPrefix) {
			return makeError(pair[0], errorText)
		}
		if seen[name] {
			return makeError(pair[0], "duplicate parameter")
		}
		seen[name] = true
	}
	changed := maps.Clone(c.server.config.changed)
	for pair := range slices.Chunk(pairs, 2) {
		name := commands.ToLower(pair[0])
		p := parametersByName()[name]
		value, errorText := p.validate(pair[1], c.server.config.getValue(name))
		if errorText != "" {
			return makeError(name, errorText)
		}
		if changed[p.name] = value; value == p.defaultValue {
			delete(changed, p.name)
		}
	}
	next := newConfig(changed)
	if next.MaxClients != c.server.config.MaxClients || next.maxMemory != c.server.config.maxMemory || next.password != c.server.config.password {
		c.Observe(Statistics) // from now on, connecting or queueing can fail
	}
	if next.requiresReplicas() != c.server.config.requiresReplicas() && c.server.replication == nil {
		c.Observe(Statistics) // a simulator that has replicas asks CanRejectQueued instead
	}
	if next.persistence == PersistNone && c.server.config.persistence != PersistNone {
		c.Observe(OtherConnections)
		c.server.isLogDisabled = true
	}
	c.server.config = next
	return resp.OK
}

func handleConfigResetStat(c *callContext) resp.Value {
	c.server.stats.counters = counters{}
	return resp.OK
}

func handleConfigRewrite(*callContext) resp.Value {
	return resp.Error("ERR The server is running without a config file")
}

// Configure sets parameters, each a name and a value, as CONFIG SET does.
func (s *Server) Configure(settings [][2]string) error {
	for _, setting := range settings {
		reply := handleConfigSet(&callContext{server: s, Args: []string{"config", "set", setting[0], setting[1]}})
		if reply.IsError() {
			return errors.New(strings.TrimPrefix(reply.Str, "ERR "))
		}
	}
	return nil
}
