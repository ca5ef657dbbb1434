//go:build purego || !amd64

package scan

func sumLanes(x, y []float32, sums *[4]float64) { sumLanesGo(x, y, sums) }
