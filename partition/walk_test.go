package partition

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"appooc/csr"
	"appooc/internal/reference"
	"appooc/sampler"
)

// sample returns how often each pair comes out of a leg.
func sample(t *testing.T, s *Schedule, leg Leg) map[sampler.Pair]float64 {
	var mu sync.Mutex
	counts := map[sampler.Pair]float64{}
	err := s.walk(t.Context(), leg, func(_ int, pairs []sampler.Pair) error {
		mu.Lock()
		defer mu.Unlock()
		for _, pair := range pairs {
			counts[sampler.Pair{Source: pair.Source, Target: pair.Target}] += 1 + float64(pair.Repeats)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

func TestRootedPairsFollowPageRank(t *testing.T) {
	const restart = 0.3
	g := randomGraph(t, 30, 3)
	inAndOutOfCore(t, g, 2, func(t *testing.T, s *Schedule) {
		counts := sample(t, s, Leg{Graph: g, Sampler: sampler.Rooted{Restart: restart}, Walks: 8000})
		for u := range g.Nodes() {
			total, distance := 0.0, 0.0
			for v := range g.Nodes() {
				total += counts[sampler.Pair{Source: u, Target: v}]
			}
			if g.Degree(u) == 0 && total == 0 {
				continue
			}
			for v, want := range reference.RootedPageRank(g, u, restart) {
				got := counts[sampler.Pair{Source: u, Target: uint32(v)}] / total
				if want == 0 && got != 0 {
					t.Errorf("%d reached %d, and no path does", u, v)
				}
				distance += math.Abs(got-want) / 2
			}
			if !(distance < 0.02) {
				t.Errorf("from %d, %v pairs are %.3f from rooted PageRank in total variation", u, total, distance)
			}
		}
	})
}

func TestEdgesFollowTheirWeights(t *testing.T) {
	const walks = 50
	g := randomGraph(t, 30, 3)
	inAndOutOfCore(t, g, 2, func(t *testing.T, s *Schedule) {
		counts := sample(t, s, Leg{Graph: g, Sampler: sampler.Reversed{Sampler: sampler.Edges()}, Walks: walks})
		if len(counts) != int(g.Edges()) {
			t.Errorf("%d distinct pairs from %d edges", len(counts), g.Edges())
		}
		for e := range g.All() {
			got, want := counts[sampler.Pair{Source: e.Target, Target: e.Source}], walks*float64(e.Weight)
			if math.Abs(got-want) > 4*math.Sqrt(want) {
				t.Errorf("%v was drawn %v times, want about %v", e, got, want)
			}
		}
	})
}

// transitions steps walkers one at a time, and reads from each step's pairs
// the two nodes before it.
type transitions struct {
	sampler.Node2Vec
	mu     sync.Mutex
	counts map[[2]uint32]map[uint32]float64
}

func (tr *transitions) Step(b *sampler.Batch) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	all, kept := b.Walkers, 0
	for at := 0; at < len(all); at += tr.Words() {
		b.Walkers, b.Pairs = all[at:][:tr.Words()], b.Pairs[:0]
		tr.Node2Vec.Step(b)
		kept += copy(all[kept:], b.Walkers)
		if len(b.Pairs) >= 4 {
			path := [2]uint32{b.Pairs[2].Source, b.Pairs[0].Source}
			if tr.counts[path] == nil {
				tr.counts[path] = map[uint32]float64{}
			}
			tr.counts[path][b.Pairs[0].Target]++
		}
	}
	b.Walkers, b.Pairs = all[:kept], nil
}

// chiSquare compares the steps that were seen with node2vec's definition.
func (tr *transitions) chiSquare(g *csr.Graph) (statistic, freedom float64) {
	for path, seen := range tr.counts {
		var steps, total float64
		odds := map[uint32]float64{}
		for x, weight := range g.Neighbors(path[1]) {
			switch odds[x] = float64(weight); {
			case x == path[0]:
				odds[x] /= tr.P
			case !g.HasEdge(path[0], x):
				odds[x] /= tr.Q
			}
			total += odds[x]
		}
		for _, count := range seen {
			steps += count
		}
		for x := range odds {
			want := steps * odds[x] / total
			statistic += (seen[x] - want) * (seen[x] - want) / want
		}
		freedom += float64(len(odds) - 1)
	}
	return statistic, freedom
}

func TestNode2VecTransitionsAreExact(t *testing.T) {
	g := randomGraph(t, 14, 12)
	for _, pq := range [][2]float64{{1, 1}, {0.25, 0.25}, {0.25, 4}, {4, 0.25}, {4, 4}, {0.05, 1}} {
		t.Run(fmt.Sprint(pq), func(t *testing.T) {
			inAndOutOfCore(t, g, 2, func(t *testing.T, s *Schedule) {
				tr := &transitions{Node2Vec: sampler.Node2Vec{P: pq[0], Q: pq[1], Length: 6, Window: 4}, counts: map[[2]uint32]map[uint32]float64{}}
				sample(t, s, Leg{Graph: g, Sampler: tr, Walks: 3000})
				statistic, freedom := tr.chiSquare(g)
				if freedom < 100 || statistic > freedom+4*math.Sqrt(2*freedom) {
					t.Errorf("chi-square %.0f on %.0f degrees of freedom", statistic, freedom)
				}
			})
		})
	}
}

type straySampler struct{ sampler.Rooted }

func (straySampler) Step(b *sampler.Batch) {
	b.Walkers, b.Pairs = b.Walkers[:0], append(b.Pairs, sampler.Pair{Target: b.Graph.Nodes()})
}

func TestPairsOutsideTheGraphAreRefused(t *testing.T) {
	g := randomGraph(t, 30, 3)
	inAndOutOfCore(t, g, 2, func(t *testing.T, s *Schedule) {
		if err := s.Walk(t.Context(), Leg{Graph: g, Sampler: straySampler{}, Walks: 1}); err == nil || !strings.Contains(err.Error(), "node 30") {
			t.Errorf("got %v", err)
		}
	})
}

// heavy draws one pair from each node more often than a record can count.
type heavy struct{ sampler.Rooted }

func (heavy) Start(b *sampler.Batch, node uint32, _ int) {
	b.Pairs = append(b.Pairs, sampler.Pair{Source: node, Target: 0, Repeats: 7 * node})
}

func TestEveryRepeatReachesTheBuffers(t *testing.T) {
	g := randomGraph(t, 30, 3)
	inAndOutOfCore(t, g, 2, func(t *testing.T, s *Schedule) {
		if err := s.Walk(t.Context(), Leg{Graph: g, Sampler: heavy{}, Walks: 1}); err != nil {
			t.Fatal(err)
		}
		for u := range g.Nodes() {
			shard, row := s.Locate(u)
			if got, want := s.SourceCounts(int(shard))[row], min(g.Degree(u), 1)*(1+7*u); got != want {
				t.Errorf("node %d has %d pairs, want %d", u, got, want)
			}
		}
	})
}
