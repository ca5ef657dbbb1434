package random

import "math"

// Imbalance hashes an edge so that its mirror image gives the negative. The sum over all
// edges is 0 if each is there both ways with the same weight, and otherwise almost never.
func Imbalance(source, target uint64, weight float32) uint64 {
	salt := uint64(math.Float32bits(weight)) << 32
	return Mix(Mix(source+salt)+target) - Mix(Mix(target+salt)+source)
}
