package edgelist

import (
	"fmt"
	"math"
	"slices"
	"sync"
)

// BipartiteSides are the prefixes of the sources and the targets of a two-sided graph.
var BipartiteSides = [2]string{"left:", "right:"}

// sideWatch catches users and items that are numbered apart, which would merge unnoticed.
type sideWatch struct {
	titles    [2]string
	mu        sync.Mutex
	low, high [2]uint64
}

// newSideWatch returns nil unless the header names two kinds of thing, and no flag says how they are numbered.
func newSideWatch(l *layout, o Options) *sideWatch {
	if o.SharedIDs || l.shape != edgeRows || l.sides[0] != "" || max(l.source, l.target) >= len(l.names) {
		return nil
	}
	source, target := l.names[l.source], l.names[l.target]
	twoKinds := func(user, item string) bool {
		return hasWord(user, sessionWords) && !hasWord(item, sessionWords) && hasWord(item, itemWords)
	}
	if !twoKinds(source, target) && !twoKinds(target, source) {
		return nil
	}
	return &sideWatch{titles: [2]string{source, target}, low: [2]uint64{math.MaxUint64, math.MaxUint64}}
}

// check fails once the numbers in the two columns span ranges that overlap.
func (w *sideWatch) check(b *Batch) error {
	if w == nil || len(b.SourceIDs) == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for side, ids := range [2][]uint64{b.SourceIDs, b.TargetIDs} {
		w.low[side], w.high[side] = min(w.low[side], slices.Min(ids)), max(w.high[side], slices.Max(ids))
	}
	if max(w.low[0], w.low[1]) > min(w.high[0], w.high[1]) {
		return nil
	}
	return fmt.Errorf("the numbers under %s and under %s overlap; pass --bipartite if one number can stand for two different things, "+
		"or --shared-ids if it is always one node", show(w.titles[0]), show(w.titles[1]))
}
