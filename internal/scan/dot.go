package scan

// Dot returns the inner product of two vectors of any length. It adds in 64
// bits, where the products are exact, and in one order on every processor.
func Dot(x, y []float32) float32 {
	var sums [4]float64
	whole := len(x) &^ 3
	sumLanes(x[:whole], y[:whole], &sums)
	for d := whole; d < len(x); d++ {
		sums[0] += float64(x[d]) * float64(y[d])
	}
	return float32((sums[0] + sums[1]) + (sums[2] + sums[3]))
}

// sumLanesGo sets sums[i] to the sum of every fourth product, from the i-th on.
func sumLanesGo(x, y []float32, sums *[4]float64) {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += float64(x[0]) * float64(y[0])
		s1 += float64(x[1]) * float64(y[1])
		s2 += float64(x[2]) * float64(y[2])
		s3 += float64(x[3]) * float64(y[3])
	}
	*sums = [4]float64{s0, s1, s2, s3}
}
