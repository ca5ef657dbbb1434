// Package graphtest makes small graphs for tests.
package graphtest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"appooc/csr"
)

// Build returns the directed graph that text lists, open until the test ends. Each line is
// "source target", "source target weight" or a lone node, split by white space.
// Repeated edges add up. It does not use package convert, so it can serve as its oracle.
func Build(t testing.TB, text string) *csr.Graph {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ids := map[string]uint32{}
	var rows [][]string
	for line := range strings.Lines(text) {
		row := strings.Fields(line)
		for _, name := range row[:min(len(row), 2)] {
			ids[name] = 0
		}
		if len(row) >= 2 {
			rows = append(rows, row)
		}
	}

	path := filepath.Join(t.TempDir(), "graph.csr")
	file, err := os.Create(path)
	check(err)
	w := csr.NewWriter(file, uint32(len(ids)))
	inOrder := func(a, b string) int { return csr.CompareNames([]byte(a), []byte(b)) }
	for id, name := range slices.SortedFunc(maps.Keys(ids), inOrder) {
		ids[name] = uint32(id)
		check(w.AddName([]byte(name)))
	}
	sums := map[uint64]float64{}
	for _, row := range rows {
		weight := 1.0
		if len(row) > 2 {
			weight, err = strconv.ParseFloat(row[2], 32)
			check(err)
		}
		sums[csr.Key(ids[row[0]], ids[row[1]])] += weight
	}
	keys := slices.Sorted(maps.Keys(sums))
	weights := make([]float32, len(keys))
	for i, key := range keys {
		weights[i] = float32(sums[key])
	}
	check(w.AddEdges(keys, weights))
	check(w.Finish())
	check(file.Close())

	g, err := csr.Open(path)
	check(err)
	t.Cleanup(func() { check(g.Close()) })
	return g
}
