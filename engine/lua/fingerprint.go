package lua

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
)

// MaxFingerprintBytes is the size past which a state is called opaque. Short strings
// are written out wherever they occur, so it could far exceed the task's memory.
const MaxFingerprintBytes = 16 << 20

// minHashedLength is the length from which a string is written as its 128-bit hash.
const minHashedLength = 256

// Each value in a fingerprint starts with one of these.
const (
	tagNil = iota
	tagFalse
	tagTrue
	tagInteger
	tagNumber
	tagString
	tagUserdata
	tagShared
	tagObject
	tagTable
	tagClosure
	tagBuiltin
	tagCoroutine
)

// AppendFingerprint appends the live state of a task that is suspended or
// between runs. Tasks with equal bytes behave identically when given the same inputs,
// budgets aside. The random generator counts only once it has been used, and
// Host never does. It reports false if Go code holds some of the state.
func (t *Task) AppendFingerprint(b []byte) ([]byte, bool) {
	if t.status == Paused {
		return b, false
	}
	w := fingerprinter{out: b, start: len(b), addresses: t.addresses, oldDigests: t.digests}
	defer func() { t.digests = w.digests }()
	w.writeFlags(t.strict, t.hasSharedGlobalsCopy, t.usedRandom, t.current != nil)
	if t.usedRandom {
		w.out = binary.LittleEndian.AppendUint64(w.out, t.random)
	}
	w.writeString(t.LibrarySettings)
	w.writeInt(t.lastAddress)
	w.writeValue(&t.globals)
	if c := t.current; c != nil {
		for c.resumer != nil {
			c = c.resumer // whose call of resume leads back to the coroutine
		}
		w.writeStack(c)
	}
	return w.finish()
}

// AppendValues appends a fingerprint of values and of all that they reach.
func AppendValues(b []byte, values ...Value) ([]byte, bool) {
	w := fingerprinter{out: b, start: len(b)}
	w.writeValues(values)
	return w.finish()
}

// fingerprinter writes a graph of values. It numbers objects as it visits them,
// which captures what is shared, and writes their contents in that order.
type fingerprinter struct {
	out        []byte
	start      int
	addresses  map[Value]int
	visited    []any       // objects, upvalues and stacks
	idByObject map[any]int // the inverse of visited, once that is long
	opaque     bool
	// digests are those of the long strings visited so far, and oldDigests those of the task's last fingerprint.
	digests, oldDigests map[stringIdentity][16]byte
}

func (w *fingerprinter) writeInt(n int) { w.out = binary.AppendVarint(w.out, int64(n)) }

func (w *fingerprinter) writeString(s string) {
	w.writeInt(len(s))
	switch {
	case len(w.out)-w.start > MaxFingerprintBytes:
		w.opaque = true
	case len(s) < minHashedLength:
		w.out = append(w.out, s...)
	default:
		digest := w.hashLongString(s)
		w.out = append(w.out, digest[:]...)
	}
}

// hashLongString hashes a string once for as long as the task holds it.
func (w *fingerprinter) hashLongString(s string) [16]byte {
	identity := getStringIdentity(s)
	digest, found := w.digests[identity]
	if found {
		return digest
	}
	if digest, found = w.oldDigests[identity]; !found {
		digest = xxh3.HashString128(s).Bytes()
	}
	if w.digests == nil {
		w.digests = map[stringIdentity][16]byte{}
	}
	w.digests[identity] = digest
	return digest
}

func (w *fingerprinter) writeFlags(flags ...bool) {
	bits := 0
	for _, flag := range flags {
		bits = bits<<1 | boolToInt(flag)
	}
	w.writeInt(bits)
}

// writeReference writes an object's number.
func (w *fingerprinter) writeReference(object any) {
	const maxLinearSearch = 16
	number, found := w.idByObject[object]
	if !found && len(w.visited) > 0 {
		number = slices.Index(w.visited[:min(len(w.visited), maxLinearSearch)], object)
		found = number >= 0
	}
	if !found {
		number = len(w.visited)
		w.visited = append(w.visited, object)
		if number == maxLinearSearch {
			w.idByObject = map[any]int{}
		}
		if number >= maxLinearSearch {
			w.idByObject[object] = number
		}
	}
	w.writeInt(number)
}

func (w *fingerprinter) writeValues(values []Value) {
	w.writeInt(len(values))
	for _, v := range values {
		w.writeValue(v)
	}
}

func (w *fingerprinter) writeValue(value Value) {
	switch v := value.(type) {
	case Bool:
		w.writeInt(tagFalse + boolToInt(bool(v)))
	case Number:
		if i, ok := toPositiveInt(v); ok {
			w.writeInt(tagInteger)
			w.writeInt(i)
		} else {
			w.writeInt(tagNumber)
			w.out = binary.LittleEndian.AppendUint64(w.out, math.Float64bits(float64(v)))
		}
	case String:
		w.writeInt(tagString)
		w.writeString(string(v))
	case *Userdata:
		w.writeInt(tagUserdata)
		w.writeString(v.Name)
	case *Table, *Function, *Coroutine:
		if number := getSharedID(v); number != 0 {
			w.writeInt(tagShared)
			w.writeInt(int(number))
		} else {
			w.writeInt(tagObject)
			w.writeReference(v)
		}
	default:
		w.writeInt(tagNil)
	}
}

// finish writes the contents of every visited object, including those that it references.
func (w *fingerprinter) finish() ([]byte, bool) {
	for i := 0; i < len(w.visited) && !w.opaque; i++ {
		switch object := w.visited[i].(type) {
		case *Table:
			w.writeTable(object)
		case *Function:
			w.writeFunction(object)
		case *Coroutine:
			w.writeCoroutine(object)
		case *upvalue:
			w.writeUpvalue(object)
		}
		if len(w.addresses) > 0 {
			v, _ := w.visited[i].(Value)
			w.writeInt(w.addresses[v])
		}
	}
	return w.out, !w.opaque
}

// writeTable includes the sizes of the parts and the removed keys: they decide what
// # and next will do.
func (w *fingerprinter) writeTable(t *Table) {
	w.writeInt(tagTable)
	w.writeFlags(t.readOnly, t.metatable != nil)
	if t.metatable != nil {
		w.writeValue(t.metatable)
	}
	w.writeValues(t.array)
	w.writeInt(cap(t.entries))
	w.writeInt(len(t.entries))
	for _, e := range t.entries {
		w.writeValue(e.key)
		w.writeValue(e.value)
	}
}

func (w *fingerprinter) writeFunction(f *Function) {
	if f.IsG {
		w.writeInt(tagBuiltin)
		w.writeString(asBuiltin(f).name)
		w.writeValues(asBuiltin(f).state)
		return
	}
	p := getPrototype(f)
	w.writeInt(tagClosure)
	w.out = append(w.out, p.chunk.identity[:]...)
	w.writeInt(p.id)
	for _, u := range f.Upvalues {
		w.writeReference(asUpvalue(u))
	}
}

// writeUpvalue also records which register an open one is, since its frame shares it.
func (w *fingerprinter) writeUpvalue(u *upvalue) {
	w.writeFlags(u.isOpen())
	if !u.isOpen() {
		w.writeValue(u.value)
		return
	}
	w.writeReference(u.reg)
	w.writeInt(u.index)
	w.writeValue(u.reg.array[u.index])
}

func (w *fingerprinter) writeCoroutine(co *Coroutine) {
	w.writeInt(tagCoroutine)
	w.writeFlags(co.active, co.stack != nil)
	w.writeValue(co.body)
	if co.stack != nil {
		w.writeStack(co.stack)
	}
}

func (w *fingerprinter) writeStack(c *Call) {
	w.opaque = w.opaque || c.opaqueDepth > 0
	w.writeReference(c.reg)
	w.writeInt(c.frames.depth())
	end := c.reg.top
	for f := c.state.currentFrame; f != nil; end, f = f.Base, f.Parent {
		w.writeValue(f.Fn)
		w.writeInt(f.NRet)
		if f.Fn.IsG {
			w.writeInt(f.NArgs)
			w.writeValues(c.reg.array[f.LocalBase:end])
		} else {
			w.writeLuaFrame(f, c.reg)
		}
	}
}

func (w *fingerprinter) writeLuaFrame(f *frame, r *registers) {
	p := getPrototype(f.Fn)
	w.writeInt(f.Pc)
	w.writeInt(f.LocalBase)
	w.writeFlags(f.TailCall > 0)
	live := p.getLiveDuring(f.Pc - 1)
	for register := range int(p.NumUsedRegisters) {
		if live.has(register) {
			w.writeValue(r.array[f.LocalBase+register])
		}
	}
	if live.has(extraArgsBit) {
		w.writeValues(f.extraArgs(r))
	}
}
