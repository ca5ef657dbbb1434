package sampler_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"appooc/internal/graphtest"
	"appooc/internal/synth"
	"appooc/sampler"
)

func TestFirstStepsAreSharedOutByWeight(t *testing.T) {
	const walks = 101
	g := graphtest.Build(t, "0 1 0.5\n0 2 3\n0 3 6.5\n")
	rooted := sampler.Rooted{Restart: 0.25}
	for seed := range uint64(50) {
		b := sampler.NewBatch(g, rooted, seed)
		rooted.Start(b, 0, walks)
		total := 0.0
		for _, pair := range b.Pairs {
			got, due := float64(pair.Repeats+1), walks*float64(g.Weight(0, pair.Target))/10
			if total += got; math.Abs(got-due) >= 1 {
				t.Errorf("seed %d: node %d got %g walks of the %g due", seed, pair.Target, got, due)
			}
		}
		if going := float64(len(b.Walkers) / rooted.Words()); total != walks || math.Abs(going-0.75*walks) >= 1 {
			t.Errorf("seed %d: %g walks took a step, and %g go on", seed, total, going)
		}
	}
}

func BenchmarkSamplers(b *testing.B) {
	const nodes, walkers = 200_000, 512
	recipe, err := synth.New(synth.Options{Nodes: nodes, Edges: 10 * nodes, Seed: 1})
	if err != nil {
		b.Fatal(err)
	}
	var edges strings.Builder
	for e := range recipe.All() {
		fmt.Fprintln(&edges, e.Source, e.Target)
	}
	g := graphtest.Build(b, edges.String())
	for _, c := range []struct {
		name string
		sampler.Sampler
	}{
		{"Rooted", sampler.Rooted{Restart: 0.5}},
		{"Edges", sampler.Edges()},
		{"DeepWalk", sampler.Node2Vec{P: 1, Q: 1, Length: 80, Window: 5}},
		{"Node2Vec", sampler.Node2Vec{P: 0.25, Q: 4, Length: 80, Window: 5}},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch, node, pairs := sampler.NewBatch(g, c, 1), uint32(0), 0
			for b.Loop() {
				for ; len(batch.Walkers) < walkers*c.Words(); node = (node + 1) % g.Nodes() {
					c.Start(batch, node, 1)
				}
				c.Step(batch)
				pairs, batch.Pairs = pairs+len(batch.Pairs), batch.Pairs[:0]
			}
			b.ReportMetric(float64(pairs)/b.Elapsed().Seconds()/1e6, "Mpairs/s")
		})
	}
}
