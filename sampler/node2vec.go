package sampler

import "appooc/csr"

// Node2Vec is the second-order walk of Grover and Leskovec. Having come from
// a to b, it steps to x with the edge's weight times 1/P if x is a, 1 if there
// is an edge from a to x, and 1/Q otherwise. P = Q = 1 is DeepWalk. A dead end
// ends a walk.
//
// As in word2vec, each node makes pairs both ways with the last r nodes of the
// walk, with r drawn from 1 to Window.
//
// It samples by rejection, as KnightKing does (Yang et al., 2019), and so
// needs no tables.
type Node2Vec struct {
	P, Q float64
	// Length is the most nodes in a walk, at least 2.
	Length int
	Window int
}

// The words of a walker. Where a's edges are not in memory, a walker takes its
// proposals to a to have them tested, rather than test them from b.
const (
	standing  = iota                     // b; or a, while there are proposals to test
	visited                              // nodes on the walk so far
	proposed                             // how many proposals wait for their test
	fallback                             // the step to take if they all fail, or csr.NoNode to draw again
	proposals                            // the first of maxProposals
	trail     = proposals + maxProposals // b, a, and the nodes before them
)

// maxProposals is enough for one trip to settle most steps at Q = 4.
const maxProposals = 4

// Words leaves room for the window, and at least for a and b.
func (n Node2Vec) Words() int { return trail + max(n.Window, 2) }

// Share is the same for every node.
func (Node2Vec) Share(*csr.Graph, uint32) float64 { return 1 }

// Start puts the first node on the trail.
func (Node2Vec) Start(b *Batch, node uint32, walks int) {
	b.AddWalkers(walks, []uint32{standing: node, visited: 1, trail: node}...)
}

// PairsPerWalk returns the mean number of pairs from a walk that meets no dead end.
func (n Node2Vec) PairsPerWalk() float64 {
	total := 0
	for reach := 1; reach <= n.Window; reach++ {
		full := min(reach, n.Length-1)
		total += full*(full+1)/2 + reach*(n.Length-1-full)
	}
	return 2 * float64(total) / float64(n.Window)
}

// Step moves each walker along one edge, or to where its next test can be made.
func (n Node2Vec) Step(b *Batch) {
	words, kept := n.Words(), 0
	for i, drawn := range b.Draw() {
		walker := b.Walkers[i*words:][:words]
		to := drawn
		switch {
		case walker[proposed] > 0:
			to = n.settle(b, walker)
		case drawn == csr.NoNode:
			continue
		case walker[visited] > 1 && (n.P != 1 || n.Q != 1):
			to = n.propose(b, walker, drawn)
		}
		if to != csr.NoNode {
			n.advance(b, walker, to)
		}
		if int(walker[visited]) < n.Length {
			kept += copy(b.Walkers[kept:], walker)
		}
	}
	b.Walkers = b.Walkers[:kept]
}

// propose throws darts under an envelope until one is accepted, and returns
// its node; or it sends the walker to have darts tested, and returns csr.NoNode.
func (n Node2Vec) propose(b *Batch, walker []uint32, x uint32) uint32 {
	here, previous := walker[trail], walker[trail+1]
	low, high := min(1, 1/n.Q), max(1, 1/n.Q)
	// The part of the edge back that rises above the envelope lies beside it,
	// so that a small P does not make every other dart likely to miss.
	var beside float64
	if 1/n.P > high {
		beside = (1/n.P - high) * float64(b.Graph.Weight(here, previous)) / b.Graph.OutWeight(here)
	}
	if b.Graph.Degree(here) == 1 {
		return x
	}
	for ; ; x = b.DrawFrom(here) {
		height, accepted := b.Float64()*(high+beside), false
		switch {
		case height >= high:
			x, accepted = previous, true
		case x == previous:
			accepted = height < 1/n.P
		case height < low:
			accepted = true
		case b.Holds(previous):
			accepted = n.passes(b, previous, x)
		default:
			walker[proposals+walker[proposed]] = x
			walker[proposed]++
		}
		if accepted && walker[proposed] == 0 {
			return x
		}
		if accepted || walker[proposed] == maxProposals {
			walker[standing], walker[fallback] = previous, csr.NoNode
			if accepted {
				walker[fallback] = x
			}
			return csr.NoNode
		}
	}
}

// passes decides a dart that fell between the two heights 1 and 1/Q.
func (n Node2Vec) passes(b *Batch, previous, x uint32) bool {
	return b.Graph.HasEdge(previous, x) == (n.Q > 1)
}

// settle returns the first proposal that passes, or else the fallback.
func (n Node2Vec) settle(b *Batch, walker []uint32) uint32 {
	waiting := walker[proposals:][:walker[proposed]]
	walker[standing], walker[proposed] = walker[trail], 0
	for _, x := range waiting {
		if n.passes(b, walker[trail+1], x) {
			return x
		}
	}
	return walker[fallback]
}

func (n Node2Vec) advance(b *Batch, walker []uint32, to uint32) {
	reach := min(1+int(b.Float64()*float64(n.Window)), int(walker[visited]))
	for _, earlier := range walker[trail:][:reach] {
		b.Pairs = append(b.Pairs, Pair{Source: earlier, Target: to}, Pair{Source: to, Target: earlier})
	}
	copy(walker[trail+1:], walker[trail:])
	walker[standing], walker[trail] = to, to
	walker[visited]++
}
