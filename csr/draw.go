package csr

import (
	"math/bits"

	"appooc/internal/bitio"
)

// drawBatch is the number of draws that go through the stages of Draw together.
const drawBatch = 128

// Draw sets next[i] to an out-neighbour of nodes[i], picked by random[i] in proportion to
// weight, or to NoNode if there is none. Each random word should be uniform; its high bits
// matter most. Next may be the same slice as nodes.
//
// Pass a hundred nodes or more at a time: their cache misses then overlap.
func (g *Graph) Draw(nodes []uint32, random []uint64, next []uint32) {
	if len(nodes) == 1 { // clearing a drawer would take longer than the draw
		next[0] = g.drawOne(nodes[0], random[0])
		return
	}
	var d drawer
	for from := 0; from < len(nodes); from += drawBatch {
		to := min(from+drawBatch, len(nodes))
		d.draw(g, nodes[from:to], random[from:to], next[from:to])
	}
}

// A drawer holds what passes between the stages. Go has no prefetch instruction, so every
// load that may miss the cache is in a loop so short that the processor runs many turns at once.
type drawer struct {
	groups    [drawBatch]uint64 // the index word of each node's group
	positions [drawBatch]uint64
	words     [drawBatch]uint64
	weighted  subset // the draws from weightedPlain lists
	slow      subset // the draws that take the general path
}

// A subset lists some draws of a batch.
type subset struct {
	members [drawBatch]uint8
	size    uint
}

func (s *subset) add(i int) { s.members[s.size%drawBatch], s.size = uint8(i), s.size+1 }

func (s *subset) all() []uint8 { return s.members[:s.size] }

func (d *drawer) draw(g *Graph, nodes []uint32, random []uint64, next []uint32) {
	positions, words := d.positions[:len(nodes)], d.words[:len(nodes)]
	d.findEntries(g, nodes)
	gather(g.lists, positions, words)
	d.pickSlots(g, random)
	gather(g.lists, positions, words)
	if d.weighted.size > 0 {
		d.pickByWeight(g, random)
	}
	for _, i := range d.slow.all() {
		words[i] = uint64(g.drawOne(nodes[i], random[i]))
	}
	mask, lastID := uint32(1<<g.idWidth-1), g.header.Nodes-1
	for i, word := range words {
		next[i] = min(uint32(word)&mask, lastID)
	}
	for _, i := range d.slow.all() {
		next[i] = uint32(words[i]) // which may be NoNode
	}
}

//go:noinline
func gather(data []byte, positions, words []uint64) {
	words = words[:len(positions)]
	for i, pos := range positions {
		words[i] = bitio.Load(data, pos)
	}
}

// findEntries sets positions to the nodes' entries in their groups' tables.
func (d *drawer) findEntries(g *Graph, nodes []uint32) {
	index, groups, positions := g.listIndex, d.groups[:len(nodes)], d.positions[:len(nodes)]
	for i, u := range nodes {
		word := bitio.Load(index, uint64(u/groupNodes)*64)
		if u >= g.header.Nodes {
			word = 0 // reads as an empty list
		}
		groups[i] = word
		positions[i] = word>>widthBits + uint64(u%groupNodes)*bitio.Low(word, widthBits)
	}
}

// pickSlots turns the entries in words into the positions of the ids drawn. The draws that
// take more than that go into the subsets, and their positions are the starts of their lists.
func (d *drawer) pickSlots(g *Graph, random []uint64) {
	idWidth, reciprocal := g.idWidth, ceilDiv(1<<32, g.idWidth)
	d.weighted.size, d.slow.size = 0, 0
	for i, random := range random {
		i %= drawBatch
		table, width := d.groups[i]>>widthBits, bitio.Low(d.groups[i], widthBits)
		own, next := bitio.Low(d.words[i], width), bitio.Low(d.words[i]>>width, width)
		kind := bitio.Low(own, kindBits)
		// A repeated list ends in one field that is not an id, and its kind is 1.
		slots := (own>>kindBits-next>>kindBits)*reciprocal>>32 - kind
		d.positions[i] = table - own>>kindBits
		switch {
		case kind <= uint64(repeated) && slots > 0 && width <= bitio.MaxWidth/2: // so words held both entries
			k, _ := bits.Mul64(random, slots)
			d.positions[i] += k * idWidth
		case kind == uint64(weightedPlain):
			d.weighted.add(i)
		default:
			d.slow.add(i)
		}
	}
}

// pickByWeight puts the ids of the weighted draws in words. Their searches advance in step.
func (d *drawer) pickByWeight(g *Graph, random []uint64) {
	var searches [drawBatch]sumSearch
	var positions, words [drawBatch]uint64
	var open subset
	draws, data := d.weighted.all(), g.lists
	l := list{data: data}
	for j, i := range draws {
		l.ids = d.positions[i]
		l.openWeights()
		searches[j], positions[j] = l.newSumSearch(), l.sums+(l.degree-1)*l.sumWidth
		d.positions[i] = l.ids
		open.add(j)
	}
	gather(data, positions[:len(draws)], words[:])
	for j, i := range draws {
		searches[j].point, _ = bits.Mul64(random[i], bitio.Low(words[j], searches[j].width))
	}
	for open.size > 0 {
		var left uint
		for _, j := range open.all() {
			s := &searches[j%drawBatch]
			s.step(bitio.Load(data, s.probe()))
			open.members[left%drawBatch] = j
			left += uint(-s.count >> 63)
		}
		open.size = left
	}
	for j, i := range draws {
		positions[j] = d.positions[i] + searches[j].k*g.idWidth
	}
	gather(data, positions[:len(draws)], words[:])
	for j, i := range draws {
		d.words[i] = words[j]
	}
}

func (g *Graph) drawOne(u uint32, random uint64) uint32 {
	at := g.locate(u)
	if at.start == at.end {
		return NoNode
	}
	if at.kind == chunked {
		at, random = g.hub(u, at).draw(random)
	}
	var l list
	l.open(g, u, at)
	return l.draw(random)
}
