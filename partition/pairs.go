package partition

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"appooc/sampler"
)

// Walk replaces the buffered pairs with those of new walks.
func (s *Schedule) Walk(ctx context.Context, legs ...Leg) error {
	s.pairs.reset()
	var memory arena
	defer memory.free()
	writers := make([]*pairWriter, s.Workers)
	for worker := range writers {
		writers[worker] = &pairWriter{runWriter: s.pairs.newWriter(&memory, worker, s.pool.Node(worker), s.runPairs)}
		writers[worker].sortedLane = s.countSources
	}
	if memory.err != nil {
		return memory.err
	}
	s.Each(func(worker int) { clear(s.counts[worker]) })
	for _, leg := range legs {
		err := s.walk(ctx, leg, func(worker int, pairs []sampler.Pair) error { return s.buffer(writers[worker], pairs) })
		if err != nil {
			return err
		}
	}
	s.pairCount = 0
	for _, w := range writers {
		s.pairCount += w.pairs
	}
	return s.pool.Each(func(worker int) error { return writers[worker].flush() })
}

// Pairs returns the number of buffered pairs, repeats included.
func (s *Schedule) Pairs() uint64 { return s.pairCount }

// SourceCounts returns, for each row of a shard, how many buffered pairs have
// it as their source.
func (s *Schedule) SourceCounts(shard int) []uint32 { return s.counts[shard][:s.shardRows(shard)] }

// pairWriter takes one worker's pairs.
type pairWriter struct {
	*runWriter
	pairs uint64
}

// buffer files each pair under its target's partition and its source's chunk,
// in the lane of its source's shard.
func (s *Schedule) buffer(w *pairWriter, pairs []sampler.Pair) error {
	w.pairs += timesDrawn(pairs)
	layout := s.Layout
	blockBits, keyBits, width := layout.blockBits()&31, layout.keyBits()&63, w.recordBytes
	byPartition, chunks := newDivisor(layout.PartitionRows), uint32(layout.chunks())
	for len(pairs) > 0 {
		n := min(len(pairs), len(w.keys)-w.count)
		keys, records := w.keys[w.count:][:n], w.records[w.count*width:]
		for i, pair := range pairs[:n] {
			if max(pair.Source, pair.Target) >= layout.Nodes {
				return notANode(max(pair.Source, pair.Target))
			}
			if pair.Repeats > maxRepeats {
				// What a record cannot count joins the end of the queue.
				pairs = append(pairs, sampler.Pair{Source: pair.Source, Target: pair.Target, Repeats: pair.Repeats - maxRepeats - 1})
				pair.Repeats = maxRepeats
			}
			sourceShard, sourceRow := layout.Locate(pair.Source)
			targetShard, targetRow := layout.Locate(pair.Target)
			partition := byPartition.into(targetRow)
			keys[i] = (partition*chunks+sourceRow>>blockBits)*uint32(layout.Workers) + sourceShard
			key := sourceRow&(layout.BlockRows-1) | targetShard<<blockBits
			rest := uint64(targetRow-partition*layout.PartitionRows)<<repeatBits | uint64(pair.Repeats)
			binary.LittleEndian.PutUint64(records[i*width:], uint64(key)|rest<<keyBits)
		}
		pairs, w.count = pairs[n:], w.count+n
		if err := w.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// countSources runs on sorted records, which all fall in one block's counts.
func (s *Schedule) countSources(key int, records []byte) {
	block := key % (s.chunks() * s.Workers)
	counts := s.counts[block%s.Workers][uint32(block/s.Workers)*s.BlockRows:]
	lock := &s.countLocks[block%len(s.countLocks)]
	lock.Lock()
	defer lock.Unlock()
	width, mask, keyBits := s.pairs.recordBytes, s.BlockRows-1, s.keyBits()&31
	for at := 0; at < len(records); at += width {
		low := binary.LittleEndian.Uint32(records[at:])
		count := &counts[low&mask]
		*count = uint32(min(uint64(*count)+1+uint64(low>>keyBits&maxRepeats), math.MaxUint32))
	}
}

// sortPairs orders a block's pairs by target shard and then source. Afterwards
// the targets of key k are targets[starts[k]:starts[k+1]].
func (l *Layout) sortPairs(pieces [][]byte, starts, targets []uint32, repeats []uint8) {
	width, keyBits := l.pairBytes(), l.keyBits()&31
	mask, next := uint32(1)<<keyBits-1, starts[1:]
	clear(starts)
	for _, piece := range pieces {
		countKeys(piece, width, mask, next)
	}
	countsToStarts(next)
	var places [256]uint32
	var rests [len(places)]uint64
	for _, piece := range pieces {
		for records := range slices.Chunk(piece, len(places)*width) {
			n := len(records) / width
			splitRecords(records, width, keyBits, places[:n], rests[:n])
			keysToPlaces(places[:n], next)
			placePairs(places[:n], rests[:n], targets, repeats)
		}
	}
}

// The steps of a sort are functions of their own, as loops this short keep
// their variables in registers, and their loads ahead of their stores.

//go:noinline
func countKeys(records []byte, width int, mask uint32, counts []uint32) {
	for at := 0; at < len(records); at += width {
		counts[binary.LittleEndian.Uint32(records[at:at+4])&mask]++
	}
}

//go:noinline
func splitRecords(records []byte, width, keyBits int, keys []uint32, rests []uint64) {
	keyBits, rests = keyBits&31, rests[:len(keys)]
	mask, highUnit := uint32(1)<<keyBits-1, uint64(1)<<(8*(width-4))
	for i := range keys {
		at, end := i*width, (i+1)*width
		low, high := binary.LittleEndian.Uint32(records[at:at+4]), binary.LittleEndian.Uint32(records[end-4:end])
		keys[i], rests[i] = low&mask, (uint64(low)|uint64(high)*highUnit)>>keyBits
	}
}

//go:noinline
func placePairs(places []uint32, rests []uint64, targets []uint32, repeats []uint8) {
	rests, repeats = rests[:len(places)], repeats[:len(targets)]
	for i, place := range places {
		targets[place], repeats[place] = uint32(rests[i]>>repeatBits), 1+uint8(rests[i]&maxRepeats)
	}
}
