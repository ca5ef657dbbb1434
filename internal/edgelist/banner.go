package edgelist

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// readKonectBanner takes a first line such as "% sym posweighted", which decides the direction and the weight.
func (l *layout) readKonectBanner(line string, width int, o *Options) bool {
	rest, marked := strings.CutPrefix(line, "%")
	banner := strings.Fields(rest)
	if !marked || len(banner) == 0 || len(banner) > 2 || !slices.Contains([]string{"sym", "asym", "bip"}, banner[0]) || o.Format == formatAdjacency {
		return false
	}
	l.format = "KONECT " + banner[0]
	l.undirected = banner[0] != "asym"
	if banner[0] == "bip" {
		l.sides = BipartiteSides
	}
	switch {
	case o.Weight != "" || len(banner) == 1:
	case banner[1] == "unweighted" || width < 3:
		o.Weight = none
	default:
		o.Weight = "3"
	}
	return true
}

// matrixSize is the size line of a Matrix Market file.
type matrixSize struct{ rows, columns, entries uint64 }

func sniffMatrix(s *sample, banner string, o Options) (*layout, error) {
	kind := strings.Fields(strings.ToLower(banner))
	if len(kind) != 5 || kind[1] != "matrix" || kind[2] != "coordinate" {
		return nil, fmt.Errorf("%s: only Matrix Market's \"matrix coordinate FIELD SYMMETRY\" lists edges", show(banner))
	}
	field, symmetry := kind[3], kind[4]
	values, known := map[string]int{"pattern": 0, "real": 1, "double": 1, "integer": 1, "complex": 2}[field]
	switch {
	case !known || !slices.Contains([]string{"general", "symmetric", "hermitian", "skew-symmetric"}, symmetry):
		return nil, fmt.Errorf("%s: unknown field or symmetry", show(banner))
	case values == 2 && o.Weight == "":
		return nil, errors.New("complex values are not weights; pass --weight none to ignore them")
	case symmetry == "skew-symmetric" && !o.ignoresWeight():
		return nil, errors.New("half the values of a skew-symmetric matrix are negative; pass --weight none to ignore them")
	}
	d := newDialect(blank, Options{Comments: "%"})
	rows := s.rows(d, 1)
	if len(rows) == 0 {
		return nil, errors.New("the Matrix Market size line is missing")
	}
	size, err := parseMatrixSize(rows[0])
	if err != nil {
		return nil, err
	}
	l := &layout{
		dialect: *d, format: "Matrix Market " + field + " " + symmetry, first: rows[0].after, matrix: size,
		width: 2 + values, undirected: symmetry != "general", numericIDs: true, decimal: markPointSeen,
	}
	if size.rows != size.columns && l.undirected {
		return nil, lineErrorf(rows[0].line(), "a %s matrix must be square", symmetry)
	}
	if size.rows != size.columns || o.Bipartite {
		l.sides = [2]string{"row:", "col:"}
	}
	if o.Source != "" || o.Target != "" {
		return nil, errors.New("--source and --target do not apply to Matrix Market, whose edges go from row to column")
	}
	if o.Weight == "" && values > 0 {
		o.Weight = "3"
	}
	if err := l.chooseColumns(nil, o); err != nil {
		return nil, err
	}
	l.minFields = l.width
	if o.ignoresWeight() {
		l.minFields, l.extras = 2, true
	}
	return l, nil
}

func parseMatrixSize(r row) (*matrixSize, error) {
	var n [3]uint64
	for i := range n {
		var err error
		if n[i], err = strconv.ParseUint(r.cell(i), 10, 64); err != nil || r.width() != len(n) {
			return nil, lineErrorf(r.line(), "%s is not a size line: rows, columns and entries", show(r.text))
		}
	}
	if max(n[0], n[1]) >= math.MaxUint32 {
		return nil, lineErrorf(r.line(), "a matrix of %d by %d has more nodes than a graph can hold", n[0], n[1])
	}
	return &matrixSize{n[0], n[1], n[2]}, nil
}

func (m *matrixSize) holds(row, column uint64) bool { return row-1 < m.rows && column-1 < m.columns }

func (m *matrixSize) checkIndexes(source, target []byte) error {
	row, _ := canonicalID(source)
	column, _ := canonicalID(target)
	if !m.holds(row, column) {
		return fmt.Errorf("row %s, column %s is outside the %d by %d matrix, which counts from 1", show(source), show(target), m.rows, m.columns)
	}
	return nil
}

// checkEntries notices a file that was cut off at the end of a line.
func (m *matrixSize) checkEntries(t Tally) error {
	if m.entries > t.Rows || m.entries < t.Rows-t.Skipped {
		return fmt.Errorf("the size line promises %d entries, but the file ends after %d", m.entries, t.Rows)
	}
	return nil
}

// emitNodes gives every row and column a node, so that the vectors line up with the matrix.
func (m *matrixSize) emitNodes(ctx context.Context, out *collector) error {
	counts := []uint64{m.rows}
	if out.sides[0] != "" {
		counts = append(counts, m.columns)
	}
	var digits []byte
	for side, n := range counts {
		for id := uint64(1); id <= n && out.failure == nil; id++ {
			if id%batchSize == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			digits = strconv.AppendUint(digits[:0], id, 10)
			out.addNode(out.keep(out.sides[side], digits))
			out.flushIfFull()
		}
	}
	out.flush()
	return out.failure
}
