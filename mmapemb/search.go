package mmapemb

import (
	"context"
	"slices"
	"sync"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/modelstore"
	"appooc/internal/scan"
	"appooc/progress"
)

// copiedDegree is the longest list of known edges that is copied for a query.
const copiedDegree = 1024

// search is checked options, with Only sorted and distinct.
type search struct {
	TopOptions
	reader
	queried, scanned *modelstore.MatrixFile
}

// candidates is the number of rows that a pass scans.
func (s *search) candidates() int {
	if s.Only != nil {
		return len(s.Only)
	}
	return s.model.Nodes()
}

// row is the model's row for the i-th candidate.
func (s *search) row(i int) int {
	if s.Only != nil {
		return s.Only[i]
	}
	return i
}

// pass scans the candidates once for all the queries, and adds work units to task as it goes.
func (s *search) pass(ctx context.Context, queries []float32, task *progress.Task, work int, leftOut func(query, row int) bool) ([][]Hit, error) {
	matrix := scan.Matrix{Rows: s.candidates(), Dim: s.model.Dim(), Read: s.readCandidates()}
	share := func(rows int) uint64 { return uint64(rows) * uint64(work) / uint64(matrix.Rows) }
	matrix.Done = func(first, count int) {
		s.release(s.row(first), s.row(first+count-1)+1)
		s.releaseKnown()
		task.Add(share(first+count) - share(first))
	}
	found, err := scan.Top(ctx, matrix, queries, scan.Options{
		K: s.K, Threads: s.Threads,
		Skip: func(query, i int) bool { return leftOut(query, s.row(i)) },
	})
	if err != nil {
		return nil, err
	}

	rows := make([]int, 0, len(found)*s.K)
	for _, best := range found {
		for _, h := range best {
			rows = append(rows, s.row(int(h.Row)))
		}
	}
	names, err := s.names(rows)
	if err != nil {
		return nil, err
	}
	hits := make([][]Hit, len(found))
	for query, best := range found {
		hits[query] = make([]Hit, len(best))
		for i, h := range best {
			hits[query][i] = Hit{Row: rows[i], Name: names[i], Score: h.Score}
		}
		rows, names = rows[len(best):], names[len(best):]
	}
	return hits, s.model.Err()
}

// readCandidates lends all rows straight from the file, and chosen rows through a buffer.
func (s *search) readCandidates() func(first, count int, use func([]float32)) error {
	files := s.scanned.Path()
	if s.Known != nil {
		files += " or " + s.Known.Path()
	}
	buffers := sync.Pool{New: func() any { return new([]float32) }}
	return func(first, count int, use func([]float32)) error {
		return disk.Guard(files, func() (err error) {
			var rows []float32
			if s.Only == nil {
				rows, err = s.scanned.MappedRows(first, count)
			} else {
				buffer, size := buffers.Get().(*[]float32), count*s.model.Dim()
				defer buffers.Put(buffer)
				*buffer = slices.Grow((*buffer)[:0], size)[:size]
				rows, err = *buffer, s.gather(s.scanned, s.Only[first:first+count], *buffer)
			}
			if err == nil {
				use(rows)
			}
			return err
		})
	}
}

// filter returns the test of whether a row is left out for queries[query].
func (s *search) filter(queries []int) (func(query, row int) bool, error) {
	known, err := s.knownEdges(queries)
	return func(query, row int) bool {
		return !s.IncludeSelf && row == queries[query] ||
			s.Skip != nil && s.Skip(queries[query], row) ||
			known != nil && known(query, row)
	}, err
}

// knownEdges returns the test of whether the Known graph joins queries[query]
// and a row, in the direction of the search. It is nil without such a graph.
func (s *search) knownEdges(queries []int) (func(query, row int) bool, error) {
	g := s.Known
	if g == nil {
		return nil, nil
	}
	node := func(row int) (uint32, bool) { return uint32(row), true }
	if g.Fingerprint() != s.model.commit.Graph {
		node = func(row int) (uint32, bool) { return g.Lookup([]byte(s.model.Name(row))) }
	}

	// Scattered queries would keep the whole graph resident, so their lists are copied.
	type endpoint struct {
		node            uint32
		present, copied bool
		targets         []uint32
	}
	ends := make([]endpoint, len(queries))
	err := disk.Guard(g.Path(), func() error {
		return s.visit(fileOrder(queries), s.releaseKnown, func(query, row int) error {
			e := &ends[query]
			e.node, e.present = node(row)
			if e.copied = e.present && !s.Reverse && g.Degree(e.node) <= copiedDegree; e.copied {
				for target := range g.Neighbors(e.node) {
					e.targets = append(e.targets, target)
				}
			}
			return nil
		})
	})
	return func(query, row int) bool {
		e := &ends[query]
		other, present := node(row)
		switch {
		case !present || !e.present:
			return false
		case e.copied:
			_, found := slices.BinarySearch(e.targets, other)
			return found
		case s.Reverse:
			return g.HasEdge(other, e.node)
		}
		return g.HasEdge(e.node, other)
	}, err
}

func (s *search) releaseKnown() {
	if g := s.Known; g != nil && !s.KeepMapped && g.Size() > smallBytes {
		g.Release(csr.Range{End: g.Nodes()})
		g.ReleaseNames()
	}
}
