package mmapemb_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"appooc/internal/modelstore"
	"appooc/mmapemb"
)

// TestMain shortens the default of -benchtime, so that all the benchmarks take a few seconds.
func TestMain(m *testing.M) {
	if err := flag.Set("test.benchtime", "150ms"); err != nil {
		panic(err)
	}
	m.Run()
}

// BenchmarkWarm times a model that is in the page cache, and whose blocks have
// been verified. The large one is beyond the size at which pages are released.
func BenchmarkWarm(b *testing.B) {
	for _, nodes := range []int{20_000, 200_000} {
		b.Run(fmt.Sprintf("nodes=%d", nodes), func(b *testing.B) { benchmarkModel(b, nodes) })
	}
}

func benchmarkModel(b *testing.B, nodes int) {
	const dim, pairs, queries, candidates = 128, 1 << 16, 256, 50
	r := rand.New(rand.NewPCG(9, 10))
	m, ctx := newSearchModel(b, r, nodes, dim, modelstore.Manifest{}), b.Context()
	from, to := make([]int, pairs), make([]int, pairs)
	for i := range pairs {
		from[i], to[i] = r.IntN(nodes), r.IntN(nodes)
	}
	sources, targets := rowNames(from), rowNames(to)
	for _, read := range []func(first, count int) ([]float32, error){m.SourceRows, m.TargetRows} {
		if _, err := read(0, nodes); err != nil {
			b.Fatal(err)
		}
	}

	// Each call handles n of the unit, and i picks its pair.
	run := func(name string, n int, unit string, call func(i int) (any, error)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := call(i % pairs); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(n)*float64(b.N)/b.Elapsed().Seconds(), unit+"/s")
		})
	}
	run("Open", 1, "models", func(int) (any, error) {
		opened, err := mmapemb.Open(m.dir)
		if err != nil {
			return nil, err
		}
		return nil, opened.Close()
	})
	run("Row", 1, "names", func(i int) (any, error) { _, err := m.Row(sources[i]); return nil, err })
	run("Name", 1, "names", func(i int) (any, error) { m.Name(from[i]); return nil, m.Err() })
	run("Score", 1, "pairs", func(i int) (any, error) { _, err := m.Score(sources[i], targets[i]); return nil, err })
	run("Rank", candidates, "candidates", func(i int) (any, error) {
		i %= pairs - candidates
		return m.Rank(ctx, sources[i:][:10], targets[i:][:candidates])
	})
	run("Top", nodes, "nodes", func(i int) (any, error) { return m.Top(ctx, sources[i], mmapemb.TopOptions{}) })

	// These release pages, so they come last.
	run("Rows", pairs, "names", func(int) (any, error) { return m.Rows(sources) })
	run("ScoreRows", pairs, "pairs", func(int) (any, error) { return m.ScoreRows(ctx, from, to) })
	run("TopRows", queries, "queries", func(int) (any, error) {
		return nil, m.TopRows(ctx, from[:queries], mmapemb.TopOptions{}, func(mmapemb.Answer) error { return nil })
	})
}
