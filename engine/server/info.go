package server

import (
	"fmt"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareInfoCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "info", Arity: -1, Flags: commands.Loading | commands.Stale, Run: adapt(handleInfo),
			Syntax: "[section [section ...]]", Summary: "Reports on the server: clients, memory, counters and keys."},
	}
}

// infoSections give their fields as alternating names and values.
var infoSections = []struct {
	title     string
	byDefault bool
	fields    func(*Server) []any
}{
	{"Server", true, (*Server).buildServerInfo},
	{"Clients", true, (*Server).buildClientsInfo},
	{"Memory", true, (*Server).buildMemoryInfo},
	{"Persistence", true, (*Server).buildPersistenceInfo},
	{"Stats", true, (*Server).buildStatsInfo},
	{"Replication", true, (*Server).buildReplicationInfo},
	{"CPU", true, makeConstantSection("used_cpu_sys", "0.000000", "used_cpu_user", "0.000000")},
	{"Modules", true, makeConstantSection()},
	{"Commandstats", false, (*Server).buildCommandStats},
	{"Errorstats", true, (*Server).buildErrorStats},
	{"Latencystats", false, makeConstantSection()},
	{"Cluster", true, func(s *Server) []any { return []any{"cluster_enabled", commands.BoolToInt(s.options.Cluster).Int} }},
	{"Keyspace", true, (*Server).buildKeyspaceInfo},
}

func makeConstantSection(fields ...any) func(*Server) []any {
	return func(*Server) []any { return fields }
}

func handleInfo(c *callContext) resp.Value {
	if c.Observe(OtherConnections); len(c.Args) != 2 || !commands.IsKeyword(c.Args[1], "replication") {
		c.Observe(Statistics)
	}
	isRequested := func(name string) bool {
		return slices.ContainsFunc(c.Args[1:], func(arg string) bool { return commands.IsKeyword(arg, name) })
	}
	var text []byte
	for _, section := range infoSections {
		if !isRequested(section.title) && !isRequested("all") && !isRequested("everything") && (!section.byDefault || len(c.Args) > 1 && !isRequested("default")) {
			continue
		}
		if text != nil {
			text = append(text, "\r\n"...)
		}
		text = fmt.Appendf(text, "# %s\r\n", section.title)
		for field := range slices.Chunk(section.fields(c.server), 2) {
			text = fmt.Appendf(text, "%s:%v\r\n", field...)
		}
	}
	return resp.Text(string(text))
}

func (s *Server) buildServerInfo() []any {
	s.dependencies |= Clock
	uptime := (s.clock - s.stats.startTime) / 1000
	return []any{
		"redis_version", RedisVersion, "server_name", "txlab", "redis_git_sha1", "00000000", "redis_git_dirty", 0,
		"redis_mode", s.getMode(), "os", "txlab", "arch_bits", 64, "process_id", s.options.ProcessID,
		"run_id", fmt.Sprintf("%024x%016x", s.options.Seed, s.stats.startTime), "tcp_port", s.getPort(),
		"server_time_usec", s.clock * 1000, "uptime_in_seconds", uptime, "uptime_in_days", uptime / 86400,
		"hz", s.config.getValue("hz"), "configured_hz", s.config.getValue("hz"), "config_file", "", "io_threads_active", 0,
	}
}

func (s *Server) countConns(predicate func(*conn) bool) (n int) {
	for _, c := range s.conns {
		if predicate(c) {
			n++
		}
	}
	return n
}

func (s *Server) buildClientsInfo() []any {
	return []any{
		"connected_clients", len(s.conns), "cluster_connections", 0, "maxclients", s.config.MaxClients,
		"client_recent_max_input_buffer", 0, "client_recent_max_output_buffer", 0,
		"blocked_clients", s.countConns(func(c *conn) bool { return c.waitSequence != 0 }),
		"tracking_clients", len(s.getMembers(trackerTopic, topic{})),
		"pubsub_clients", s.countConns((*conn).isSubscribed),
		"watching_clients", s.countConns(func(c *conn) bool { return c.watches.Len() > 0 }),
		"clients_in_timeout_table", s.countConns(func(c *conn) bool { return c.blocked != nil && c.blocked.deadline != 0 }),
		"active_clients", s.countConns(func(c *conn) bool { return s.clock-c.lastActive < 512 }),
		"total_watched_keys", s.countWatchedKeys(),
		"total_blocking_keys", len(s.getIndex().members[waitTopic]),
		"total_blocking_keys_on_nokey", len(s.getIndex().members[deletionTopic]),
	}
}

func (s *Server) buildMemoryInfo() []any {
	scripts, libraries, functions := s.scripts.countEntries()
	peak := baseMemory + max(s.stats.peakSize, s.keys.Size())
	return []any{
		"used_memory", s.usedMemory(), "used_memory_human", formatBytes(s.usedMemory()),
		"used_memory_peak", peak, "used_memory_peak_human", formatBytes(peak),
		"used_memory_startup", baseMemory, "used_memory_dataset", s.keys.Size(),
		"number_of_cached_scripts", scripts, "number_of_functions", functions, "number_of_libraries", libraries,
		"maxmemory", s.config.maxMemory, "maxmemory_human", formatBytes(s.config.maxMemory), "maxmemory_policy", s.config.MaxMemoryPolicy,
		"txlab_data_limit", s.options.MaxMemory,
	}
}

func (s *Server) buildPersistenceInfo() []any {
	s.dependencies |= Clock
	return []any{
		"loading", 0, "async_loading", 0, "rdb_changes_since_last_save", s.stats.changes, "rdb_bgsave_in_progress", 0,
		"rdb_last_save_time", s.stats.startTime / 1000, "rdb_last_bgsave_status", "ok", "rdb_saves", 0,
		"aof_enabled", commands.BoolToInt(s.config.persistence != PersistNone).Int, "aof_rewrite_in_progress", 0, "aof_rewrite_scheduled", 0,
	}
}

func (s *Server) buildStatsInfo() []any {
	st, members := &s.stats, &s.getIndex().members
	return []any{
		"total_connections_received", st.connections, "total_commands_processed", st.commands,
		"total_net_input_bytes", st.bytesIn, "total_net_output_bytes", st.bytesOut,
		"rejected_connections", st.rejectedConnections, "expired_subkeys", st.expiredFields, "expired_keys", st.expiredKeys,
		"evicted_keys", st.evictedKeys, "evicted_scripts", s.scripts.cache.evicted, "keyspace_hits", st.hits, "keyspace_misses", st.misses,
		"pubsub_channels", len(members[channelTopic]), "pubsub_patterns", len(members[patternTopic]),
		"pubsubshard_channels", len(members[shardTopic]), "total_error_replies", st.errorReplies,
	}
}

func (s *Server) buildCommandStats() (fields []any) {
	for _, n := range s.stats.sortedByCommand() {
		fields = append(fields, "cmdstat_"+n.command.Name,
			fmt.Sprintf("calls=%d,usec=0,usec_per_call=0.00,rejected_calls=%d,failed_calls=%d", n.calls, n.rejected, n.failed))
	}
	return fields
}

func (s *Server) buildErrorStats() (fields []any) {
	for _, n := range s.stats.byError {
		fields = append(fields, "errorstat_"+n.code, fmt.Sprintf("count=%d", n.count))
	}
	return fields
}

func (s *Server) buildKeyspaceInfo() (fields []any) {
	for index := range keyspace.Databases {
		if db, hiddenCount := s.keys.DB(index), s.countHiddenKeys(index); db.Len()+hiddenCount > 0 {
			keys, hashes := db.CountVolatile()
			fields = append(fields, fmt.Sprintf("db%d", index),
				fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d", db.Len()+hiddenCount, keys+hiddenCount, db.AverageTTL(), hashes))
		}
	}
	return fields
}
