//go:build !purego

package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A run may be resumed on another processor, and must still give the same bytes.
func TestAVX512GivesTheBitsOfAVX2(t *testing.T) {
	if !hasAVX512 {
		t.Skip("this processor has no AVX-512")
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for _, dim := range []int{1, 8, 16, 24, 100, 128, 200, 1024} {
		narrow := []Rows{randomRows(rng, 3, dim), randomRows(rng, 9, dim)}
		var wide []Rows
		for _, r := range narrow {
			wide = append(wide, Rows{slices.Clone(r.Values), slices.Clone(r.Sums), r.Stride})
		}
		quads := randomQuads(rng, 60, 3, 9)
		trainBy(trainAVX2)(narrow[0], narrow[1], quads, 0.1)
		scatterBy(scatterAVX2)(narrow[0], narrow[1], quads)
		trainBy(trainAVX512)(wide[0], wide[1], quads, 0.1)
		scatterBy(scatterAVX512)(wide[0], wide[1], quads)
		if diff := cmp.Diff(narrow, wide); diff != "" {
			t.Fatalf("dim %d:\n%s", dim, diff)
		}
	}
}
