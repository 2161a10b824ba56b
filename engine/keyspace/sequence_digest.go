package keyspace

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// digest stands for a run of items in a fingerprint. It is two polynomials with the items' hashes as coefficients,
// each taken at a fixed point modulo a prime. So it depends on the order, but not on how a tree divides the run.
type digest [2]struct {
	value uint64
	shift uint64 // the point to the power of the number of items
}

const digestPrime = 1<<61 - 1

var (
	emptyDigest  = digest{{0, 1}, {0, 1}}
	digestPoints = [2]uint64{0x1e3779b97f4a7c15, 0x0f58476d1ce4e5b9}
)

func multiplyAddModulo(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return ((high<<3 | low>>61) + low&digestPrime + c) % digestPrime
}

func (d *digest) extend(next *digest) {
	for i := range d {
		d[i].value, d[i].shift = multiplyAddModulo(d[i].value, next[i].shift, next[i].value), multiplyAddModulo(d[i].shift, next[i].shift, 0)
	}
}

// computeDigest works again only through the nodes that have changed, so write must always be the same.
func (n *node[T]) computeDigest(write func([]byte, *T) []byte) *digest {
	if n.digest != nil {
		return n.digest
	}
	n.digest = new(emptyDigest)
	var b []byte
	for i := range n.items {
		if n.children != nil {
			n.digest.extend(n.children[i].root.computeDigest(write))
			continue
		}
		b = write(b[:0], &n.items[i])
		hash := xxh3.Hash128(b)
		n.digest.extend(&digest{{hash.Lo >> 3, digestPoints[0]}, {hash.Hi >> 3, digestPoints[1]}})
	}
	return n.digest
}

// appendItems adds the items to a fingerprint: a few as they are, and many as their digest.
func (s *sequence[T]) appendItems(b []byte, write func([]byte, *T) []byte) []byte {
	if b = AppendInt(b, s.count); s.count > maxInlineItems {
		d := s.root.computeDigest(write)
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, d[0].value), d[1].value)
	}
	for item := range s.all() {
		b = write(b, item)
	}
	return b
}
