package server

import (
	"encoding/binary"
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/stdlib"
	"txlab/engine/redislua"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

const (
	// MaxEvalScripts is how many scripts that came by EVAL stay cached, as in Redis. SCRIPT LOAD's all stay.
	MaxEvalScripts = 500
	// MaxScriptBytes bounds the source of the cached scripts, and that of the function libraries.
	MaxScriptBytes = 32 << 20
)

// What compiled code retains: a fixed part, and a multiple of its source.
const (
	compiledOverhead           = 2560
	compiledBytesPerSourceByte = 4
	// instructionsPerSourceByte is the cost of compiling, for DrainInstructions.
	instructionsPerSourceByte = 32
)

func estimateCompiledSize(count, sourceBytes int) int64 {
	return int64(count)*compiledOverhead + int64(sourceBytes)*compiledBytesPerSourceByte
}

// ScriptBytes estimates, in constant time, what cached scripts and function libraries retain. It counts against the data limit.
func (s *Server) ScriptBytes() int64 {
	cache, functions := &s.scripts.cache, &s.scripts.functions
	return estimateCompiledSize(cache.bySHA.Len()+functions.libraries.Len(), cache.bytes+functions.bytes) + functions.loadedHeap
}

// DrainScriptAllocations returns the bytes of the scripts and libraries that were added or copied since the last call.
func (s *Server) DrainScriptAllocations() int64 {
	bytes := s.scriptAllocations
	s.scriptAllocations = 0
	return bytes
}

// reserveSource accounts for compiling sourceBytes more, where heldBytes are held already, or fails the call.
func (c *callContext) reserveSource(currentBytes, sourceBytes int) bool {
	if currentBytes+sourceBytes > MaxScriptBytes {
		c.FailUnsupported("OOM txlab holds at most %s of scripts, and as much of functions: free some with SCRIPT FLUSH or FUNCTION FLUSH", formatBytes(MaxScriptBytes))
	}
	size := estimateCompiledSize(1, sourceBytes)
	c.server.scriptAllocations += size
	c.server.instructions += int64(sourceBytes) * instructionsPerSourceByte
	return c.ReserveBytes(size)
}

// scriptState is the script cache and the function libraries. Clone copies it by value,
// and each part is copied in depth by the first server that changes it afterwards.
type scriptState struct {
	engine    *redislua.Engine // shared on purpose
	cache     scriptCache
	functions functionSet
	random    uint64 // math.random's generator, which scripts and functions share
}

// newScriptState ignores the server's seed: math.random gives the same numbers after every start of Redis too.
func newScriptState(engine *redislua.Engine) scriptState {
	return scriptState{engine: engine, random: stdlib.FirstRandomState}
}

// clonePersistent returns what survives a restart: the libraries, as they were when loaded.
func (st *scriptState) clonePersistent() scriptState {
	persistent, set := newScriptState(st.engine), &st.functions
	persistent.functions = functionSet{
		libraries: set.asLoaded.Clone(), asLoaded: set.asLoaded.Clone(), byName: set.byName.Clone(),
		bytes: set.bytes, loadedHeap: set.loadedHeap, heapUpperBound: set.loadedHeap,
	}
	return persistent
}

func (st scriptState) appendFingerprint(b []byte, tracked Dependency) []byte {
	b = binary.LittleEndian.AppendUint64(b, st.random)
	return st.functions.appendFingerprint(st.cache.appendFingerprint(b, tracked))
}

// countEntries is for INFO.
func (st scriptState) countEntries() (scripts, libraries, functions int) {
	return st.cache.bySHA.Len(), st.functions.libraries.Len(), st.functions.byName.Len()
}

// scriptCache is all that SCRIPT FLUSH clears.
type scriptCache struct {
	owner        *keyspace.Owner
	bySHA        keyspace.Vector[*redislua.Script]
	evictable    []*redislua.Script // those that came by EVAL, least recently used first
	shaDigest    [40]byte           // the XOR of the SHAs, an order-independent digest of the set
	bytes        int
	evicted      int64
	jsonSettings string // cjson's
}

// ensureOwner marks what this server may change in place, until it is next cloned.
func (s *Server) ensureOwner() *keyspace.Owner {
	s.ownConns()
	return s.owner
}

func (s *Server) editCache() *scriptCache {
	cache := &s.scripts.cache
	if owner := s.ensureOwner(); cache.owner != owner {
		cache.owner, cache.bySHA, cache.evictable = owner, cache.bySHA.Clone(), slices.Clone(cache.evictable)
	}
	return cache
}

func (cache *scriptCache) findIndex(sha string) (int, bool) {
	return cache.bySHA.Find(func(script **redislua.Script) int { return strings.Compare((*script).SHA, sha) })
}

// find is nil for a script that is not cached.
func (cache *scriptCache) find(sha string) *redislua.Script {
	if index, found := cache.findIndex(sha); found {
		return *cache.bySHA.At(index)
	}
	return nil
}

// cacheScript caches a script that is not cached yet, or fails the call.
func (c *callContext) cacheScript(script *redislua.Script, evictable bool) {
	if !c.reserveSource(c.server.scripts.cache.bytes, script.Size) {
		return
	}
	cache := c.server.editCache()
	if evictable && cache.bySHA.Len() >= MaxEvalScripts {
		c.Observe(Statistics) // whether one is evicted, and which, depends on the order of use
	}
	if evictable && len(cache.evictable) == MaxEvalScripts {
		oldest := cache.evictable[0]
		index, _ := cache.findIndex(oldest.SHA)
		cache.bySHA.Remove(index, index+1)
		cache.toggleDigest(oldest.SHA)
		cache.evictable, cache.bytes, cache.evicted = cache.evictable[1:], cache.bytes-oldest.Size, cache.evicted+1
	}
	if evictable {
		cache.evictable = append(cache.evictable, script)
	}
	index, _ := cache.findIndex(script.SHA)
	cache.bySHA.Insert(index, script)
	cache.bytes += script.Size
	cache.toggleDigest(script.SHA)
}

func (cache *scriptCache) toggleDigest(sha string) {
	for i := range cache.shaDigest {
		cache.shaDigest[i] ^= sha[i]
	}
}

// markUsed makes a cached script the last to be evicted.
func (s *Server) markUsed(script *redislua.Script) {
	order := s.scripts.cache.evictable
	if len(order) == 0 || order[len(order)-1] == script {
		return
	}
	if index := slices.Index(order, script); index >= 0 {
		cache := s.editCache()
		cache.evictable = append(slices.Delete(cache.evictable, index, index+1), script)
	}
}

func (cache *scriptCache) appendFingerprint(b []byte, tracked Dependency) []byte {
	b = keyspace.AppendInt(keyspace.AppendString(b, cache.jsonSettings), cache.bySHA.Len())
	if cache.bySHA.Len() > 0 {
		b = append(b, cache.shaDigest[:]...)
	}
	if tracked&Statistics != 0 {
		b = appendInts(b, cache.evicted, int64(len(cache.evictable)))
		for _, script := range cache.evictable {
			b = append(b, script.SHA...)
		}
	}
	return b
}

func toErrorReply(cause error) resp.Value { return commands.Errorf("ERR %s", cause) }
