package csr

import (
	"math"
	"math/bits"

	"appooc/internal/bitio"
)

// A kind is one way to store a neighbour list.
type kind uint8

const (
	plain          kind = iota // ids at full width
	repeated                   // plain, then one more id for each unit of weight above 1
	packed                     // small blocks of differences from a base
	weightedPlain              // running sums of weights, then plain
	weightedPacked             // running sums of weights, then packed
	chunked                    // a hub: several lists and a table of them
)

// Widths of the fields in the headers of lists.
const (
	degreeBits       = 16
	degreeLengthBits = 5
	exponentBits     = 9
	weightHeaderBits = degreeBits + widthBits + exponentBits + 1
	minExponent      = -149 // of the least float32
)

// A place is where a list lies in the list section, in bits.
type place struct {
	start, end uint64
	kind       kind
}

// table returns the position and the entry width of the table of u's group.
func (g *Graph) table(u uint32) (pos, width uint64) {
	word := bitio.Load(g.listIndex, uint64(u/groupNodes)*64)
	return word >> widthBits, bitio.Low(word, widthBits)
}

func (g *Graph) locate(u uint32) place {
	if u >= g.header.Nodes {
		return place{}
	}
	table, width := g.table(u)
	pos := table + uint64(u%groupNodes)*width
	own, next := bitio.Field(g.lists, pos, width), bitio.Field(g.lists, pos+width, width)
	return place{table - own>>kindBits, table - next>>kindBits, kind(bitio.Low(own, kindBits))}
}

// A list gives random access to at most chunkEdges neighbours.
type list struct {
	data    []byte
	kind    kind
	degree  uint64
	slots   uint64 // for unit and repeated weights: the ids stored, each as likely as another
	ids     uint64 // position of the ids, or of the differences if packed
	idWidth uint64
	lastID  uint64 // of the graph

	first, blocks, baseWidth, endWidth uint64 // packed

	sums, sumWidth uint64 // weighted
	exponent       int
	exact          uint64 // position of float32 weights if the sums are rounded, else 0
}

// open decodes the header of u's list. It fills l in place because lists are opened in hot loops.
func (l *list) open(g *Graph, u uint32, at place) {
	l.data, l.kind, l.ids = g.lists, at.kind, at.start
	l.idWidth, l.lastID = g.idWidth, uint64(g.header.Nodes-1)
	switch at.kind {
	case plain:
		l.degree = min((at.end-at.start)/l.idWidth, chunkEdges)
		l.slots = l.degree
	case repeated:
		l.slots = min((at.end-at.start)/l.idWidth-1, 2*chunkEdges+spareRepeats)
		l.degree = min(bitio.Field(l.data, at.end-l.idWidth, l.idWidth)+1, l.slots)
	case packed:
		l.openPacked(u)
		l.slots = l.degree
	case weightedPlain:
		l.openWeights()
	case weightedPacked:
		l.openWeights()
		l.openPacked(u)
	default:
		l.kind, l.degree, l.slots = plain, 0, 0
	}
}

func (l *list) weighted() bool { return l.kind >= weightedPlain }

func (l *list) packed() bool { return l.kind == packed || l.kind == weightedPacked }

func (l *list) openWeights() {
	word := bitio.Load(l.data, l.ids)
	l.degree = bitio.Low(word, degreeBits) + 1
	l.sumWidth = bitio.Low(word>>degreeBits, widthBits)
	l.exponent = int(bitio.Low(word>>(degreeBits+widthBits), exponentBits)) + minExponent
	l.sums = l.ids + weightHeaderBits
	l.ids, l.exact = l.sums+l.degree*l.sumWidth, 0
	if word>>(weightHeaderBits-1)&1 != 0 {
		l.exact, l.ids = l.ids, l.ids+32*l.degree
	}
}

func (l *list) openPacked(u uint32) {
	word := bitio.Load(l.data, l.ids)
	length := bitio.Low(word, widthBits)
	zigzag := bitio.Low(word>>widthBits, length)
	l.first = uint64(u) + (zigzag>>1 ^ -(zigzag & 1))
	pos := l.ids + widthBits + length

	word = bitio.Load(l.data, pos)
	l.baseWidth = bitio.Low(word, widthBits)
	length = bitio.Low(word>>widthBits, degreeLengthBits)
	l.degree = min(bitio.Low(word>>(widthBits+degreeLengthBits), length)+1, chunkEdges)
	l.blocks = pos + widthBits + degreeLengthBits + length

	count := ceilDiv(l.degree, packedBlock)
	l.endWidth = endWidth(count)
	l.ids = l.blocks + count*(l.baseWidth+l.endWidth)
}

// endWidth is the width of the running sum of the widths of that many packed blocks.
func endWidth(blocks uint64) uint64 { return bitLen(32 * blocks) }

// target returns the id in slot k.
func (l *list) target(k uint64) uint32 {
	if l.packed() {
		return l.packedTarget(k)
	}
	return l.plainTarget(k)
}

func (l *list) plainTarget(k uint64) uint32 {
	return uint32(min(bitio.Field(l.data, l.ids+k*l.idWidth, l.idWidth), l.lastID))
}

func (l *list) packedTarget(k uint64) uint32 {
	block, within := k/packedBlock, k%packedBlock
	pos := l.blocks + block*(l.baseWidth+l.endWidth)
	entry := bitio.Load(l.data, pos)
	id := l.first + k + bitio.Low(entry, l.baseWidth)
	if within > 0 {
		var before uint64
		if block > 0 {
			before = bitio.Field(l.data, pos-l.endWidth, l.endWidth)
		}
		width := bitio.Low(entry>>l.baseWidth, l.endWidth) - before
		id += bitio.Field(l.data, l.ids+before*(packedBlock-1)+(within-1)*width, width)
	}
	return uint32(min(id, l.lastID))
}

// sumThrough returns the weight of the edges up to and including k, in units of 2^exponent.
func (l *list) sumThrough(k uint64) uint64 {
	return bitio.Field(l.data, l.sums+k*l.sumWidth, l.sumWidth)
}

// powerOfTwo is math.Ldexp(1, exponent) for the exponents of lists, without its special cases.
func powerOfTwo(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

func (l *list) weight(k uint64) float32 {
	switch {
	case l.kind == repeated:
		v := l.plainTarget(k)
		return float32(1 + l.search(l.degree, l.slots, v+1) - l.search(l.degree, l.slots, v))
	case !l.weighted():
		return 1
	case l.exact != 0:
		return math.Float32frombits(uint32(bitio.Load(l.data, l.exact+32*k)))
	}
	units := l.sumThrough(k)
	if k > 0 {
		units -= l.sumThrough(k - 1)
	}
	return float32(float64(int64(units)) * powerOfTwo(l.exponent))
}

func (l *list) totalWeight() float64 {
	if l.weighted() {
		return float64(l.sumThrough(l.degree-1)) * powerOfTwo(l.exponent)
	}
	return float64(l.slots)
}

// search returns the first slot in [from, to) whose id is v or more, or to.
func (l *list) search(from, to uint64, v uint32) uint64 {
	for count := to - from; count > 0; count /= 2 {
		// The sign of the difference picks the half, as a branch here would be a coin toss.
		below := uint64((int64(l.target(from+count/2)) - int64(v)) >> 63)
		from += (count + 1) / 2 & below
	}
	return from
}

// blockOf returns the only packed block that can hold v. A block's first id is cheaper to read than the others.
func (l *list) blockOf(v uint32) (block uint64) {
	entryWidth, sought := l.baseWidth+l.endWidth, int64(v)-int64(l.first)
	for count := (l.degree - 1) / packedBlock; count > 0; count /= 2 {
		probe := block + 1 + count/2
		start := probe*packedBlock + bitio.Field(l.data, l.blocks+probe*entryWidth, l.baseWidth)
		block += (count + 1) / 2 &^ uint64((sought-int64(start))>>63)
	}
	return block
}

// seek opens the list of u that would hold v, and finds v in it.
func (l *list) seek(g *Graph, u, v uint32) (k uint64, found bool) {
	at := g.locate(u)
	if at.kind == chunked {
		at = g.hub(u, at).chunkOf(v)
	}
	l.open(g, u, at)
	var from uint64
	to := l.degree
	if l.packed() {
		from = l.blockOf(v) * packedBlock
		to = min(from+packedBlock, to)
	}
	k = l.search(from, to, v)
	return k, k < l.degree && l.target(k) == v
}

func (l *list) draw(random uint64) uint32 {
	if l.degree == 0 {
		return NoNode
	}
	if !l.weighted() {
		k, _ := bits.Mul64(random, l.slots)
		return l.target(k)
	}
	s := l.newSumSearch()
	s.point, _ = bits.Mul64(random, l.sumThrough(l.degree-1))
	for s.count > 0 {
		s.step(bitio.Load(l.data, s.probe()))
	}
	return l.target(s.k)
}

// A sumSearch is a binary search for the first edge whose running sum of weights exceeds point.
// That edge is k or one of the count after it.
type sumSearch struct{ sums, width, point, k, count uint64 }

func (l *list) newSumSearch() sumSearch {
	return sumSearch{sums: l.sums, width: l.sumWidth, count: l.degree - 1}
}

// probe returns the position of the sum that step needs.
func (s *sumSearch) probe() uint64 { return s.sums + (s.k+s.count/2)*s.width }

func (s *sumSearch) step(word uint64) {
	passed := ^uint64(int64(s.point-bitio.Low(word, s.width)) >> 63)
	s.k += (s.count + 1) / 2 & passed
	s.count /= 2
}

// each yields the edges in order, and reports whether it came to the end.
func (l *list) each(yield func(uint32, float32) bool) bool {
	extra := l.degree
	for k := range l.degree {
		v, weight := l.target(k), float32(1)
		if l.weighted() {
			weight = l.weight(k)
		} else {
			for ; extra < l.slots && l.plainTarget(extra) == v; extra++ {
				weight++
			}
		}
		if !yield(v, weight) {
			return false
		}
	}
	return true
}
