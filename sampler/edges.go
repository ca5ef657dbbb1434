package sampler

import "appooc/csr"

// Edges draws single edges in proportion to weight: LINE's second order.
func Edges() Sampler { return edges{Rooted{Restart: 1}} }

// edges is a walk of one step, begun in proportion to a node's out-weight.
type edges struct{ Rooted }

func (edges) Share(g *csr.Graph, node uint32) float64 { return g.OutWeight(node) }

// Reversed turns each pair of a sampler round. On a transposed graph it gives
// the second half of two-way proximity.
type Reversed struct{ Sampler }

// Start is the inner sampler's, with source and target swapped.
func (r Reversed) Start(b *Batch, node uint32, walks int) {
	before := len(b.Pairs)
	r.Sampler.Start(b, node, walks)
	reverse(b.Pairs[before:])
}

// Step is the inner sampler's, with source and target swapped.
func (r Reversed) Step(b *Batch) {
	before := len(b.Pairs)
	r.Sampler.Step(b)
	reverse(b.Pairs[before:])
}

func reverse(pairs []Pair) {
	for i := range pairs {
		pair := &pairs[i]
		pair.Source, pair.Target = pair.Target, pair.Source
	}
}
