//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var train, scatter, dot, blend = plain.train, plain.scatter, plain.dot, plain.blend

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return
	}
	train, scatter = trainBy(trainAVX2), scatterBy(scatterAVX2)
	if hasAVX512 {
		train, scatter = trainBy(trainAVX512), scatterBy(scatterAVX512)
	}
	dot = func(x, y []float32) float32 { return dotAVX2(&x[0], &y[0], 4*len(x)) }
	blend = func(x []float32, keep float32, y []float32, add float32) {
		blendAVX2(&x[0], &y[0], 4*len(x), keep, add)
	}
}

var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ

func trainBy(assembly func(_, _, _, _ *float32, _, _ *Quad, _ int, _ float32)) func(Rows, Rows, []Quad, float32) {
	return func(source, target Rows, quads []Quad, rate float32) {
		assembly(&source.Values[0], &target.Values[0], &source.Sums[0], &target.Sums[0],
			&quads[0], &quads[len(quads)-1], 4*source.Stride, rate)
	}
}

func scatterBy(assembly func(_, _, _ *float32, _, _ *Quad, _ int)) func(Rows, Rows, []Quad) {
	return func(source, target Rows, quads []Quad) {
		assembly(&source.Values[0], &target.Values[0], &target.Sums[0], &quads[0], &quads[len(quads)-1], 4*source.Stride)
	}
}

//go:noescape
func trainAVX2(source, target, sourceSums, targetSums *float32, first, last *Quad, rowBytes int, rate float32)

//go:noescape
func trainAVX512(source, target, sourceSums, targetSums *float32, first, last *Quad, rowBytes int, rate float32)

//go:noescape
func scatterAVX2(source, target, targetSums *float32, first, last *Quad, rowBytes int)

//go:noescape
func scatterAVX512(source, target, targetSums *float32, first, last *Quad, rowBytes int)

//go:noescape
func dotAVX2(x, y *float32, rowBytes int) float32

//go:noescape
func blendAVX2(x, y *float32, rowBytes int, keep, add float32)
