package server

import (
	"txlab/engine/keyspace"
	"txlab/engine/server/commands"
)

// What a script pays in instructions for data that a command iterates over.
const (
	scannedElementsPerStep = 4
	scannedBytesPerStep    = 256
	instructionsPerLookup  = 4
)

// scanningCommands iterate over all of their keys, however short the reply.
// A loop of them would outlast a slice or a budget by far, if it paid only for arguments and replies.
var scanningCommands = map[string]bool{
	"bitcount": true, "bitop": true, "digest": true, "keys": true, "lcs": true,
	"geosearch": true, "geosearchstore": true, "georadius": true, "georadius_ro": true, "georadiusbymember": true, "georadiusbymember_ro": true,
	"pfcount": true, "pfmerge": true,
	"linsert": true, "lpos": true, "lrem": true, "sort": true, "sort_ro": true,
	"sdiff": true, "sdiffstore": true, "sinter": true, "sintercard": true, "sinterstore": true, "sunionstore": true,
	"zdiff": true, "zdiffstore": true, "zinter": true, "zintercard": true, "zinterstore": true, "zunionstore": true,
}

// ChargeLookups adds work that neither the reply nor the changes show to DrainInstructions.
// Scripts do not pay for it: their steps decide where a saved race's scripts were interrupted, and so cannot change.
func (c *callContext) ChargeLookups(lookupCount int) {
	c.server.instructions += int64(lookupCount) * instructionsPerLookup
}

// DrainInstructions drains the count of what scripts have run since the last call, and of as much other work.
func (s *Server) DrainInstructions() int64 {
	count := s.instructions
	s.instructions = 0
	return count
}

func (j *scriptJob) EstimateCost(args []string) (steps int) {
	command := lookupCommand(args)
	if command == nil || command.Flags&commands.Fast != 0 || !scanningCommands[command.Name] || !command.matchesArity(len(args)) {
		return 0
	}
	db := j.call.server.keys.DB(j.conn.db)
	if command.Name == "keys" {
		return db.Len() / scannedElementsPerStep
	}
	for _, key := range command.Keys.Extract(args) {
		if entry := db.Entry(key); entry == nil {
			continue
		} else if _, isString := entry.Value.(*keyspace.String); isString {
			steps += entry.Value.Len() / scannedBytesPerStep
		} else {
			steps += entry.Value.Len() / scannedElementsPerStep
		}
	}
	return steps
}
