package modelstore

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"appooc/internal/disk"
)

const (
	// HintedNodes is the most nodes at which Row remembers nearly every name that it has found.
	HintedNodes = 1 << 15
	// hintsPerNode keeps collisions rare, as a slot holds only the latest name.
	hintsPerNode = 8
)

// hints is a hash table of where names were found, so that a name that comes
// again needs no search. A slot holds 16 bits of the hash, 16 of the name's
// distance from its index entry, and the row.
type hints struct {
	allocate sync.Once
	slots    []atomic.Uint64
}

func (h *hints) slot(nodes uint32, hash uint64) *atomic.Uint64 {
	h.allocate.Do(func() { h.slots = make([]atomic.Uint64, min(1<<bits.Len32(nodes), HintedNodes)*hintsPerNode) })
	return &h.slots[hash&uint64(len(h.slots)-1)]
}

// Row finds a name. It returns -1 if no row has it.
func (c *Commit) Row(name []byte) (found int, err error) {
	hash := xxh3.Hash(name)
	slot := c.hints.slot(c.Nodes, hash)
	found = -1
	err = disk.Guard(c.names.path, func() (err error) {
		if hint := slot.Load(); hint>>48 == hash>>48 {
			row := int(uint32(hint))
			text := c.textFrom(row / indexStride)
			if line, _ := cutLine(text[min(int(uint16(hint>>32)), len(text)):]); line != nil && string(line) == string(name) {
				found = row
				return nil
			}
		}
		f := c.Finder()
		if found, err = f.Row(name); found >= 0 {
			if distance := len(c.textFrom(found/indexStride)) - len(f.rest) - len(name) - 1; distance>>16 == 0 {
				slot.Store(hash>>48<<48 | uint64(distance)<<32 | uint64(found))
			}
		}
		return err
	})
	return found, err
}
