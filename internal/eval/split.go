package eval

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"appooc/convert"
	"appooc/csr"
	"appooc/internal/machine"
	"appooc/internal/random"
)

// The shares of the edges that the APP paper holds out.
const (
	LinkHoldOut      = 0.3
	RecommendHoldOut = 0.1
)

// HoldOut says which edges are hidden from training.
type HoldOut struct {
	Fraction float64 // of the edges, chosen at random
	File     string  // an edge list, in place of the random choice
}

// Split describes the edges that a task was tested on.
type Split struct {
	Undirected bool   `json:"undirected"` // both directions of an edge were held out together
	TrainEdges uint64 `json:"train_edges"`
	TestEdges  uint64 `json:"test_edges"`
	// ColdEdges were held out, but not tested: an end has no training edge.
	ColdEdges uint64 `json:"cold_edges"`
	// UnknownEdges and SeenEdges are lines of a test file that were not tested: a
	// name is not in the graph, or the given model was trained on the edge.
	UnknownEdges uint64 `json:"unknown_edges"`
	SeenEdges    uint64 `json:"seen_edges"`
}

// An edge packs a source above a target, so edges sort by source.
type edge uint64

func newEdge(u, v uint32) edge     { return edge(csr.Key(u, v)) }
func (e edge) ends() (u, v uint32) { return uint32(e >> 32), uint32(e) }

// A split divides a graph's edges without storing the division: a hash of an
// edge says whether it is held out. Only a test file is kept in memory.
type split struct {
	Split
	full, train pagedGraph
	name        string // differs between splits
	salt        uint64
	threshold   uint64
	listed      []edge   // sorted; nil for a random hold-out
	warm        []uint64 // a bit for each node that keeps a training edge
}

func (p *split) held(u, v uint32) bool {
	if p.listed != nil {
		_, found := slices.BinarySearch(p.listed, newEdge(u, v))
		return found
	}
	if p.Undirected && u > v {
		u, v = v, u
	}
	return random.Mix(uint64(newEdge(u, v))^p.salt) < p.threshold
}

func (p *split) isWarm(u uint32) bool { return p.warm[u/64]>>(u%64)&1 != 0 }

// isEdge says whether u points to v in training or in the test.
func (p *split) isEdge(u, v uint32) bool {
	return p.full.hasEdge(u, v) || p.listed != nil && p.held(u, v)
}

// isTest says whether u to v, between warm nodes, is a test edge.
func (p *split) isTest(u, v uint32) bool {
	return p.held(u, v) && (p.listed != nil || p.full.hasEdge(u, v))
}

// eachTest visits the test edges between warm nodes, in order, and counts them.
func (p *split) eachTest(ctx context.Context, visit func(u, v uint32)) error {
	consider := func(u, v uint32) {
		if p.isWarm(u) && p.isWarm(v) {
			p.TestEdges++
			visit(u, v)
		} else {
			p.ColdEdges++
		}
	}
	for _, e := range p.listed {
		consider(e.ends())
	}
	if p.listed == nil {
		err := p.full.sweep(ctx, "sampling test edges", func(u uint32) {
			for v := range p.full.g.Neighbors(u) {
				if u != v && p.held(u, v) {
					consider(u, v)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	if p.TestEdges == 0 {
		return fmt.Errorf("%s: nothing to test: no held-out edge joins two nodes that keep a training edge", p.full.g.Path())
	}
	return nil
}

// holdOut splits the graph, and trains on its share or opens the given model.
func (s *session) holdOut(ctx context.Context, h HoldOut) (*split, error) {
	p, err := s.divide(ctx, h)
	if err != nil {
		return nil, err
	}
	if s.Model == "" {
		g, err := s.deriveGraph(ctx, p.name, func(path string, o convert.Options) error {
			return convert.Filter(ctx, s.graph, path, func(u, v uint32) bool { return u != v && !p.held(u, v) }, o)
		})
		if err != nil {
			return nil, err
		}
		if p.train.g = g; g.Edges() == 0 {
			return nil, fmt.Errorf("%s: no edge is left to train on", s.input)
		}
		if err := s.trainModel(ctx, g, p.name); err != nil {
			return nil, err
		}
	}
	p.TrainEdges = p.train.g.Edges()
	p.warm = make([]uint64, s.graph.Nodes()/64+1)
	return p, p.train.sweep(ctx, "reading training edges", func(u uint32) {
		for v := range p.train.g.Neighbors(u) {
			if u != v {
				p.warm[u/64] |= 1 << (u % 64)
				p.warm[v/64] |= 1 << (v % 64)
			}
		}
	})
}

// divide decides which edges are held out.
func (s *session) divide(ctx context.Context, h HoldOut) (p *split, err error) {
	switch {
	case h.File != "":
	case s.Model != "" || s.Train.Init != "":
		return nil, OptionError("an earlier model has seen the edges of a random hold-out, so --model and --init need --test with edges that it has not seen")
	case !(h.Fraction > 0 && h.Fraction < 1):
		return nil, OptionError("--hold-out must lie between 0 and 1")
	}
	if s.graph, err = s.openGraph(ctx, s.input); err != nil {
		return nil, err
	}
	if warmBytes := uint64(s.graph.Nodes() / 8); warmBytes > s.share() {
		return nil, s.tooSmall(warmBytes)
	}
	full := pagedGraph{s.graph, &s.pages}
	p = &split{full: full, train: full, salt: random.Mix(s.seed), threshold: uint64(math.Ldexp(h.Fraction, 64))}
	if p.Undirected, err = isUndirected(ctx, full); err != nil {
		return nil, err
	}
	if s.Model != "" {
		if err := s.openModel(s.Model); err != nil {
			return nil, err
		}
		if s.model.Info().Graph != s.graph.Fingerprint() {
			return nil, fmt.Errorf("%s was not trained on %s; give the graph that it was trained on", s.Model, s.input)
		}
	}
	if h.File != "" {
		if err := s.readTestFile(ctx, p, h.File); err != nil {
			return nil, err
		}
	}
	if s.Train.Init != "" {
		if err := s.refuseLeak(p); err != nil {
			return nil, err
		}
	}
	p.name = fmt.Sprintf("train-%016x", xxh3.HashString(fmt.Sprint(
		s.graph.Fingerprint(), p.salt, p.threshold, xxh3.Hash(machine.Bytes(p.listed)))))
	return p, nil
}

// tooSmall is the error for something that must fit in one share of the budget.
func (s *session) tooSmall(bytes uint64) error {
	return &machine.BudgetError{Have: s.memory, Need: 4*bytes + machine.Overhead}
}

// isUndirected says whether the graph lists its edges both ways, judging by
// evenly spaced edges. A few one-way edges, as real files have, don't change the
// answer: splitting such a graph by direction would leave most test edges in
// training, turned round.
func isUndirected(ctx context.Context, g pagedGraph) (bool, error) {
	const probes, mostOneWay = 20_000, 0.05
	if g.g.Symmetric() {
		return true, nil
	}
	stride := g.g.Edges()/probes + 1
	var next, probed, oneWay uint64
	err := g.sweep(ctx, "checking direction", func(u uint32) {
		degree := uint64(g.g.Degree(u))
		for ; next < degree; next += stride {
			if v := g.g.Neighbor(u, uint32(next)); v != u {
				probed++
				if !g.hasEdge(v, u) {
					oneWay++
				}
			}
		}
		next -= degree
	})
	return float64(oneWay) <= mostOneWay*float64(probed), err
}

// A reservoir keeps a uniform sample of what it is offered.
type reservoir[T any] struct {
	kept    []T
	size    int
	offered uint64
	rng     *rand.Rand
}

func newReservoir[T any](size int, seed uint64) *reservoir[T] {
	return &reservoir[T]{size: size, rng: rand.New(rand.NewPCG(seed, 1))}
}

func (r *reservoir[T]) offer(item T) {
	r.offered++
	if len(r.kept) < r.size {
		r.kept = append(r.kept, item)
	} else if at := r.rng.Uint64N(r.offered); at < uint64(r.size) {
		r.kept[at] = item
	}
}
