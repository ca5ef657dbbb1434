package trainer

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"appooc/csr"
	"appooc/internal/kernel"
	"appooc/internal/machine"
	"appooc/internal/modelstore"
	"appooc/partition"
	"appooc/progress"
)

// keptSums is the part of its running sum that a row carries over. With all of
// it, a model that is updated daily would slowly freeze.
const keptSums = 0.125

// startFromModel carries over the rows of the nodes that t.Init has too, and
// starts each new node at the mean of its old neighbours, or by propagation if it
// has none. Old rows keep part of their running sums, so they take small steps,
// and the space stays where it was.
func (t *trainer) startFromModel(ctx context.Context) error {
	defer progress.Start(ctx, "starting from the old model", "", 0).End()
	region, err := machine.Alloc[uint32](int(t.Nodes), -1)
	if err != nil {
		return err
	}
	defer region.Free()
	marks, err := machine.Alloc[bool](int(t.Nodes), -1)
	if err != nil {
		return err
	}
	defer marks.Free()
	oldRows, unplaced := region.Data, nodeSet(marks.Data)
	err = matchNames(ctx, t.Graph, t.Init, func(node, row uint32) bool {
		oldRows[node], unplaced[node] = row, row == csr.NoNode
		return true
	})
	if err != nil {
		return err
	}
	isOld := func(node uint32) bool { return oldRows[node] != csr.NoNode }
	if err := t.walkNeighborhoods(ctx, neighborhoods{sources: isOld, targets: unplaced}); err != nil {
		return err
	}
	for side, old := range [2]*modelstore.MatrixFile{t.Init.Source, t.Init.Target} {
		m := t.matrices()[side]
		if err := m.Reset(ctx, &carriedRows{old: old, oldNodes: t.Init.Nodes, oldRows: oldRows, dim: t.Dim}); err != nil {
			return err
		}
		err := t.Schedule.Run(ctx, partition.Pass{
			Streamed: m, Held: m,
			Begin: func(shard partition.Shard) { clear(shard.Sums) },
			Tile:  t.scatter,
			End:   func(shard partition.Shard) { t.finishNewRows(shard, isOld, unplaced) },
		})
		if err != nil {
			return err
		}
	}
	if slices.Contains(unplaced, true) {
		if err := t.propagate(ctx, FewestStartSteps, unplaced); err != nil {
			return err
		}
	}

	t.resetSums()
	node, initial := uint32(0), t.initialSum()
	return readSums(t.Init, func(row uint32, sums nodeSums) {
		for node < t.Nodes && (oldRows[node] == csr.NoNode || oldRows[node] < row) {
			node++
		}
		if node < t.Nodes && oldRows[node] == row {
			t.setSums(node, nodeSums{initial + keptSums*sums[0], initial + keptSums*sums[1]})
		}
	})
}

// SharesAName reports whether an old model has anything to give to a run on g.
func SharesAName(ctx context.Context, g *csr.Graph, old *modelstore.Commit) (shares bool, err error) {
	err = matchNames(ctx, g, old, func(_, row uint32) bool {
		shares = row != csr.NoNode
		return !shares
	})
	return shares, err
}

// matchNames gives each node's row in the old model, or csr.NoNode, to visit while
// that returns true. Both list their names in one order, so this is a merge.
func matchNames(ctx context.Context, g *csr.Graph, old *modelstore.Commit, visit func(node, row uint32) bool) error {
	nextOld, stop := iter.Pull2(old.Names())
	defer stop()
	oldName, err, more := nextOld()
	var node, row uint32
	for name := range g.Names() {
		for ; more && err == nil && csr.CompareNames(oldName, name) < 0; row++ {
			oldName, err, more = nextOld()
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		match := uint32(csr.NoNode)
		if more && bytes.Equal(oldName, name) {
			match = row
		}
		if !visit(node, match) {
			break
		}
		node++
	}
	return nil
}

// finishNewRows turns sums into means. A new node with no old neighbour stays
// unplaced, and gets the random vector that propagation starts from.
func (t *trainer) finishNewRows(shard partition.Shard, isOld func(uint32) bool, unplaced nodeSet) {
	for i, node := range t.rowsIn(nil, shard) {
		switch row, terms := shard.Row(i), shard.Sums[i]; {
		case isOld(node):
		case terms > 0:
			kernel.Blend(row, 1/terms, row, 0)
			unplaced[node] = false
		default:
			randomRows{seed: t.seed(seedStart), dim: t.Dim}.fill(node, row)
			kernel.Blend(row, float32(startLength/math.Sqrt(float64(t.Dim))), row, 0)
		}
	}
}

// carriedRows is an old matrix in the new graph's order, with zeros for new nodes.
type carriedRows struct {
	old      *modelstore.MatrixFile
	oldNodes uint32
	oldRows  []uint32
	dim      int

	mu     sync.Mutex
	buffer []float32
}

func (c *carriedRows) ReadRows(first uint32, rows []float32) error {
	const bufferBytes = 1 << 20
	bufferRows := uint32(max(1, bufferBytes/4/c.dim/modelstore.BlockRows) * modelstore.BlockRows)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffer == nil {
		c.buffer = make([]float32, int(bufferRows)*c.dim)
	}
	var held csr.Range
	for i, row := range c.oldRows[first:][:len(rows)/c.dim] {
		to := rows[i*c.dim:][:c.dim]
		if row == csr.NoNode {
			clear(to)
			continue
		}
		if row >= held.End {
			wanted := uint32(len(rows)/c.dim-i)/modelstore.BlockRows*modelstore.BlockRows + 2*modelstore.BlockRows
			held.First = row - row%modelstore.BlockRows
			held.End = held.First + min(bufferRows, wanted, c.oldNodes-held.First)
			if err := c.old.ReadRows(held.First, c.buffer[:int(held.End-held.First)*c.dim]); err != nil {
				return err
			}
		}
		copy(to, c.buffer[int(row-held.First)*c.dim:])
	}
	return nil
}
