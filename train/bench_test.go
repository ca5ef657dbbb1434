package train_test

import (
	"path/filepath"
	"testing"

	"appooc/internal/graphtest"
	"appooc/train"
)

func BenchmarkRun(b *testing.B) {
	g := graphtest.Build(b, communities(50_000, 5))
	for _, method := range train.Methods() {
		b.Run(method, func(b *testing.B) {
			var pairs uint64
			for b.Loop() {
				o := train.Options{Settings: train.Settings{Method: method, Samples: 200}}
				result, err := train.Run(b.Context(), g.Path(), filepath.Join(b.TempDir(), "model"), o)
				if err != nil {
					b.Fatal(err)
				}
				pairs += result.Pairs
			}
			b.ReportMetric(float64(pairs)/b.Elapsed().Seconds()/1e6, "Mpairs/s")
		})
	}
}
