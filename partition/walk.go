package partition

import (
	"context"
	"fmt"
	"math"
	"sort"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/machine"
	"appooc/internal/random"
	"appooc/sampler"
)

// Leg is one sampler's walks over one graph, in one sweep.
type Leg struct {
	Graph   *csr.Graph
	Sampler sampler.Sampler
	// Walks times a node's share is the mean number of walks that it starts.
	Walks float64
	Seed  uint64
	// Sweep counts from 0. A fraction of a walk carries over to the next sweep.
	Sweep int
}

const (
	// batchWalkers is enough to keep many reads in flight, within the cache.
	batchWalkers = 512
	// stripeNodes consecutive nodes start on one worker.
	stripeNodes = 16
	// DenseBytes decides how a range of the graph is read: whole if it has a
	// walker for every so many bytes, and otherwise where they stand.
	DenseBytes = 512 << 10
)

func notANode(node uint32) error {
	return fmt.Errorf("the sampler gave node %d, which is not in the graph", node)
}

// CountPairs runs a leg, and only counts its pairs.
func (s *Schedule) CountPairs(ctx context.Context, leg Leg) (total uint64, err error) {
	counts := make([]uint64, s.Workers)
	err = s.walk(ctx, leg, func(worker int, pairs []sampler.Pair) error {
		counts[worker] += timesDrawn(pairs)
		return nil
	})
	for _, count := range counts {
		total += count
	}
	return total, err
}

func timesDrawn(pairs []sampler.Pair) uint64 {
	total := uint64(len(pairs))
	for _, pair := range pairs {
		total += uint64(pair.Repeats)
	}
	return total
}

// TotalShare returns the sum of every node's share of a leg's walks.
func (s *Schedule) TotalShare(ctx context.Context, leg Leg) (total float64, err error) {
	sums := make([]float64, s.Workers)
	for _, nodes := range s.rangesOf(leg.Graph) {
		err := s.inRange(leg.Graph, nodes, true, func() error {
			return s.eachGuarded(leg.Graph, func(worker int) error {
				sum := 0.0
				for stripe := s.stripes(nodes, worker); stripe.next() && ctx.Err() == nil; {
					sum += leg.Sampler.Share(leg.Graph, stripe.node)
				}
				sums[worker] += sum
				return ctx.Err()
			})
		})
		if err != nil {
			return 0, err
		}
	}
	for _, sum := range sums {
		total += sum
	}
	return total, nil
}

func (s *Schedule) rangesOf(g *csr.Graph) []csr.Range {
	if s.graphRanges[g] == nil {
		s.graphRanges[g] = g.Split(s.GraphWindow)
	}
	return s.graphRanges[g]
}

// inRange does work with a range of the graph in memory.
func (s *Schedule) inRange(g *csr.Graph, nodes csr.Range, dense bool, work func() error) error {
	if !s.InMemory {
		defer g.Evict(nodes)
	}
	if dense {
		if err := g.Prefault(nodes); err != nil {
			return err
		}
	}
	return work()
}

func (s *Schedule) eachGuarded(g *csr.Graph, job func(worker int) error) error {
	return s.pool.Each(func(worker int) error { return disk.Guard(g.Path(), func() error { return job(worker) }) })
}

// stripes visits one worker's share of a range.
type stripes struct {
	node          uint32
	at, end, skip uint64
	left          int
}

func (s *Schedule) stripes(nodes csr.Range, worker int) stripes {
	return stripes{
		at: uint64(nodes.First) + uint64(worker*stripeNodes), end: uint64(nodes.End),
		skip: uint64((s.Workers - 1) * stripeNodes), left: stripeNodes,
	}
}

func (s *stripes) next() bool {
	if s.left == 0 {
		s.at, s.left = s.at+s.skip, stripeNodes
	}
	s.node = uint32(s.at)
	s.at++
	s.left--
	return s.at <= s.end
}

// walk is a leg in progress. It goes round the graph's ranges until no walker
// is left. A walker steps for as long as it stays in the range at hand, and
// then waits in a buffer for the next round.
type walk struct {
	*Schedule
	Leg
	ranges  []csr.Range
	batches []*sampler.Batch
	leavers []*runWriter
	emit    func(worker int, pairs []sampler.Pair) error
}

func (s *Schedule) walk(ctx context.Context, leg Leg, emit func(worker int, pairs []sampler.Pair) error) error {
	w := &walk{Schedule: s, Leg: leg, ranges: s.rangesOf(leg.Graph), emit: emit}
	for worker := range s.Workers {
		seed := random.New(leg.Seed, uint64(leg.Sweep), uint64(worker))
		w.batches = append(w.batches, sampler.NewBatch(leg.Graph, leg.Sampler, uint64(seed)))
	}
	walkerBytes := 4 * leg.Sampler.Words()
	// The budget for walkers goes half to writing, and a quarter each to
	// reading and to what has been read.
	quarter := s.walkerBytes / 4
	waiting := s.newRuns("walkers-a", len(w.ranges), walkerBytes, max(quarter/walkerBytes, 2*s.Workers))
	leaving := s.newRuns("walkers-b", len(w.ranges), walkerBytes, waiting.maxSegment)
	defer waiting.close()
	defer leaving.close()
	var memory arena
	defer memory.free()
	for worker := 0; len(w.ranges) > 1 && worker < s.Workers; worker++ {
		capacity := max(1, 2*quarter/s.Workers/(4+2*walkerBytes))
		w.leavers = append(w.leavers, leaving.newWriter(&memory, worker, s.pool.Node(worker), capacity))
	}
	if memory.err != nil {
		return memory.err
	}

	for _, nodes := range w.ranges {
		if err := s.inRange(leg.Graph, nodes, true, func() error { return w.advance(ctx, nodes, w.starts) }); err != nil {
			return err
		}
	}
	for len(w.ranges) > 1 {
		if err := s.pool.Each(func(worker int) error { return w.leavers[worker].flush() }); err != nil {
			return err
		}
		if leaving.total() == 0 {
			break
		}
		waiting, leaving = leaving, waiting
		leaving.reset()
		for _, writer := range w.leavers {
			writer.runs = leaving
		}
		if err := w.round(ctx, waiting, quarter); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) round(ctx context.Context, waiting *runs, bufferBytes int) error {
	var memory arena
	defer memory.free()
	arrived := waiting.newLoad(&memory)
	reader, err := waiting.newReader(&memory, bufferBytes)
	for i := 0; err == nil && i < len(w.ranges); i++ {
		nodes, count := w.ranges[i], waiting.totals[i].Load()
		if count == 0 {
			continue
		}
		err = w.inRange(w.Graph, nodes, count*DenseBytes >= w.Graph.Bytes(nodes), func() (err error) {
			for more := true; more && err == nil; {
				if more, err = reader.read(i, arrived); err == nil {
					err = w.advance(ctx, nodes, func(_ csr.Range, worker int) refill { return w.arrivals(arrived.lanes[worker]) })
				}
			}
			return err
		})
	}
	return err
}

// refill tops up a batch, and reports whether it may have more to give.
type refill func(*sampler.Batch) (more bool)

func (w *walk) starts(nodes csr.Range, worker int) refill {
	full, stripe, owed := batchWalkers*w.Sampler.Words(), w.stripes(nodes, worker), 0.0
	return func(batch *sampler.Batch) bool {
		for len(batch.Walkers) < full && len(batch.Pairs) < batchWalkers {
			if !(owed > 0) {
				if !stripe.next() {
					return false
				}
				mean, phase := w.Walks*w.Sampler.Share(w.Graph, stripe.node), random.New(w.Seed, uint64(stripe.node))
				before := phase.Float64() + mean*float64(w.Sweep)
				owed = math.Floor(before+mean) - math.Floor(before)
			}
			if walks := min(owed, batchWalkers); walks > 0 {
				w.Sampler.Start(batch, stripe.node, int(walks))
				owed -= walks
			}
		}
		return true
	}
}

func (w *walk) arrivals(pieces [][]byte) refill {
	full := batchWalkers * w.Sampler.Words()
	var unread []uint32
	return func(batch *sampler.Batch) bool {
		for len(batch.Walkers) < full && len(unread)+len(pieces) > 0 {
			if len(unread) == 0 {
				unread, pieces = machine.Cast[uint32](pieces[0]), pieces[1:]
			}
			n := min(len(unread), full-len(batch.Walkers))
			batch.Walkers, unread = append(batch.Walkers, unread[:n]...), unread[n:]
		}
		return len(unread)+len(pieces) > 0
	}
}

// advance steps walkers until each has ended or left the range.
func (w *walk) advance(ctx context.Context, nodes csr.Range, source func(csr.Range, int) refill) error {
	return w.eachGuarded(w.Graph, func(worker int) error {
		batch, topUp := w.batches[worker], source(nodes, worker)
		batch.Resident = nodes
		for more := true; (more || len(batch.Walkers) > 0) && ctx.Err() == nil; {
			batch.Pairs = batch.Pairs[:0]
			if more = more && topUp(batch); len(w.ranges) > 1 {
				if err := w.sendOn(worker, batch); err != nil {
					return err
				}
			}
			w.Sampler.Step(batch)
			if err := w.emit(worker, batch.Pairs); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// sendOn moves the walkers that have left the range to their buffers.
func (w *walk) sendOn(worker int, batch *sampler.Batch) error {
	words, kept := w.Sampler.Words(), 0
	for at := 0; at < len(batch.Walkers); at += words {
		walker := batch.Walkers[at:][:words]
		if batch.Holds(walker[0]) {
			kept += copy(batch.Walkers[kept:], walker)
			continue
		}
		to := sort.Search(len(w.ranges), func(i int) bool { return walker[0] < w.ranges[i].End })
		if to == len(w.ranges) {
			return notANode(walker[0])
		}
		// Dealing walkers to all lanes gives every worker a part of any load.
		leavers := w.leavers[worker]
		if err := leavers.add(to, leavers.count%w.Workers, machine.Bytes(walker)); err != nil {
			return err
		}
	}
	batch.Walkers = batch.Walkers[:kept]
	return nil
}
