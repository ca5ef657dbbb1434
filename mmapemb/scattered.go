package mmapemb

import (
	"cmp"
	"context"
	"fmt"

	"appooc/internal/disk"
	"appooc/internal/modelstore"
	"appooc/internal/parallel"
	"appooc/internal/radix"
)

const (
	// smallBytes of mapped files are not worth releasing.
	smallBytes = 64 << 20
	// windowBytes of a matrix are read between releases.
	windowBytes = 4 << 20
	// threadRows is the fewest rows that are worth another thread.
	threadRows = 2048
)

// reader reads scattered rows with a small resident set: it takes them in file
// order, and releases the pages behind it.
type reader struct {
	model   *Model
	keep    bool // leave pages mapped
	threads int  // that read vectors
}

func (m *Model) newReader(keep bool) reader {
	size := 2*4*int64(m.Nodes())*int64(m.Dim()) + m.commit.Files.Names.Size
	return reader{model: m, keep: keep || size <= smallBytes, threads: 1}
}

func (r reader) release(first, end int) {
	if !r.keep {
		r.model.Release(first, end-first)
	}
}

func (r reader) windowRows() int { return min(windowBytes/(4*r.model.Dim()), 1<<16) }

// A ranking holds indices into a list, and the keys to order them by.
type ranking = radix.Records[uint32]

func newRanking(n int) ranking { return ranking{Keys: make([]uint64, n), Values: make([]uint32, n)} }

func sortRanking(order, scratch ranking) {
	_ = radix.Sort(context.Background(), order, scratch, 1) // it fails only by cancellation
}

// fileOrder returns rows, ascending, as keys, and their indices as values.
func fileOrder(rows []int) ranking {
	order := newRanking(len(rows))
	for i, row := range rows {
		order.Keys[i], order.Values[i] = uint64(row), uint32(i)
	}
	sortRanking(order, newRanking(len(rows)))
	return order
}

// visit calls use with each index and row of a fileOrder, and released after each window of them.
func (r reader) visit(order ranking, released func(), use func(i, row int) error) error {
	rows := order.Keys
	for at := 0; at < len(rows); {
		first := int(rows[at])
		for limit := first + r.windowRows(); at < len(rows) && int(rows[at]) < limit; at++ {
			if err := use(int(order.Values[at]), int(rows[at])); err != nil {
				return err
			}
		}
		if r.release(first, int(rows[at-1])+1); released != nil {
			released()
		}
	}
	return nil
}

// share gives each thread one range of [0, count), and returns the error of the
// lowest that fails. Threads that read far apart do not release each other's pages.
func (r reader) share(path string, count int, read func(first, end int) error) error {
	parts := min(r.threads, count/threadRows+1)
	errs := make([]error, parts)
	_ = parallel.For(context.Background(), parts, parts, func(_, part int) { // it fails only by cancellation
		errs[part] = disk.Guard(path, func() error { return read(count*part/parts, count*(part+1)/parts) })
	})
	return cmp.Or(errs...)
}

// eachVector lends the vector of each of rows to use, with its index.
func (r reader) eachVector(matrix *modelstore.MatrixFile, rows []int, use func(i int, vector []float32)) error {
	order := fileOrder(rows)
	return r.share(matrix.Path(), len(rows), func(first, end int) error {
		return r.visit(order.Slice(first, end), nil, func(i, row int) error {
			vector, err := matrix.MappedRows(row, 1)
			if err == nil {
				use(i, vector)
			}
			return err
		})
	})
}

// gather copies the vectors of rows, one after another.
func (r reader) gather(matrix *modelstore.MatrixFile, rows []int, dst []float32) error {
	return r.eachVector(matrix, rows, func(i int, vector []float32) { copy(dst[i*len(vector):], vector) })
}

func (r reader) names(rows []int) ([]string, error) {
	names := make([]string, len(rows))
	return names, r.visit(fileOrder(rows), nil, func(i, row int) (err error) {
		names[i], err = r.model.commit.Name(row)
		return err
	})
}

func (m *Model) checkRows(rows []int) error {
	for _, row := range rows {
		if row < 0 || row >= m.Nodes() {
			return fmt.Errorf("row %d is not among the %d rows of %s", row, m.Nodes(), m.dir)
		}
	}
	return nil
}
