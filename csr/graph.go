// Package csr reads and writes appooc's graph file: a checksummed, compressed adjacency
// structure that is used in place through a memory mapping.
//
// Node ids are the ranks of the nodes' names in the order of CompareNames. A Graph is safe
// for concurrent use until Close. No method returns memory of the mapping.
//
// Open checks only the header. Call Verify before trusting the rest: the methods never read
// outside the file, but on a damaged one they give wrong answers.
package csr

import (
	"encoding/hex"
	"errors"
	"iter"
	"math"

	"github.com/zeebo/xxh3"

	"appooc/internal/disk"
)

// NoNode stands for a neighbour that does not exist.
const NoNode = math.MaxUint32

// A Graph is an open graph file.
type Graph struct {
	path        string
	mapping     *disk.Mapping
	file        []byte
	header      header
	layout      layout
	fingerprint string

	// Each of these runs on to the end of the file, which is what bitio.Load needs.
	nameIndex, listIndex, lists []byte

	names   []byte
	idWidth uint64
}

// Open maps the graph file at path.
func Open(path string) (*Graph, error) {
	mapping, err := disk.Map(path)
	if err != nil {
		return nil, err
	}
	g := &Graph{path: path, mapping: mapping}
	if err := disk.Guard(path, func() error { return g.attach(mapping.Bytes()) }); err != nil {
		return nil, errors.Join(err, mapping.Close())
	}
	return g, nil
}

func (g *Graph) attach(file []byte) (err error) {
	if g.header, err = decodeHeader(g.path, file); err != nil {
		return err
	}
	g.file, g.layout, g.idWidth = file, g.header.layout(), idWidth(g.header.Nodes)
	from := func(section int) []byte { return file[g.layout.sections[section].offset:] }
	g.nameIndex, g.listIndex, g.lists = from(nameIndexSection), from(listIndexSection), from(listSection)
	g.names = from(nameSection)[:g.header.NameBytes]
	hash := xxh3.Hash128(file[:headerSize]).Bytes()
	g.fingerprint = hex.EncodeToString(hash[:])
	return nil
}

// Close unmaps the file.
func (g *Graph) Close() error { return g.mapping.Close() }

// Path returns the path that was opened.
func (g *Graph) Path() string { return g.path }

// Size returns the length of the file in bytes.
func (g *Graph) Size() uint64 { return g.layout.checksums.end() }

// Nodes returns the number of nodes.
func (g *Graph) Nodes() uint32 { return g.header.Nodes }

// Edges returns the number of distinct ordered pairs.
func (g *Graph) Edges() uint64 { return g.header.Edges }

// Weighted reports whether any edge has a weight other than 1.
func (g *Graph) Weighted() bool { return g.header.Flags&flagWeighted != 0 }

// Symmetric reports whether every edge is there both ways, with equal weights.
func (g *Graph) Symmetric() bool { return g.header.Flags&flagSymmetric != 0 }

// SelfLoops returns the number of edges from a node to itself.
func (g *Graph) SelfLoops() uint64 { return g.header.SelfLoops }

// Sinks returns the number of nodes without out-edges.
func (g *Graph) Sinks() uint32 { return g.header.Sinks }

// Fingerprint identifies the content of the graph: its names, edges, weights and direction.
func (g *Graph) Fingerprint() string { return g.fingerprint }

// Degree returns the number of distinct out-neighbours of u.
func (g *Graph) Degree(u uint32) uint32 {
	at := g.locate(u)
	if at.kind == chunked {
		return uint32(g.hub(u, at).degree)
	}
	var l list
	l.open(g, u, at)
	return uint32(l.degree)
}

// Neighbor returns the k-th smallest out-neighbour of u, counting from 0, in constant time.
// It returns NoNode if there are not that many.
func (g *Graph) Neighbor(u, k uint32) uint32 {
	at := g.locate(u)
	if at.kind == chunked {
		at, k = g.hub(u, at).chunk(uint64(k)/chunkEdges), k%chunkEdges
	}
	var l list
	if l.open(g, u, at); uint64(k) >= l.degree {
		return NoNode
	}
	return l.target(uint64(k))
}

// HasEdge reports whether there is an edge from u to v, in logarithmic time.
func (g *Graph) HasEdge(u, v uint32) bool {
	var l list
	_, found := l.seek(g, u, v)
	return found
}

// Weight returns the weight of the edge from u to v, or 0 if there is none.
func (g *Graph) Weight(u, v uint32) float32 {
	var l list
	k, found := l.seek(g, u, v)
	if !found {
		return 0
	}
	return l.weight(k)
}

// OutWeight returns the sum of the weights of the out-edges of u, in constant time.
func (g *Graph) OutWeight(u uint32) float64 {
	at := g.locate(u)
	if at.kind == chunked {
		h := g.hub(u, at)
		return h.weightThrough(h.chunks - 1)
	}
	var l list
	l.open(g, u, at)
	return l.totalWeight()
}

// Neighbors yields the out-neighbours of u in ascending order, each with its edge's weight.
func (g *Graph) Neighbors(u uint32) iter.Seq2[uint32, float32] {
	return func(yield func(uint32, float32) bool) {
		var l list
		at := g.locate(u)
		if at.kind != chunked {
			l.open(g, u, at)
			l.each(yield)
			return
		}
		h := g.hub(u, at)
		for c := range h.chunks {
			if l.open(g, u, h.chunk(c)); !l.each(yield) {
				return
			}
		}
	}
}
