package trainer

import (
	"context"
	"iter"
	"math"

	"appooc/internal/kernel"
	"appooc/internal/machine"
	"appooc/internal/random"
	"appooc/partition"
	"appooc/progress"
)

// The memory that a start takes for each node: by propagation, and from a model.
const StartNodeBytes, InitNodeBytes = 2, 5 + StartNodeBytes

// FewestStartSteps is also the number that an update takes for nodes far from all old ones.
const FewestStartSteps = 4

// A row's start is a direction that its neighbours share, and two columns that
// add priorSlope·log(degree) for each end of a pair to its score.
const (
	startLength  = 1.75
	priorColumns = 2
	priorSlope   = 0.8
	// priorOffset starts unrelated pairs near the low score that they will end at.
	priorOffset = -5
	// leastDimForPriors keeps short rows for the direction.
	leastDimForPriors = 8
	// jitter keeps apart the rows that propagation makes equal, as in a clique.
	jitter = 0.1
)

// StartSteps returns how often the start spreads vectors along edges. A sparse
// graph takes more steps to reach as many nodes, but the start gets no more than
// about a quarter of the run's pairs. The number is even, as the steps go back
// and forth between the two matrices.
func StartSteps(nodes, startPairs, runPairs uint64) int {
	const logReach = 20
	steps := min(logReach/math.Log(float64(startPairs)/float64(nodes)), float64(runPairs)/4/float64(startPairs))
	return int(min(max(steps, FewestStartSteps), 12)) &^ 1
}

// startByPropagation gives linked nodes similar vectors before any training.
// From random signs, each step makes a row the sum of its neighbourhood, less
// the mean of all rows, at a fixed length. SGD alone takes many sweeps to find
// the same large-scale structure.
func (t *trainer) startByPropagation(ctx context.Context) error {
	pairs := StartPairs(uint64(t.Nodes), t.Graph.Edges(), t.Graph.Symmetric())
	steps := StartSteps(uint64(t.Nodes), pairs, t.SweepPairs*uint64(t.Sweeps))
	if err := t.Source.Reset(ctx, randomRows{seed: t.seed(seedStart), dim: t.Dim}); err != nil {
		return err
	}
	if err := t.propagate(ctx, steps, nil); err != nil {
		return err
	}
	t.resetSums()
	return nil
}

// A nodeSet marks some nodes. Nil holds them all.
type nodeSet []bool

func (s nodeSet) has(node uint32) bool { return s == nil || s[node] }

// rowsIn yields the place in shard, and the node, of each row that is in the set.
func (t *trainer) rowsIn(set nodeSet, shard partition.Shard) iter.Seq2[uint32, uint32] {
	return func(yield func(i, node uint32) bool) {
		for i := range uint32(shard.Len()) {
			if node := uint32(t.NodeAt(shard.Worker, shard.FirstRow+i)); set.has(node) && !yield(i, node) {
				return
			}
		}
	}
}

// propagate replaces both rows of the chosen nodes, starting from the source matrix.
func (t *trainer) propagate(ctx context.Context, steps int, chosen nodeSet) error {
	task := progress.Start(ctx, "starting", "steps", uint64(steps))
	defer task.End()
	degrees, err := machine.Alloc[uint16](int(t.Nodes), -1)
	if err != nil {
		return err
	}
	defer degrees.Free()
	if err := t.walkNeighborhoods(ctx, neighborhoods{degrees: degrees.Data, targets: chosen}); err != nil {
		return err
	}
	from, to := t.Source, t.Target
	mean := make([]float32, kernel.Stride(t.Dim))
	for left := steps - 1; left >= 0; left-- {
		totals := make([][]float64, t.Workers)
		for worker := range totals {
			totals[worker] = make([]float64, len(mean))
		}
		err := t.Schedule.Run(ctx, partition.Pass{
			Streamed: from, Held: to, ReplacesTargets: chosen == nil,
			Begin: func(shard partition.Shard) {
				clear(shard.Sums)
				if chosen == nil {
					clear(shard.Values)
					return
				}
				for i := range t.rowsIn(chosen, shard) {
					clear(shard.Row(i))
				}
			},
			Tile: t.scatter,
			End: func(shard partition.Shard) {
				t.normalize(shard, chosen, mean, totals[shard.Worker])
				if left < 2 {
					t.finishStart(shard, chosen, to == t.Source, degrees.Data)
				}
			},
		})
		if err != nil {
			return err
		}
		clear(mean)
		for _, total := range totals {
			for i := range mean {
				mean[i] += float32(total[i] / float64(t.Nodes))
			}
		}
		from, to = to, from
		task.Add(1)
	}
	return nil
}

// normalize takes mean from every term of each row's sum, scales the row to
// startLength, and adds it to total.
func (t *trainer) normalize(shard partition.Shard, chosen nodeSet, mean []float32, total []float64) {
	const exactRows = 1024 // more would cost a float32 sum its precision
	partial, summed := make([]float32, len(mean)), 0
	carry := func() {
		for column, value := range partial {
			total[column] += float64(value)
		}
		clear(partial)
	}
	for i := range t.rowsIn(chosen, shard) {
		row := shard.Row(i)
		kernel.Blend(row, 1, mean, -shard.Sums[i])
		if t.Dim >= leastDimForPriors {
			clear(row[:priorColumns])
		}
		length := float32(math.Sqrt(float64(kernel.Dot(row, row))))
		kernel.Blend(row, startLength/max(length, 1e-3), mean, 0)
		kernel.Blend(partial, 1, row, 1)
		if summed++; summed%exactRows == 0 {
			carry()
		}
	}
	carry()
}

// finishStart adds the jitter and the priors to rows that are written for the
// last time. Training corrects the scores of the pairs that it meets; the priors
// rank the far greater number that it never does, and the sources with no edge.
func (t *trainer) finishStart(shard partition.Shard, chosen nodeSet, isSource bool, outDegrees []uint16) {
	typical := math.Log1p(float64(t.Graph.Edges()) / float64(t.Nodes))
	prior := func(degree float64) float32 {
		return float32(priorSlope*(math.Log(degree+0.5)-typical) + priorOffset/2.0)
	}
	noise, shake := make([]float32, shard.Stride), randomRows{seed: t.seed(seedJitter), dim: t.Dim}
	for i, node := range t.rowsIn(chosen, shard) {
		row, terms := shard.Row(i), shard.Sums[i]
		if !isSource {
			shake.fill(node, noise)
			kernel.Blend(row, 1, noise, float32(jitter*startLength/math.Sqrt(float64(t.Dim))))
		}
		switch degree := float64(outDegrees[node]); {
		case t.Dim < leastDimForPriors:
		case isSource:
			row[0], row[1] = prior(degree), 1
		case t.Graph.Symmetric():
			row[0], row[1] = 1, prior(degree)
		default:
			// The row's other terms came along its in-edges.
			row[0], row[1] = 1, prior(float64(terms)-1-min(degree, maxNeighbors))
		}
	}
}

func (t *trainer) resetSums() {
	initial := t.initialSum()
	t.Each(func(worker int) {
		for _, m := range t.matrices() {
			for i, sums := 0, m.Sums(worker); i < len(sums); i++ {
				sums[i] = initial
			}
		}
	})
}

// randomRows is a matrix of random signs that is never stored.
type randomRows struct {
	seed uint64
	dim  int
}

// signs holds eight signs for each byte.
var signs = func() (table [256][8]float32) {
	for b := range table {
		for bit := range 8 {
			table[b][bit] = float32(b>>bit&1*2 - 1)
		}
	}
	return table
}()

func (r randomRows) fill(node uint32, row []float32) {
	stream := random.New(r.seed, uint64(node))
	for row = row[:r.dim]; len(row) > 0; {
		row = row[copy(row, signs[byte(stream.Uint64())][:]):]
	}
}

func (r randomRows) ReadRows(first uint32, rows []float32) error {
	for ; len(rows) > 0; rows, first = rows[r.dim:], first+1 {
		r.fill(first, rows)
	}
	return nil
}
