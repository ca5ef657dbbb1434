package scan

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDotIsPreciseAndTheSameEverywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for dim := 1; dim < 70; dim++ {
		x, y, want := guarded[float32](t, dim), guarded[float32](t, dim), 0.0
		for d := range x {
			x[d], y[d] = float32(r.NormFloat64()), float32(r.NormFloat64())
			want += float64(x[d]) * float64(y[d])
		}
		if got := Dot(x, y); math.Abs(float64(got)-want) > 1e-7*math.Abs(want) {
			t.Errorf("dim %d: got %v, want %v", dim, got, want)
		}
		var fast, plain [4]float64
		sumLanes(x[dim%4:], y[dim%4:], &fast)
		if sumLanesGo(x[dim%4:], y[dim%4:], &plain); fast != plain {
			t.Errorf("dim %d: got %v, and %v in plain Go", dim, fast, plain)
		}
	}
}
