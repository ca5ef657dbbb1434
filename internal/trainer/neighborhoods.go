package trainer

import (
	"context"
	"math"

	"appooc/csr"
	"appooc/internal/kernel"
	"appooc/partition"
	"appooc/sampler"
)

// maxNeighbors bounds the edges of one node that the start uses.
const maxNeighbors = 32

// StartPairs returns the most pairs that the start buffers.
func StartPairs(nodes, edges uint64, symmetric bool) uint64 {
	if symmetric {
		return nodes + min(edges, maxNeighbors*nodes)
	}
	return nodes + 2*min(edges, maxNeighbors*nodes)
}

// neighborhoods pairs each node with itself and, both ways, with its neighbours.
type neighborhoods struct {
	// Only pairs from sources to targets are kept.
	sources func(node uint32) bool // nil allows all
	targets nodeSet
	// degrees, if set, takes each node's out-degree, saturating.
	degrees []uint16
}

func (neighborhoods) Words() int                       { return 1 }
func (neighborhoods) Share(*csr.Graph, uint32) float64 { return 1 }
func (neighborhoods) Step(*sampler.Batch)              {}

// Start gives all of a node's pairs at once, so there are never any walkers.
func (n neighborhoods) Start(b *sampler.Batch, u uint32, _ int) {
	add := func(source, target uint32) {
		if n.targets.has(target) && (n.sources == nil || n.sources(source)) {
			b.Pairs = append(b.Pairs, sampler.Pair{Source: source, Target: target})
		}
	}
	link := func(v uint32) {
		if add(v, u); !b.Graph.Symmetric() {
			add(u, v)
		}
	}
	add(u, u)
	degree := b.Graph.Degree(u)
	if n.degrees != nil {
		n.degrees[u] = uint16(min(degree, math.MaxUint16))
	}
	if degree > maxNeighbors {
		for range maxNeighbors {
			link(b.DrawFrom(u))
		}
		return
	}
	for v := range b.Graph.Neighbors(u) {
		link(v)
	}
}

func (t *trainer) walkNeighborhoods(ctx context.Context, n neighborhoods) error {
	return t.Walk(ctx, partition.Leg{Graph: t.Graph, Sampler: n, Walks: 1, Seed: t.seed(seedStart)})
}

// scatter adds each pair's source row to its target row, and counts it in the
// target's sum.
func (t *trainer) scatter(tile *partition.Tile) {
	w := t.workers[tile.Target.Worker]
	flush := func() {
		kernel.Scatter(tile.Source, tile.Target.Rows, w.quads[:w.filled])
		w.filled = 0
	}
	for source := range tile.Source.Len() {
		for at, end := tile.Starts[source], tile.Starts[source+1]; at < end; at += 4 {
			first, q := tile.Targets[at], &w.quads[w.filled]
			*q = kernel.Quad{Source: uint32(source), Targets: [4]uint32{first, first, first, first}}
			for lane := range min(4, end-at) {
				q.Targets[lane], q.Weights[lane] = tile.Targets[at+lane], float32(tile.Repeats[at+lane])
			}
			if w.filled++; w.filled == batchQuads {
				flush()
			}
		}
	}
	flush()
}
