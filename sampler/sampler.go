// Package sampler turns walks over a graph into the (source, target) pairs
// that vectors are trained on. Each embedding method is one [Sampler], and a
// program can pass its own to package train.
//
// A walk in progress is a walker: a few words of state, of which the first is
// the node whose edges it needs next. The engine holds the walkers, and calls
// on a sampler only for those whose node is in memory. So a sampler works
// unchanged on a graph that is larger than RAM.
package sampler

import (
	"slices"

	"appooc/csr"
	"appooc/internal/random"
)

// Pair says that Source's source vector should be close to Target's target vector.
type Pair struct {
	Source, Target uint32
	// Repeats is how many more times than once the pair was drawn.
	Repeats uint32
}

// A Sampler defines a method. It is called from many goroutines at once, and
// must keep all state in its walkers and take all randomness from the Batch;
// then runs repeat and resume exactly.
type Sampler interface {
	// Words returns the size of a walker, at least 1.
	Words() int
	// Share returns how many walks start at node, relative to other nodes.
	Share(g *csr.Graph, node uint32) float64
	// Start begins a number of walks from node, which is resident, by calling
	// b.AddWalkers. It may take their first step too, and append to b.Pairs.
	Start(b *Batch, node uint32, walks int)
	// Step advances every walker of b, appends the pairs that this gives to
	// b.Pairs, and removes the walkers that have ended.
	Step(b *Batch)
}

// Batch is a set of walkers that take a step together, so that their trips to
// memory overlap.
type Batch struct {
	Graph *csr.Graph
	// Resident holds the nodes whose edges may be read. Every walker stands
	// in it when Step is called.
	Resident csr.Range
	// Walkers holds the walkers end to end.
	Walkers []uint32
	Pairs   []Pair

	words       int
	stream      random.Stream
	nodes, next []uint32
	bits        []uint64
}

// NewBatch returns an empty batch for s, with all of g resident.
func NewBatch(g *csr.Graph, s Sampler, seed uint64) *Batch {
	return &Batch{Graph: g, Resident: csr.Range{End: g.Nodes()}, words: s.Words(), stream: random.New(seed)}
}

// AddWalkers adds count equal walkers. Words that are not given are zero.
func (b *Batch) AddWalkers(count int, walker ...uint32) {
	first := len(b.Walkers)
	b.Walkers = append(b.Walkers, make([]uint32, count*b.words)...)
	added := b.Walkers[first:]
	for word, value := range walker {
		for at := word; at < len(added); at += b.words {
			added[at] = value
		}
	}
}

// Holds reports whether node's edges may be read.
func (b *Batch) Holds(node uint32) bool {
	return node-b.Resident.First < b.Resident.End-b.Resident.First
}

// Float64 returns a random number in [0, 1).
func (b *Batch) Float64() float64 { return b.stream.Float64() }

// Draw returns an out-neighbour for each walker, in proportion to weight, or
// csr.NoNode at a dead end. The result is valid until the next Draw.
func (b *Batch) Draw() []uint32 {
	count := len(b.Walkers) / b.words
	b.nodes, b.next, b.bits = resize(b.nodes, count), resize(b.next, count), resize(b.bits, count)
	stream := b.stream
	for i := range b.nodes {
		b.nodes[i], b.bits[i] = b.Walkers[i*b.words], stream.Uint64()
	}
	b.stream = stream
	b.Graph.Draw(b.nodes, b.bits, b.next)
	return b.next
}

// DrawFrom is Draw for one resident node.
func (b *Batch) DrawFrom(node uint32) uint32 {
	var next [1]uint32
	b.Graph.Draw([]uint32{node}, []uint64{b.stream.Uint64()}, next[:])
	return next[0]
}

// spread shares walks among the out-neighbours of node by weight. Each gets its
// due, rounded up or down at random (systematic sampling). Where walks outnumber
// edges, that is both cheaper and less noisy than a draw for each walk.
func (b *Batch) spread(node uint32, walks int, visit func(to, count uint32)) {
	perWeight, due, given := float64(walks)/b.Graph.OutWeight(node), b.Float64(), 0
	for to, weight := range b.Graph.Neighbors(node) {
		due += perWeight * float64(weight)
		if count := int(due) - given; count > 0 {
			visit(to, uint32(count))
			given += count
		}
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
