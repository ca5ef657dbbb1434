//go:build !purego

package scan

func sumLanes(x, y []float32, sums *[4]float64) {
	if hasAssembly {
		sumLanesAssembly(x, y, sums)
	} else {
		sumLanesGo(x, y, sums)
	}
}

//go:noescape
func sumLanesAssembly(x, y []float32, sums *[4]float64)
