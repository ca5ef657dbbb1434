// Command train writes the AVX2 and AVX-512 training kernels of package kernel.
package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror kernel.Quad.
const (
	quadBytes     = 36
	weightsOffset = 16
	sourceOffset  = 32
)

// lookahead is how many quads early a row is prefetched: enough to cover a
// trip to memory, few enough that the row is still in the first-level cache.
const lookahead = 4

// An isa is an instruction set. Both sets add the same numbers in the same
// order, so a model does not depend on which of them trained it.
type isa struct {
	name        string
	vectorBytes int
}

var avx2, avx512 = isa{"AVX2", 32}, isa{"AVX512", 64}

// A part is the piece of a row that one register takes.
type part struct {
	column        reg.Register
	offset, bytes int
}

func (p part) in(row reg.Register) op.Mem { return cell(row, p.column, p.offset) }

// of narrows a register to the part.
func (p part) of(v reg.VecVirtual) reg.Register {
	if p.bytes == 64 {
		return v.AsZ()
	}
	return v.AsY()
}

func (set isa) vector() reg.VecVirtual {
	if set == avx512 {
		return b.ZMM()
	}
	return b.YMM()
}

func main() {
	b.ConstraintExpr("!purego")
	for _, set := range []isa{avx2, avx512} {
		set.train()
		set.scatter()
	}
	dot()
	blend()
	b.Generate()
}

func param(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

func at(base reg.Register, offset int) op.Mem { return op.Mem{Base: base, Disp: offset} }

func cell(row, column reg.Register, offset int) op.Mem {
	return op.Mem{Base: row, Index: column, Scale: 1, Disp: offset}
}

// rowAddress returns the address of the row whose number is stored at index.
func rowAddress(matrix string, index op.Mem) reg.Register {
	row := b.GP64()
	b.MOVL(index, row.As32())
	b.IMULQ(argument("rowBytes"), row)
	b.ADDQ(argument(matrix), row)
	return row
}

// argument addresses a parameter in place, as registers are scarce.
func argument(name string) op.Mem {
	resolved, err := b.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func quadRows(quad reg.Register) (source reg.Register, targets [4]reg.Register) {
	for i := range targets {
		targets[i] = rowAddress("target", at(quad, 4*i))
	}
	return rowAddress("source", at(quad, sourceOffset)), targets
}

// eachLine runs line on every 64 bytes of a row, and vector on each part of them.
func (set isa) eachLine(name string, line func(column reg.Register), vector func(part)) (column reg.Register) {
	column, limit := b.GP64(), b.GP64()
	b.XORQ(column, column)
	b.MOVQ(argument("rowBytes"), limit)
	b.ANDQ(op.I8(-64), limit)
	b.JZ(op.LabelRef(name + "_tail"))
	b.Label(name)
	line(column)
	for offset := 0; offset < 64; offset += set.vectorBytes {
		vector(part{column, offset, set.vectorBytes})
	}
	b.ADDQ(op.U8(64), column)
	b.CMPQ(column, limit)
	b.JB(op.LabelRef(name))
	b.Label(name + "_tail")
	return column
}

// tail runs line and vector on the 32 bytes that eachLine left, if it left any.
func tail(name string, column reg.Register, line func(column reg.Register), vector func(part)) {
	b.CMPQ(column, argument("rowBytes"))
	b.JAE(op.LabelRef(name + "_done"))
	line(column)
	vector(part{column, 0, 32})
	b.Label(name + "_done")
}

func (set isa) eachColumn(name string, line func(column reg.Register), vector func(part)) {
	tail(name, set.eachLine(name, line, vector), line, vector)
}

func noPrefetch(reg.Register) {}

// prefetchAhead starts on the sums of a later quad, and returns what fetches
// its rows a line at a time, so that the requests spread over the arithmetic.
func prefetchAhead(quad reg.Register) func(column reg.Register) {
	later := b.GP64()
	b.LEAQ(at(quad, lookahead*quadBytes), later)
	b.CMPQ(later, argument("last"))
	b.CMOVQHI(argument("last"), later)
	sums, index := param("targetSums"), b.GP64()
	for i := range 4 {
		b.MOVL(at(later, 4*i), index.As32())
		b.PREFETCHT0(op.Mem{Base: sums, Index: index, Scale: 4})
	}
	source, targets := quadRows(later)
	return func(column reg.Register) {
		for _, row := range append(targets[:], source) {
			b.PREFETCHT0(cell(row, column, 0))
		}
	}
}

func (set isa) zeroed() reg.VecVirtual {
	v := set.vector()
	b.VXORPS(v, v, v)
	return v
}

// dots returns the inner product of source with each target, as eight partial sums.
func (set isa) dots(name string, source reg.Register, targets ...reg.Register) []reg.VecVirtual {
	// Each half of a line has sums of its own.
	low, high := make([]reg.VecVirtual, len(targets)), make([]reg.VecVirtual, len(targets))
	for i := range targets {
		if low[i] = set.zeroed(); set == avx2 {
			high[i] = set.zeroed()
		}
	}
	multiply := func(p part) {
		s, sums := p.of(set.vector()), low
		if p.offset > 0 {
			sums = high
		}
		b.VMOVUPS(p.in(source), s)
		for i, target := range targets {
			b.VFMADD231PS(p.in(target), s, p.of(sums[i]))
		}
	}
	column := set.eachLine(name, noPrefetch, multiply)
	if set == avx512 {
		for i := range targets {
			high[i] = b.YMM()
			b.VEXTRACTF64X4(op.U8(1), low[i], high[i])
		}
	}
	tail(name, column, noPrefetch, multiply)
	for i := range targets {
		b.VADDPS(high[i], low[i].AsY(), high[i])
	}
	return high
}

// quadDots returns the four inner products of a quad, one to a lane.
func (set isa) quadDots(name string, quad reg.Register) reg.Register {
	source, targets := quadRows(quad)
	total := set.dots(name, source, targets[:]...)
	b.VHADDPS(total[1], total[0], total[0])
	b.VHADDPS(total[3], total[2], total[2])
	b.VHADDPS(total[2], total[0], total[0])
	return foldHalves(total[0])
}

func foldHalves(v reg.VecVirtual) reg.Register {
	folded := b.XMM()
	b.VEXTRACTF128(op.U8(1), v, folded)
	b.VADDPS(v.AsX(), folded, folded)
	return folded
}

var constants = map[string]op.Mem{}

// splat returns four copies of value in read-only memory.
func splat(name string, value float64) op.Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = b.GLOBL(name, b.RODATA|b.NOPTR)
		for i := range 4 {
			b.DATA(4*i, op.U32(math.Float32bits(float32(value))))
		}
	}
	return constants[name]
}

// gradients is kernel.gradient on four lanes.
func gradients(quad, x reg.Register) reg.Register {
	weights, whole, power := b.XMM(), b.XMM(), b.XMM()
	b.VMOVUPS(at(quad, weightsOffset), weights)
	b.VANDPS(splat("signBit", math.Copysign(0, -1)), weights, whole)
	b.VXORPS(whole, x, x)
	b.VMULPS(splat("log2e", math.Log2E), x, x)
	b.VMINPS(splat("maxExponent", 30), x, x)
	b.VMAXPS(splat("minExponent", -30), x, x)
	b.VROUNDPS(op.U8(0), x, whole)
	b.VSUBPS(whole, x, x)
	b.VMOVUPS(splat("term3", math.Ln2*math.Ln2*math.Ln2/6), power)
	b.VFMADD213PS(splat("term2", math.Ln2*math.Ln2/2), x, power)
	b.VFMADD213PS(splat("term1", math.Ln2), x, power)
	b.VFMADD213PS(splat("one", 1), x, power)
	b.VCVTPS2DQ(whole, whole)
	b.VPSLLD(op.U8(23), whole, whole)
	b.VPADDD(whole, power, power)
	b.VADDPS(splat("one", 1), power, power)
	b.VDIVPS(power, weights, weights)
	return weights
}

// addToTargetSums adds a lane to each target's sum, and returns the new sums.
func addToTargetSums(quad, lanes reg.Register) reg.Register {
	base, index, sums := param("targetSums"), b.GP64(), b.XMM()
	b.VXORPS(sums, sums, sums)
	for i := range 4 {
		lane, sum := b.XMM(), op.Mem{Base: base, Index: index, Scale: 4}
		b.MOVL(at(quad, 4*i), index.As32())
		b.VPERMILPS(op.U8(i), lanes, lane)
		b.VADDSS(sum, lane, lane)
		b.VMOVSS(lane, sum)
		b.VINSERTPS(op.U8(i<<4), lane, sums, sums)
	}
	return sums
}

// quadSteps is kernel.stepsOf. It leaves the four source steps, then the four
// target steps, at out.
func (set isa) quadSteps(name string, quad reg.Register, out op.Mem) {
	g := gradients(quad, set.quadDots(name, quad))
	squares, rate := b.XMM(), b.XMM()
	b.VMULPS(g, g, squares)
	b.VBROADCASTSS(argument("rate"), rate)
	b.VMULPS(rate, g, g)
	targetSums := addToTargetSums(quad, squares)

	index := b.GP64()
	b.MOVL(at(quad, sourceOffset), index.As32())
	sourceSum := op.Mem{Base: param("sourceSums"), Index: index, Scale: 4}
	b.VHADDPS(squares, squares, squares)
	b.VHADDPS(squares, squares, squares)
	b.VADDSS(sourceSum, squares, squares)
	b.VMOVSS(squares, sourceSum)
	b.VBROADCASTSS(squares, squares)
	for i, sums := range []reg.Register{squares, targetSums} {
		b.VSQRTPS(sums, sums)
		b.VDIVPS(sums, g, sums)
		b.VMOVUPS(sums, out.Offset(16*i))
	}
}

func (set isa) broadcastFour(from op.Mem) (lanes [4]reg.VecVirtual) {
	for i := range lanes {
		lanes[i] = set.vector()
		b.VBROADCASTSS(from.Offset(4*i), lanes[i])
	}
	return lanes
}

// moveRows moves the targets along the source and, given sourceSteps, the
// source along the targets.
func (set isa) moveRows(quad reg.Register, targetSteps [4]reg.VecVirtual, sourceSteps *[4]reg.VecVirtual) {
	prefetch := prefetchAhead(quad)
	source, targets := quadRows(quad)
	set.eachColumn("move", prefetch, func(p part) {
		s, moved := p.of(set.vector()), p.of(set.vector())
		b.VMOVUPS(p.in(source), s)
		if sourceSteps != nil {
			b.VMOVAPS(s, moved)
		}
		for i, target := range targets {
			t := p.of(set.vector())
			b.VMOVUPS(p.in(target), t)
			if sourceSteps != nil {
				b.VFMADD231PS(t, p.of(sourceSteps[i]), moved)
			}
			b.VFMADD231PS(s, p.of(targetSteps[i]), t)
			b.VMOVUPS(t, p.in(target))
		}
		if sourceSteps != nil {
			b.VMOVUPS(moved, p.in(source))
		}
	})
}

func nextQuad(quad reg.Register) {
	b.ADDQ(op.U8(quadBytes), quad)
	b.CMPQ(quad, argument("last"))
	b.JBE(op.LabelRef("quad"))
	b.VZEROUPPER()
	b.RET()
}

func (set isa) train() {
	b.TEXT("train"+set.name, b.NOSPLIT, "func(source, target, sourceSums, targetSums *float32, first, last *byte, rowBytes int, rate float32)")
	current, coming := b.AllocLocal(32), b.AllocLocal(32)
	quad := param("first")
	set.quadSteps("first_dots", quad, coming)
	b.Label("quad")
	for _, offset := range []int{0, 16} {
		steps := b.XMM()
		b.VMOVUPS(coming.Offset(offset), steps)
		b.VMOVUPS(steps, current.Offset(offset))
	}
	b.CMPQ(quad, argument("last"))
	b.JAE(op.LabelRef("apply"))
	following := b.GP64()
	b.LEAQ(at(quad, quadBytes), following)
	set.quadSteps("dots", following, coming)
	b.Label("apply")
	sourceSteps := set.broadcastFour(current)
	set.moveRows(quad, set.broadcastFour(current.Offset(16)), &sourceSteps)
	nextQuad(quad)
}

func (set isa) scatter() {
	b.TEXT("scatter"+set.name, b.NOSPLIT, "func(source, target, targetSums *float32, first, last *byte, rowBytes int)")
	quad := param("first")
	b.Label("quad")
	weights := b.XMM()
	b.VMOVUPS(at(quad, weightsOffset), weights)
	addToTargetSums(quad, weights)
	set.moveRows(quad, set.broadcastFour(at(quad, weightsOffset)), nil)
	nextQuad(quad)
}

func dot() {
	b.TEXT("dotAVX2", b.NOSPLIT, "func(x, y *float32, rowBytes int) float32")
	total := foldHalves(avx2.dots("columns", param("x"), param("y"))[0])
	b.VHADDPS(total, total, total)
	b.VHADDPS(total, total, total)
	b.VZEROUPPER()
	b.Store(total, b.ReturnIndex(0))
	b.RET()
}

func blend() {
	b.TEXT("blendAVX2", b.NOSPLIT, "func(x, y *float32, rowBytes int, keep, add float32)")
	x, y, keep, add := param("x"), param("y"), b.YMM(), b.YMM()
	b.VBROADCASTSS(argument("keep"), keep)
	b.VBROADCASTSS(argument("add"), add)
	avx2.eachColumn("columns", noPrefetch, func(p part) {
		v := b.YMM()
		b.VMULPS(p.in(x), keep, v)
		b.VFMADD231PS(p.in(y), add, v)
		b.VMOVUPS(v, p.in(x))
	})
	b.VZEROUPPER()
	b.RET()
}
