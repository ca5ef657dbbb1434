package convert

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"appooc/csr"
	"appooc/internal/edgelist"
	"appooc/internal/random"
)

// A piece is the part of a batch that goes into the buffer in one step.
const (
	pieceEdges     = 512
	pieceNameBytes = 32 << 10
	pieceMemory    = 128 << 10
)

// A piece is one worker's scratch space.
type piece struct {
	handles []handle  // source and target of each edge, or just nodes
	weights []float32 // nil if all are 1
	edges   int
	mirror  bool
	ids     int // as in load

	// The names that go through the dictionary, and their places in handles.
	names  [][]byte
	hashes []uint64
	places []int
	digits []byte

	missing []int // the names that the dictionary lacked
	need    load
	scratch [2 * pieceEdges]uint64
}

func (p *piece) reset(mirror bool) {
	p.handles, p.names, p.hashes, p.places, p.digits = p.handles[:0], p.names[:0], p.hashes[:0], p.places[:0], p.digits[:0]
	p.weights, p.edges, p.mirror, p.ids = nil, 0, mirror, 0
}

// addName appends a name, and returns its hash.
func (p *piece) addName(name []byte) uint64 {
	hash := xxh3.Hash(name)
	p.names, p.hashes, p.places = append(p.names, name), append(p.hashes, hash), append(p.places, len(p.handles))
	p.handles = append(p.handles, 0)
	return hash
}

func (p *piece) addID(id, smallBelow uint64) {
	if id < smallBelow {
		p.handles, p.ids = append(p.handles, handle(id)), max(p.ids, int(id)+1)
		return
	}
	start := len(p.digits)
	p.digits = strconv.AppendUint(p.digits, id, 10)
	p.addName(p.digits[start:])
}

// setIDs fills an empty piece with edges between integers.
func (p *piece) setIDs(sources, targets []uint64, smallBelow uint64) {
	p.edges = len(sources)
	var largest uint64
	handles := p.handles[:2*len(sources)]
	for i, source := range sources {
		largest = max(largest, source, targets[i])
		handles[2*i], handles[2*i+1] = handle(source), handle(targets[i])
	}
	if largest < smallBelow {
		p.handles, p.ids = handles, int(largest)+1
		return
	}
	for i, source := range sources {
		p.addID(source, smallBelow)
		p.addID(targets[i], smallBelow)
	}
}

// findNames looks the names up, and works out what adding the piece would take.
func (p *piece) findNames(d *dictionary) {
	p.need = load{edges: p.edges, weighted: p.weights != nil, ids: p.ids}
	if p.mirror {
		p.need.edges *= 2
	}
	p.missing = p.missing[:0]
	d.warm(p.hashes, p.scratch[:])
	for i, name := range p.names {
		h, _ := d.find(name, p.hashes[i])
		if p.handles[p.places[i]] = h; h == 0 {
			p.missing = append(p.missing, i)
			p.need.words += entryWords(len(name))
		}
	}
	p.need.names = len(p.missing)
}

// count returns the number of edges to store: a self-loop is its own mirror image.
func (p *piece) count() int {
	count := p.edges
	if p.mirror {
		for i := range p.edges {
			if p.handles[2*i] != p.handles[2*i+1] {
				count++
			}
		}
	}
	return count
}

func (p *piece) store(out edges) {
	mirrors := p.edges
	for i := range p.edges {
		out.Keys[i] = csr.Key(p.handles[2*i], p.handles[2*i+1])
	}
	copy(out.Values, p.weights)
	for i := 0; mirrors < len(out.Keys); i++ {
		if source, target := p.handles[2*i], p.handles[2*i+1]; source != target {
			out.Keys[mirrors] = csr.Key(target, source)
			if p.weights != nil {
				out.Values[mirrors] = p.weights[i]
			}
			mirrors++
		}
	}
}

// A collector takes batches from many workers into one buffer, and spills it when it is full.
type collector struct {
	plan
	undirected bool
	spill      func(*buffer) error
	pieces     []*piece // by worker

	seen    atomic.Uint64 // edges between integers
	balance atomic.Uint64 // see random.Imbalance

	// Workers share gate while they use the buffer. To grow or spill it, one takes gate alone.
	gate    sync.RWMutex
	growing sync.Mutex // held to change the buffer's load
	buffer  *buffer
	failure error
}

func newCollector(p plan, undirected bool, spill func(*buffer) error) (*collector, error) {
	buffer, err := newBuffer(p.runMemory)
	return &collector{plan: p, undirected: undirected, spill: spill,
		pieces: make([]*piece, p.threads), buffer: buffer}, err
}

// smallIDLimit returns the bound below which an integer name is its own handle, and needs no
// hashing. Ranking takes 4 bytes for each integer up to the largest, so the bound follows both
// the memory and the size of the input. It does not affect the result.
func (c *collector) smallIDLimit(moreEdges int) uint64 {
	return min(1<<22+16*c.seen.Add(uint64(moreEdges)), uint64(c.runMemory/10), maxSmallID)
}

func weightAt(weights []float32, i int) float32 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// emit is the receiver for edgelist.Read.
func (c *collector) emit(worker int, b *edgelist.Batch) error {
	if c.pieces[worker] == nil {
		c.pieces[worker] = &piece{handles: make([]handle, 0, 2*pieceEdges)}
	}
	p := c.pieces[worker]
	for _, add := range []func(*piece, *edgelist.Batch) error{c.addIDs, c.addNamed, c.addNodes} {
		if err := add(p, b); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) addIDs(p *piece, b *edgelist.Batch) error {
	if c.undirected {
		var balance uint64
		for i, source := range b.SourceIDs {
			balance += random.Imbalance(source, b.TargetIDs[i], weightAt(b.IDWeights, i))
		}
		c.balance.Add(balance)
	}
	smallBelow := c.smallIDLimit(len(b.SourceIDs))
	for from := 0; from < len(b.SourceIDs); from += pieceEdges {
		to := min(from+pieceEdges, len(b.SourceIDs))
		p.reset(c.undirected || b.Undirected)
		p.setIDs(b.SourceIDs[from:to], b.TargetIDs[from:to], smallBelow)
		if b.IDWeights != nil {
			p.weights = b.IDWeights[from:to]
		}
		if err := c.add(p); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) addNamed(p *piece, b *edgelist.Batch) error {
	var balance uint64
	for i := 0; i < len(b.Sources); {
		p.reset(c.undirected || b.Undirected)
		for size := 0; i < len(b.Sources) && p.edges < pieceEdges && size < pieceNameBytes; i++ {
			source, target := p.addName(b.Sources[i]), p.addName(b.Targets[i])
			if c.undirected {
				balance += random.Imbalance(source, target, weightAt(b.Weights, i))
			}
			size += len(b.Sources[i]) + len(b.Targets[i])
			p.edges++
		}
		if b.Weights != nil {
			p.weights = b.Weights[i-p.edges : i]
		}
		if err := c.add(p); err != nil {
			return err
		}
	}
	c.balance.Add(balance)
	return nil
}

func (c *collector) addNodes(p *piece, b *edgelist.Batch) error {
	for i := 0; i < len(b.Nodes); {
		p.reset(false)
		for size := 0; i < len(b.Nodes) && len(p.names) < 2*pieceEdges && size < pieceNameBytes; i++ {
			p.addName(b.Nodes[i])
			size += len(b.Nodes[i])
		}
		if err := c.add(p); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) add(p *piece) error {
	for !c.tryAdd(p) {
		if err := c.makeRoom(p.need); err != nil {
			return err
		}
	}
	return nil
}

// tryAdd stores the piece if there is room. Only new names and the count of edges need the mutex.
func (c *collector) tryAdd(p *piece) bool {
	c.gate.RLock()
	defer c.gate.RUnlock()
	if c.failure != nil {
		return false
	}
	b := c.buffer
	p.findNames(b.dictionary)

	c.growing.Lock()
	next := b.plus(p.need)
	if !next.fits(c.runMemory) || next.slots > len(b.dictionary.slots.Data) {
		c.growing.Unlock()
		return false
	}
	for _, i := range p.missing {
		p.handles[p.places[i]] = b.dictionary.add(p.names[i], p.hashes[i])
	}
	out := b.Slice(b.edges, b.edges+p.count())
	next.edges, next.names, next.words = b.edges+len(out.Keys), b.dictionary.names, b.dictionary.words
	b.load = next
	c.growing.Unlock()

	p.store(out)
	return true
}

func (c *collector) makeRoom(need load) error {
	c.gate.Lock()
	defer c.gate.Unlock()
	if c.failure != nil {
		return c.failure
	}
	switch b, next := c.buffer, c.buffer.plus(need); {
	case !next.fits(c.runMemory) && b.empty():
		c.failure = errors.New("a name is too long for the memory budget")
	case !next.fits(c.runMemory):
		c.failure = c.flush()
	case next.slots > len(b.dictionary.slots.Data):
		b.slots, c.failure = next.slots, b.dictionary.resize(next.slots)
	}
	return c.failure
}

// nearlyFull reports whether the buffer is worth spilling ahead of need.
func (c *collector) nearlyFull() bool {
	c.gate.RLock()
	defer c.gate.RUnlock()
	c.growing.Lock()
	defer c.growing.Unlock()
	return c.failure == nil && !c.buffer.fits(c.runMemory/8*7)
}

// flush spills the buffer and starts a new one. No worker may be using it.
func (c *collector) flush() error {
	if c.buffer.empty() {
		return nil
	}
	if err := c.spill(c.buffer); err != nil {
		return err
	}
	c.buffer.free()
	c.returnGarbage()
	fresh, err := newBuffer(c.runMemory)
	if err == nil {
		c.buffer = fresh
	}
	return err
}

func (c *collector) free() { c.buffer.free() }
