package sampler

import (
	"math"

	"appooc/csr"
)

// Rooted is APP's random walk with restart. It pairs a walk's start with
// every node that the walk visits (path sharing), so that the targets of a
// source follow its rooted PageRank over walks of one step or more.
//
// A dead end ends a walk, as a restart does. So a node with no out-edge is the
// source of no pair.
type Rooted struct {
	// Restart is the chance that a walk ends after each step.
	Restart float64
	// ByDegree starts walks in proportion to the root of the out-degree, rather
	// than equally. That leaves each source's distribution of targets as it is.
	ByDegree bool
}

// Words is 2: where the walker stands, and where it began.
func (Rooted) Words() int { return 2 }

// Share is the same for every node with an out-edge, unless ByDegree is set.
func (r Rooted) Share(g *csr.Graph, node uint32) float64 {
	if r.ByDegree {
		return math.Sqrt(float64(g.Degree(node)))
	}
	return float64(min(g.Degree(node), 1))
}

// Start takes the first step of all the walks together, if they outnumber the
// root's edges.
func (r Rooted) Start(b *Batch, root uint32, walks int) {
	if uint32(walks) <= b.Graph.Degree(root) {
		b.AddWalkers(walks, root, root)
		return
	}
	going := b.Float64()
	b.spread(root, walks, func(to, count uint32) {
		b.Pairs = append(b.Pairs, Pair{root, to, count - 1})
		for going += (1 - r.Restart) * float64(count); going >= 1; going-- {
			b.Walkers = append(b.Walkers, to, root)
		}
	})
}

// Step moves each walker along one edge.
func (r Rooted) Step(b *Batch) {
	next := b.Draw()
	emitted, kept := len(b.Pairs), 0
	pairs, walkers, stream := append(b.Pairs, make([]Pair, len(next))...), b.Walkers, b.stream
	threshold := uint64(r.Restart * (1 << 53))
	for i, to := range next {
		if to == csr.NoNode {
			continue
		}
		root := walkers[2*i+1]
		pairs[emitted] = Pair{Source: root, Target: to}
		emitted++
		// Arithmetic in place of a branch that no CPU could predict.
		walkers[kept], walkers[kept+1] = to, root
		kept += 2 * int((threshold-1-stream.Uint64()>>11)>>63)
	}
	b.Pairs, b.Walkers, b.stream = pairs[:emitted], walkers[:kept], stream
}
