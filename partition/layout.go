// Package partition moves walks and vectors through a bounded amount of memory.
//
// A sweep has two phases. [Schedule.Walk] runs walkers, grouped by the range of
// the graph that they stand in, and buffers their pairs by partition. Then
// [Schedule.Run] holds each partition of the target matrix in memory in turn,
// while the source matrix streams past it in chunks. A job that fits in RAM has
// one range and one partition, and its buffers never reach the disk.
//
// Rows are dealt to one shard per worker. A worker keeps its shard of the
// targets, and the shards of a chunk, called blocks, go round the workers. No
// two workers ever touch one row, so there are no locks on rows and no races.
//
// The package serves package train. Other programs should need only [Plan].
package partition

import (
	"math"
	"math/bits"
)

// Layout says where each node's row lies.
type Layout struct {
	Nodes   uint32
	Dim     int
	Workers int
	// BlockRows is the rows that each shard gives to a chunk: a power of two.
	BlockRows uint32
	// PartitionRows is the rows that each shard gives to a partition: a
	// multiple of BlockRows.
	PartitionRows uint32

	byWorkers divisor
}

// divisor divides 32-bit numbers by multiplying.
type divisor uint64

func newDivisor(by uint32) divisor { return divisor(math.MaxUint64 / uint64(by)) }

func (d divisor) into(n uint32) uint32 {
	quotient, _ := bits.Mul64(uint64(d), uint64(n)+1)
	return uint32(quotient)
}

// Locate deals node to a shard. Every Workers consecutive nodes make one row
// across the shards, so hubs with neighbouring ids spread out. Each row is
// turned by its own amount, so patterns such as odd and even ids do too.
func (l *Layout) Locate(node uint32) (shard, row uint32) {
	workers := uint32(l.Workers)
	row = l.byWorkers.into(node)
	shard = node - row*workers + l.turn(row)
	return min(shard, shard-workers), row
}

func (l *Layout) turn(row uint32) uint32 {
	return uint32(uint64(row*0x9e3779b1) * uint64(l.Workers) >> 32)
}

// NodeAt undoes Locate. In the last row it may return Nodes or more.
func (l *Layout) NodeAt(shard int, row uint32) uint64 {
	workers := uint64(l.Workers)
	return uint64(row)*workers + (uint64(shard)+workers-uint64(l.turn(row)))%workers
}

// rows returns the length of the longest shard.
func (l *Layout) rows() uint32 { return ceilDiv(l.Nodes, uint32(l.Workers)) }

func (l *Layout) shardRows(shard int) uint32 {
	last := l.rows() - 1
	if l.NodeAt(shard, last) < uint64(l.Nodes) {
		return last + 1
	}
	return last
}

// Partitions returns the number of parts that the target matrix is cut into.
func (l *Layout) Partitions() int { return int(ceilDiv(l.rows(), l.PartitionRows)) }

func (l *Layout) chunks() int { return int(ceilDiv(l.rows(), l.BlockRows)) }

// span is a run of rows, in every shard.
type span struct{ first, end uint32 }

func (l *Layout) nthSpan(n int, rows uint32) span {
	first := uint32(n) * rows
	return span{first, first + min(rows, l.rows()-first)}
}

// A buffered pair counts the times that it was drawn, less one.
const (
	repeatBits = 4
	maxRepeats = 1<<repeatBits - 1
)

// A buffered pair is its source's row in the block, its target's shard, its
// repeats, and its target's row in the partition. The first two make the key
// that sorts it.
func (l *Layout) blockBits() int { return bits.Len32(l.BlockRows - 1) }
func (l *Layout) keyBits() int   { return l.blockBits() + bits.Len(uint(l.Workers-1)) }
func (l *Layout) pairBytes() int {
	return max(minRecordBytes, ceilDiv(l.keyBits()+repeatBits+bits.Len32(l.PartitionRows-1), 8))
}

func ceilDiv[T int | uint32 | uint64](a, b T) T { return a/b + min(a%b, 1) }
