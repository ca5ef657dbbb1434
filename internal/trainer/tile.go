package trainer

import (
	"appooc/internal/kernel"
	"appooc/internal/random"
	"appooc/partition"
)

const (
	// batchQuads is how many quads one call of a kernel takes.
	batchQuads = 512
	// groupPairs is the most pairs of one source that are merged and spread together.
	groupPairs = 128
	// groupDraws bounds the negatives of one group.
	groupDraws = 4 * groupPairs
)

// worker is one thread's scratch space.
type worker struct {
	quads  [batchQuads + (groupPairs+groupDraws)/4 + 1]kernel.Quad
	filled int
	stream random.Stream
	noise  noise
	// A group's distinct targets, their counts, and its negatives. Each has
	// room for a quad past its end.
	targets [256]uint32
	weights [256]float32
	draws   [groupDraws + 8]uint32
	// lastSeen maps a hash of a target to its likely place in targets.
	lastSeen [1024]uint8

	positive, negative meanLoss
	// load counts the quads trained, which is what takes the time.
	load uint64
}

// stepping is how a sweep trains.
type stepping struct {
	rate, negatives float32
	// drawsPerPair is how many negatives are drawn for each distinct pair.
	drawsPerPair float32
	// evenCount, if set, stands for every source's count of pairs in what it is owed.
	evenCount float32
}

// train turns a tile into quads, and trains on them.
//
// A source is owed k negatives for each of its pairs, spread over all shards of
// all partitions by their share of the noise, wherever its pairs happen to
// fall. It draws fewer than that, and they carry the whole weight together.
func (w *worker) train(tile *partition.Tile, by stepping) (pairs uint64) {
	if tile.Target.Len() == 0 {
		return 0
	}
	share := w.noise.share * tile.Portion
	for source, count := range tile.Counts {
		targets, repeats := tile.Targets[tile.Starts[source]:tile.Starts[source+1]], tile.Repeats[tile.Starts[source]:]
		due := share * float32(count)
		owed, draws := by.negatives*due, by.drawsPerPair*due
		if by.evenCount > 0 {
			owed = by.negatives * share * by.evenCount
		}
		if len(targets) == 0 && draws < 4 {
			// Less than a quad is drawn whole or not at all.
			if draws <= 4*float32(w.stream.Float64()) {
				continue
			}
			owed, draws = owed*4/draws, 4
		}
		w.noise.newSource()
		groups := 1 + max(len(targets)/groupPairs, int(draws)/groupDraws)
		owed, draws = owed/float32(groups), draws/float32(groups)
		for ; groups > 0; groups-- {
			size := len(targets)
			if groups > 1 {
				size /= groups
			}
			pairs += uint64(w.addGroup(uint32(source), targets[:size], repeats, owed, draws))
			if targets, repeats = targets[size:], repeats[size:]; w.filled >= batchQuads {
				w.flush(tile, by.rate)
			}
		}
	}
	w.flush(tile, by.rate)
	return pairs
}

// merge puts the distinct targets and their counts in w, and returns how many
// there are and their total count. A pair that was drawn n times is then one
// sample of weight n: the same gradient for less work. The walk buffers have
// counted only the repeats of a first step.
func (w *worker) merge(targets []uint32, repeats []uint8) (_ int, pairs float32) {
	distinct := 0
	clear(w.weights[:len(targets)])
	for i, target := range targets {
		seen := &w.lastSeen[target*0x9e3779b1>>22]
		// A mask, -1 or 0, stands in for a branch that no CPU could predict.
		known := (int(w.targets[*seen]^target) - 1) & (int(*seen) - distinct) >> 63
		place := uint8(distinct + (int(*seen)-distinct)&known)
		w.targets[place] = target
		w.weights[place] += float32(repeats[i])
		pairs += float32(repeats[i])
		*seen, distinct = place, distinct+1+known
	}
	return distinct, pairs
}

// addGroup spreads a source's targets evenly among negatives that fill the
// rest of its quads.
func (w *worker) addGroup(source uint32, targets []uint32, repeats []uint8, owed, draws float32) (pairs float32) {
	distinct, pairs := w.merge(targets, repeats)
	draws *= float32(distinct+1) / (pairs + 1)
	quads := w.quads[w.filled:][:max(distinct/4+1, (distinct+int(draws)+2)/4)]
	w.filled += len(quads)
	negatives := w.draws[:4*len(quads)-distinct]
	w.noise.draw(negatives)
	weight := -owed / float32(len(negatives))
	// Dealing lane by lane gives each quad its share of both kinds.
	for lane, dealt := 0, 0; lane < 4; lane++ {
		positives := min(len(quads), distinct-dealt)
		for i := range quads[:positives] {
			quads[i].Targets[lane], quads[i].Weights[lane] = w.targets[uint8(dealt+i)], w.weights[uint8(dealt+i)]
		}
		rest := quads[positives:]
		for i, negative := range negatives[:len(rest)] {
			rest[i].Targets[lane], rest[i].Weights[lane] = negative, weight
		}
		dealt, negatives = dealt+positives, negatives[len(rest):]
	}
	for i := range quads {
		quads[i].Source = source
	}
	return pairs
}

func (w *worker) flush(tile *partition.Tile, rate float32) {
	w.sampleLoss(tile)
	kernel.Train(tile.Source, tile.Target.Rows, w.quads[:w.filled], rate)
	w.load += uint64(w.filled)
	w.filled = 0
}
