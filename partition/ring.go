package partition

import (
	"errors"

	"appooc/internal/kernel"
	"appooc/internal/machine"
)

// ring passes the blocks of a chunk round the workers, each to its neighbour.
// A worker waits only for the one before it, and meets the blocks in a fixed
// order, which is why results repeat.
type ring struct {
	*Schedule
	inboxes []chan *block
	starts  [][]uint32 // by block
	targets []uint32   // shared by the blocks, as their sizes vary
	repeats []uint8
	stages  []*stage // by worker
}

// block is one shard of a chunk, with its sorted pairs.
type block struct {
	home, rows              kernel.Rows
	node                    int            // the NUMA node that rows lies on
	stage                   chan []float32 // where rows goes back to; nil if it is home
	starts, targets, counts []uint32
	repeats                 []uint8
}

// stage is a NUMA node's room for blocks that come from other nodes. Only the
// node's first worker takes from it.
type stage struct {
	memory arena
	spare  chan []float32
}

// stagedChunks bounds the staged blocks of all nodes together: each worker
// holds a block, has one in its inbox, and may be copying one.
const stagedChunks = 3

func (s *Schedule) newRing(memory *arena) *ring {
	r := &ring{
		Schedule: s,
		starts:   allocateShards[uint32](memory, s.pool, s.Workers*int(s.BlockRows)+1),
		targets:  allocate[uint32](memory, s.loadPairs, anyNode),
		repeats:  allocate[uint8](memory, s.loadPairs, anyNode),
	}
	for range s.Workers {
		r.inboxes = append(r.inboxes, make(chan *block, 1))
		r.stages = append(r.stages, &stage{spare: make(chan []float32, s.Workers)})
	}
	return r
}

func (r *ring) free() {
	for _, s := range r.stages {
		s.memory.free()
	}
}

// run does every tile of an episode.
func (r *ring) run(work Pass, e episode, shards []Shard) error {
	blocks, targets, repeats := make([]block, r.Workers), r.targets, r.repeats
	for shard := range blocks {
		size := 0
		for _, piece := range e.pairs.lanes[shard] {
			size += len(piece) / r.pairs.recordBytes
		}
		rows := work.Streamed.view(e.sources, e.chunk, shard)
		blocks[shard] = block{
			home: rows, rows: rows, node: r.pool.Node(shard),
			starts: r.starts[shard], targets: targets[:size], repeats: repeats[:size],
			counts: r.counts[shard][e.chunk.first:][:rows.Len()],
		}
		targets, repeats = targets[size:], repeats[size:]
	}
	return r.pool.Each(func(worker int) (err error) {
		b := &blocks[worker]
		r.sortPairs(e.pairs.lanes[worker], b.starts, b.targets, b.repeats)
		for turn := range r.Workers {
			if turn > 0 {
				r.inboxes[(worker+1)%r.Workers] <- b
				b = machine.Await(r.pool, r.inboxes[worker])
			}
			// A failure leaves the block where it is, and the ring turning.
			err = errors.Join(err, r.bringNear(b, worker))
			work.Tile(&Tile{
				Target: shards[worker], Source: b.rows, Counts: b.counts, Portion: e.portion,
				Starts: b.starts[worker*int(r.BlockRows):][:b.rows.Len()+1], Targets: b.targets, Repeats: b.repeats,
			})
		}
		if b.stage != nil {
			if work.WritesSources {
				copy(b.home.Values, b.rows.Values)
			}
			b.stage <- b.rows.Values
		}
		return err
	})
}

// bringNear copies a block's rows to the worker's NUMA node. Neighbours in the
// ring share a node, so that is one copy for all the tiles on the node.
func (r *ring) bringNear(b *block, worker int) error {
	node, s := r.pool.Node(worker), r.stages[worker]
	if b.node == node {
		return nil
	}
	var near []float32
	select {
	case near = <-s.spare:
	default:
		if near = allocate[float32](&s.memory, int(r.BlockRows)*b.rows.Stride, node); near == nil {
			return s.memory.err
		}
	}
	near = append(near[:0], b.rows.Values...)
	if b.stage != nil {
		b.stage <- b.rows.Values
	}
	b.rows.Values, b.node, b.stage = near, node, s.spare
	return nil
}
