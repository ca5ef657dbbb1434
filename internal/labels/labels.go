// Package labels reads files that give nodes their classes.
package labels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"appooc/internal/edgelist"
	"appooc/mmapemb"
)

// maxClasses is the most distinct labels that a file may hold.
const maxClasses = 10_000

// File is a text table of names and their labels; docs/input.md gives its forms.
type File struct {
	Path   string
	Column string // the one column to read, by its header or its number from 1
}

// Set is the labelled nodes, or a uniform sample of them.
type Set struct {
	Classes []string // the most frequent first
	Rows    []int    // ascending
	Of      [][]int  // Of[i] holds the classes of Rows[i], ascending
	Unknown int      // lines that were looked up and name no known node
}

// Find returns the row of a name, or -1.
type Find func(name []byte) (int, error)

// InModel finds names in a model, keeping few of its pages resident.
func InModel(model *mmapemb.Model) Find {
	calls := 0
	return func(name []byte) (int, error) {
		if calls++; calls%64 == 0 {
			model.Release(0, model.Nodes())
		}
		row, err := model.Row(string(name))
		if errors.Is(err, mmapemb.ErrUnknownNode) {
			return -1, nil
		}
		return row, err
	}
}

// Read returns at most limit labelled nodes.
func (f File) Read(ctx context.Context, find Find, limit int, seed uint64) (*Set, error) {
	return f.read(ctx, sample{find: find, limit: limit, seed: seed})
}

// ReadRows returns the labels of some rows, which ascend.
func (f File) ReadRows(ctx context.Context, find Find, rows []int) (*Set, error) {
	return f.read(ctx, sample{find: find, limit: len(rows), only: rows})
}

func (f File) read(ctx context.Context, s sample) (*Set, error) {
	s.ceiling, s.nodes, s.classes = math.MaxUint64, map[int]*node{}, map[string]int{}
	var findErr error
	exists := func(name []byte) bool {
		row, err := s.find(name)
		findErr = cmp.Or(findErr, err)
		return err == nil && row >= 0
	}
	err := edgelist.KnownLabels(ctx, f.Path, f.Column, exists, s.add)
	switch err = cmp.Or(findErr, err); {
	case err != nil:
		return nil, err
	case len(s.nodes) > 0:
		return s.set(), nil
	case s.only != nil:
		return nil, fmt.Errorf("%s: no line labels one of the listed nodes", edgelist.DisplayName(f.Path))
	}
	return nil, fmt.Errorf("%s: no line labels a known node; a line should hold a node's name, then its labels", edgelist.DisplayName(f.Path))
}

type node struct {
	row     int
	hash    uint64
	classes []int
}

// sample keeps the nodes whose names hash lowest, so a node whose labels are
// spread over the file is either taken whole or not at all.
type sample struct {
	find          Find
	limit         int
	only          []int // if set, the rows to take
	seed, ceiling uint64
	nodes         map[int]*node
	classes       map[string]int
	unknown       int
}

func (s *sample) add(name []byte, labels [][]byte) error {
	hash := xxh3.HashSeed(name, s.seed)
	if hash > s.ceiling {
		return nil
	}
	row, err := s.find(name)
	if err != nil || row < 0 {
		s.unknown++
		return err
	}
	if _, listed := slices.BinarySearch(s.only, row); s.only != nil && !listed {
		return nil
	}
	for _, label := range labels {
		class, seen := s.classes[string(label)]
		if !seen {
			if class = len(s.classes); class == maxClasses {
				return fmt.Errorf("more than %d distinct labels", maxClasses)
			}
			s.classes[string(label)] = class
		}
		if s.nodes[row] == nil {
			s.nodes[row] = &node{row: row, hash: hash}
		}
		if n := s.nodes[row]; !slices.Contains(n.classes, class) {
			n.classes = append(n.classes, class)
		}
	}
	if len(s.nodes)/2 > s.limit {
		s.trim()
	}
	return nil
}

func (s *sample) trim() {
	if len(s.nodes) <= s.limit {
		return
	}
	byHash := slices.SortedFunc(maps.Values(s.nodes), func(a, b *node) int { return cmp.Compare(a.hash, b.hash) })
	s.ceiling = byHash[s.limit-1].hash
	for _, n := range byHash[s.limit:] {
		delete(s.nodes, n.row)
	}
}

// set renumbers the classes by falling frequency.
func (s *sample) set() *Set {
	s.trim()
	count := make([]int, len(s.classes))
	for _, n := range s.nodes {
		for _, class := range n.classes {
			count[class]++
		}
	}
	maps.DeleteFunc(s.classes, func(_ string, class int) bool { return count[class] == 0 })
	set := &Set{Rows: slices.Sorted(maps.Keys(s.nodes)), Unknown: s.unknown}
	set.Classes = slices.SortedFunc(maps.Keys(s.classes), func(a, b string) int {
		return cmp.Or(cmp.Compare(count[s.classes[b]], count[s.classes[a]]), cmp.Compare(a, b))
	})
	renumbered := make([]int, len(count))
	for i, name := range set.Classes {
		renumbered[s.classes[name]] = i
	}
	for _, row := range set.Rows {
		classes := s.nodes[row].classes
		for i, class := range classes {
			classes[i] = renumbered[class]
		}
		slices.Sort(classes)
		set.Of = append(set.Of, classes)
	}
	return set
}
