package csr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"appooc/internal/bitio"
	"appooc/internal/blockio"
	"appooc/internal/frontcode"
	"appooc/internal/random"
)

// A Writer streams a graph to an empty file, in a few MiB of memory whatever its size.
// Add all the names, then the edges, then call Finish; or call Abort to give up.
// The bytes depend only on the graph.
type Writer struct {
	file      io.WriterAt
	header    header
	sections  [sectionCount]*blockio.Writer
	checksums [sectionCount][]byte

	named            uint32
	lastName, record []byte

	encoder
	balance  uint64    // 0 if the edges so far are symmetric
	leastKey uint64    // that the next edge may have
	node     uint32    // whose list is being collected
	start    uint64    // of that list
	targets  []uint32  // of that list, since its last chunk
	weights  []float32 // of those targets; empty while all are 1
	chunks   []chunkEntry
	group    []uint64 // the start and kind of each list since the last table
}

type chunkEntry struct {
	end    uint64 // with the kind
	weight float64
}

// Key packs an edge into a word whose order is that of edges in the file.
func Key(source, target uint32) uint64 { return uint64(source)<<32 | uint64(target) }

// NewWriter starts a graph with the given number of nodes, which must be 1 or more.
func NewWriter(file io.WriterAt, nodes uint32) *Writer {
	w := &Writer{file: file, header: header{Magic: [8]byte([]byte(Magic)), Format: Format, Nodes: nodes}}
	w.idWidth = idWidth(nodes)
	for section := range listSection {
		w.openSection(section)
	}
	return w
}

func (w *Writer) openSection(section int) {
	offset := int64(w.header.layout().sections[section].offset)
	w.sections[section] = blockio.NewWriter(w.file, offset, checksumBlock, func(block []byte) {
		w.checksums[section] = binary.LittleEndian.AppendUint64(w.checksums[section], xxh3.Hash(block))
	})
}

func (w *Writer) write(section int, data []byte) error {
	_, err := w.sections[section].Write(data)
	return err
}

func (w *Writer) writeWord(section int, word uint64) error {
	w.record = binary.LittleEndian.AppendUint64(w.record[:0], word)
	return w.write(section, w.record)
}

// AddName names the next node. Names must ascend in the order of CompareNames.
func (w *Writer) AddName(name []byte) error {
	if w.named == w.header.Nodes || w.named > 0 && CompareNames(w.lastName, name) >= 0 {
		return fmt.Errorf("csr: name %q is out of order or one too many", name)
	}
	if w.named%namesPerBlock == 0 {
		w.lastName = w.lastName[:0]
		if err := w.writeWord(nameIndexSection, w.header.NameBytes); err != nil {
			return err
		}
	}
	w.record = frontcode.Append(w.record[:0], w.lastName, name)
	w.lastName = append(w.lastName[:0], name...)
	w.header.NameBytes += uint64(len(w.record))
	if err := w.write(nameSection, w.record); err != nil {
		return err
	}
	if w.named++; w.named < w.header.Nodes {
		return nil
	}
	w.openSection(listSection)
	return errors.Join(w.sections[nameIndexSection].Close(), w.sections[nameSection].Close())
}

var errNamesMissing = errors.New("csr: a graph needs a node, and every node a name before any edge")

// AddEdges adds edges by their Key. Keys must strictly ascend, from call to call too.
// Weights are positive and finite; nil means that all are 1.
func (w *Writer) AddEdges(keys []uint64, weights []float32) error {
	if w.sections[listSection] == nil {
		return errNamesMissing
	}
	w.header.Edges += uint64(len(keys))
	w.balance += imbalance(keys, weights)
	for len(keys) > 0 {
		source := uint32(keys[0] >> 32)
		if source >= w.header.Nodes {
			return badEdge(keys[0])
		}
		if err := w.advanceTo(source); err != nil {
			return err
		}
		if len(w.targets) == chunkEdges {
			if err := w.endChunk(); err != nil {
				return err
			}
		}
		taken := w.collect(keys[:min(len(keys), chunkEdges-len(w.targets))])
		if taken == 0 {
			return badEdge(keys[0])
		}
		keys = keys[taken:]
		if weights != nil {
			if err := w.collectWeights(weights[:taken]); err != nil {
				return err
			}
			weights = weights[taken:]
		}
	}
	return nil
}

func imbalance(keys []uint64, weights []float32) (sum uint64) {
	weight := float32(1)
	for i, key := range keys {
		if weights != nil {
			weight = weights[i]
		}
		sum += random.Imbalance(key>>32, uint64(uint32(key)), weight)
	}
	return sum
}

func badEdge(key uint64) error {
	return fmt.Errorf("csr: edge %d -> %d is out of order or out of range", key>>32, uint32(key))
}

// collect takes the leading keys that continue the current list, and returns how many.
func (w *Writer) collect(keys []uint64) int {
	least, limit, loop := w.leastKey, Key(w.node, w.header.Nodes), Key(w.node, w.node)
	targets := w.targets
	for _, key := range keys {
		if key >= limit || key < least {
			break
		}
		if key == loop {
			w.header.SelfLoops++
		}
		targets, least = append(targets, uint32(key)), key+1
	}
	taken := len(targets) - len(w.targets)
	w.targets, w.leastKey = targets, least
	return taken
}

// collectWeights records the weights of the targets that were just collected.
func (w *Writer) collectWeights(weights []float32) error {
	if !slices.ContainsFunc(weights, func(weight float32) bool { return weight != 1 }) {
		return nil
	}
	for _, weight := range weights {
		if !(weight > 0 && weight <= math.MaxFloat32) {
			return fmt.Errorf("csr: an edge from %d has the weight %v", w.node, weight)
		}
	}
	w.header.Flags |= flagWeighted
	w.padWeights(len(w.targets) - len(weights))
	w.weights = append(w.weights, weights...)
	return nil
}

func (w *Writer) padWeights(length int) {
	for len(w.weights) < length {
		w.weights = append(w.weights, 1)
	}
}

// encodeCollected writes the collected targets as a list.
func (w *Writer) encodeCollected() kind {
	if len(w.weights) > 0 {
		w.padWeights(len(w.targets))
	}
	kind := w.list(w.node, w.targets, w.weights)
	w.targets, w.weights = w.targets[:0], w.weights[:0]
	return kind
}

func (w *Writer) endChunk() error {
	total := float64(len(w.targets) - len(w.weights))
	for _, weight := range w.weights {
		total += float64(weight)
	}
	if len(w.chunks) > 0 {
		total += w.chunks[len(w.chunks)-1].weight
	}
	kind := w.encodeCollected()
	w.chunks = append(w.chunks, chunkEntry{(w.out.Pos()-w.start)<<kindBits | uint64(kind), total})
	return w.write(listSection, w.out.Drain())
}

func (w *Writer) endHub() error {
	degree := uint64(len(w.chunks))*chunkEdges + uint64(len(w.targets))
	err := w.endChunk()
	for _, chunk := range w.chunks {
		weight := math.Float64bits(chunk.weight)
		w.out.Put(chunk.end, chunkEndBits)
		w.out.Put(bitio.Low(weight, 32), 32)
		w.out.Put(weight>>32, 32)
	}
	w.out.Put(degree, hubDegreeBits)
	w.chunks = w.chunks[:0]
	return err
}

// advanceTo ends the lists of all nodes before source.
func (w *Writer) advanceTo(source uint32) error {
	for w.node < source {
		kind := plain
		switch {
		case len(w.chunks) > 0:
			kind = chunked
			if err := w.endHub(); err != nil {
				return err
			}
		case len(w.targets) > 0:
			kind = w.encodeCollected()
		default:
			w.header.Sinks++
		}
		w.group = append(w.group, w.start<<kindBits|uint64(kind))
		if w.node++; len(w.group) == groupNodes || w.node == w.header.Nodes {
			if err := w.endGroup(); err != nil {
				return err
			}
		}
		w.start = w.out.Pos()
		if w.out.Buffered() >= checksumBlock/8 {
			if err := w.write(listSection, w.out.Drain()); err != nil {
				return err
			}
		}
	}
	return nil
}

// endGroup writes the table of a group: how far before it each list starts, and a final zero.
func (w *Writer) endGroup() error {
	table := w.out.Pos()
	for i, entry := range w.group {
		w.group[i] = (table-entry>>kindBits)<<kindBits | bitio.Low(entry, kindBits)
	}
	width := bitLen(w.group[0])
	bitio.PutAll(&w.out, append(w.group, 0), width)
	w.group = w.group[:0]
	return w.writeWord(listIndexSection, table<<widthBits|width)
}

// Finish completes the file, without syncing or closing it.
func (w *Writer) Finish() error {
	defer w.Abort()
	if w.sections[listSection] == nil {
		return errNamesMissing
	}
	if err := w.advanceTo(w.header.Nodes); err != nil {
		return err
	}
	w.out.Align()
	w.out.Put(0, 8) // so that a graph without edges has a list section too
	w.header.ListBytes = w.out.Pos() / 8
	if err := w.write(listSection, w.out.Drain()); err != nil {
		return err
	}
	if err := errors.Join(w.sections[listIndexSection].Close(), w.sections[listSection].Close()); err != nil {
		return err
	}
	checksums := slices.Concat(w.checksums[:]...)
	if _, err := w.file.WriteAt(checksums, int64(w.header.layout().checksums.offset)); err != nil {
		return err
	}
	w.header.Checksums = xxh3.Hash128(checksums).Bytes()
	if w.balance == 0 {
		w.header.Flags |= flagSymmetric
	}
	page, err := w.header.encode()
	if err == nil {
		_, err = w.file.WriteAt(page, 0)
	}
	return err
}

// Abort waits for the writes under way, so that the file can be closed. After Finish it does nothing.
func (w *Writer) Abort() {
	for _, section := range w.sections {
		if section != nil {
			_ = section.Wait() // the file is being given up
		}
	}
}
