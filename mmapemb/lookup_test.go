package mmapemb_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"appooc/internal/modelstore"
	"appooc/internal/modeltest"
	"appooc/mmapemb"
)

// Names share prefixes of any length, and lists are dense or sparse, with repeats and strangers.
func TestRowsAndRowFindEveryName(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	randomName := func() string {
		name := []byte(strings.Repeat("p", r.IntN(4)*7))
		for range 1 + r.IntN(10) {
			name = append(name, "\x01ap\xff"[r.IntN(4)])
		}
		return string(name)
	}
	for _, draws := range []int{1, 16, 17, 1000, 6000} {
		var names []string
		for range draws {
			names = append(names, randomName())
		}
		if draws > 1000 { // too many for hints, so that Rows sorts
			for i := range modelstore.HintedNodes {
				names = append(names, strconv.Itoa(i))
			}
		}
		slices.Sort(names)
		names = slices.Compact(names)
		values := make([]float32, len(names))
		m := openModel(t, modeltest.Write(t, names, 1, values, values))
		rowAfter := map[string]int{}
		for name := range m.Names() {
			rowAfter[string(name)] = len(rowAfter) + 1
		}
		for _, count := range []int{0, 1, 5, 100, 5000} {
			sought := []string{"", strings.Repeat("z", 40), m.Name(0), m.Name(m.Nodes() - 1)}
			for range count {
				sought = append(sought, randomName(), names[r.IntN(len(names))])
			}
			rows, err := m.Rows(sought)
			if !errors.Is(err, mmapemb.ErrUnknownNode) {
				t.Fatalf("Rows gave %v", err)
			}
			for i, name := range sought {
				want := rowAfter[name] - 1
				if row, err := m.Row(name); rows[i] != want || row != want || (err != nil) != (want < 0) {
					t.Fatalf("%q is row %d of %d: Rows gave %d, and Row %d, %v", name, want, m.Nodes(), rows[i], row, err)
				}
			}
		}
	}
}
