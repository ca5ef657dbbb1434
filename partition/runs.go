package partition

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"appooc/internal/disk"
)

// runs buffers fixed-size records by bucket. Each worker sorts its records a
// run at a time, and keeps the run in RAM while there is room and on disk after
// that. Buckets are read back in order, so every run is read in order too, and
// nothing needs an index.
//
// A run is a series of segments: a bucket number, a count for each lane (one a
// worker), and then the lanes' records. Numbers are 32-bit little-endian.
type runs struct {
	recordBytes, lanes int
	// maxSegment is the most records in a segment, which a load must hold whole.
	maxSegment int
	totals     []atomic.Uint64 // records in each bucket
	byWorker   [][]run
	ram        [][]byte // by worker: the length is what is used

	create  func() (disk.File, error)
	file    disk.File
	fileEnd atomic.Int64
}

// run lies either in ram or in the file.
type run struct {
	ram          []byte
	offset, size int64
}

const (
	minRecordBytes = 4
	// spillBytes is the size of a write to the file.
	spillBytes = 256 << 10
)

func (s *Schedule) newRuns(name string, buckets, recordBytes, maxSegment int) *runs {
	r := &runs{
		recordBytes: recordBytes, lanes: s.Workers, maxSegment: maxSegment,
		totals: make([]atomic.Uint64, buckets), byWorker: make([][]run, s.Workers), ram: make([][]byte, s.Workers),
	}
	r.create = sync.OnceValues(func() (file disk.File, err error) {
		r.file, err = s.createScratch(name)
		return r.file, err
	})
	return r
}

func segmentHeaderBytes(lanes int) int { return 4 * (1 + lanes) }

// reset empties the buffers. The file keeps its blocks for the next use.
func (r *runs) reset() {
	clear(r.totals)
	clear(r.byWorker)
	r.fileEnd.Store(0)
	for worker := range r.ram {
		r.ram[worker] = r.ram[worker][:0]
	}
}

func (r *runs) total() (records uint64) {
	for i := range r.totals {
		records += r.totals[i].Load()
	}
	return records
}

func (r *runs) close() {
	if r.file != nil {
		_ = r.file.Close() // scratch: nothing in it is needed again
	}
}

// runWriter collects one worker's records.
type runWriter struct {
	*runs
	worker          int
	count           int
	keys            []uint32 // bucket × lanes + lane
	records, sorted []byte
	ends            []uint32 // by key
	spill           []byte
	// sortedLane, if set, sees the records of each key as a run is written.
	sortedLane func(key int, records []byte)
	_          [64]byte // keeps the next worker's count off this cache line
}

func (r *runs) newWriter(memory *arena, worker, node, capacity int) *runWriter {
	return &runWriter{
		runs: r, worker: worker,
		keys:    allocate[uint32](memory, capacity, node),
		records: allocate[byte](memory, capacity*r.recordBytes+8, node), // 8 spare for whole-word stores
		sorted:  allocate[byte](memory, capacity*r.recordBytes, node),
		ends:    allocate[uint32](memory, len(r.totals)*r.lanes, node),
		spill:   allocate[byte](memory, spillBytes, node),
	}
}

func (w *runWriter) add(bucket, lane int, record []byte) error {
	w.keys[w.count] = uint32(bucket*w.lanes + lane)
	copy(w.records[w.count*w.recordBytes:], record)
	w.count++
	return w.flushIfFull()
}

func (w *runWriter) flushIfFull() error {
	if w.count < len(w.keys) {
		return nil
	}
	return w.flush()
}

// sort is a counting sort from records into sorted.
func (w *runWriter) sort() {
	keys, ends, width := w.keys[:w.count], w.ends, w.recordBytes
	clear(ends)
	for _, key := range keys {
		ends[key]++
	}
	countsToStarts(ends)
	keysToPlaces(keys, ends)
	if width <= 8 {
		placeShort(keys, w.records, w.sorted, width)
		return
	}
	for i, place := range keys {
		copy(w.sorted[int(place)*width:], w.records[i*width:][:width])
	}
}

// keysToPlaces replaces each key by the next free place for that key.
//
//go:noinline
func keysToPlaces(keys, next []uint32) {
	for i, key := range keys {
		keys[i] = next[key]
		next[key]++
	}
}

// placeShort moves records of 4 to 8 bytes as two overlapping words, without a call.
//
//go:noinline
func placeShort(places []uint32, records, sorted []byte, width int) {
	for i, place := range places {
		from, to := i*width, int(place)*width
		head, tail := [4]byte(records[from:from+4]), [4]byte(records[from+width-4:from+width])
		*(*[4]byte)(sorted[to : to+4]), *(*[4]byte)(sorted[to+width-4 : to+width]) = head, tail
	}
}

func countsToStarts(counts []uint32) {
	var start uint32
	for i, count := range counts {
		counts[i] = start
		start += count
	}
}

// lane returns the sorted records of a key.
func (w *runWriter) lane(key int) []byte {
	start := 0
	if key > 0 {
		start = int(w.ends[key-1])
	}
	return w.sorted[start*w.recordBytes : int(w.ends[key])*w.recordBytes]
}

// segmentsOf returns the records of a bucket, and how many segments they need.
func (w *runWriter) segmentsOf(bucket int) (records, segments int) {
	for lane := range w.lanes {
		records += len(w.lane(bucket*w.lanes+lane)) / w.recordBytes
	}
	// Each lane's share may round up by one.
	return records, ceilDiv(records, w.maxSegment-w.lanes)
}

// flush writes what has been added as one run.
func (w *runWriter) flush() error {
	if w.count == 0 {
		return nil
	}
	w.sort()
	size := w.count * w.recordBytes
	w.count = 0
	for bucket := range w.totals {
		if records, segments := w.segmentsOf(bucket); records > 0 {
			w.totals[bucket].Add(uint64(records))
			size += segments * segmentHeaderBytes(w.lanes)
		}
	}
	for key := 0; w.sortedLane != nil && key < len(w.ends); key++ {
		if records := w.lane(key); len(records) > 0 {
			w.sortedLane(key, records)
		}
	}

	if ram := w.ram[w.worker]; size <= cap(ram)-len(ram) {
		start := len(ram)
		w.writeSegments(func(b []byte) { ram = append(ram, b...) })
		w.ram[w.worker] = ram
		w.byWorker[w.worker] = append(w.byWorker[w.worker], run{ram: ram[start:]})
		return nil
	}
	return w.spillRun(size)
}

func (w *runWriter) spillRun(size int) error {
	file, err := w.create()
	if err != nil {
		return err
	}
	padded := int64(alignUp(size))
	offset := w.fileEnd.Add(padded) - padded
	w.byWorker[w.worker] = append(w.byWorker[w.worker], run{offset: offset, size: int64(size)})
	used := 0
	writeOut := func() {
		if err == nil && used > 0 {
			_, err = file.WriteAt(w.spill[:alignUp(used)], offset)
		}
		offset, used = offset+int64(used), 0
	}
	w.writeSegments(func(b []byte) {
		for len(b) > 0 {
			n := copy(w.spill[used:], b)
			if b, used = b[n:], used+n; used == len(w.spill) {
				writeOut()
			}
		}
	})
	writeOut()
	return err
}

func alignUp(n int) int { return ceilDiv(n, disk.Align) * disk.Align }

func (w *runWriter) writeSegments(write func([]byte)) {
	header, parts := make([]byte, segmentHeaderBytes(w.lanes)), make([][]byte, w.lanes)
	for bucket := range w.totals {
		_, segments := w.segmentsOf(bucket)
		for segment := range segments {
			binary.LittleEndian.PutUint32(header, uint32(bucket))
			for lane := range parts {
				records := w.lane(bucket*w.lanes + lane)
				count := len(records) / w.recordBytes
				first, end := count*segment/segments, count*(segment+1)/segments
				parts[lane] = records[first*w.recordBytes : end*w.recordBytes]
				binary.LittleEndian.PutUint32(header[4+4*lane:], uint32(end-first))
			}
			write(header)
			for _, part := range parts {
				write(part)
			}
		}
	}
}
