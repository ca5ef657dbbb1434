package mmapemb_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"appooc/internal/modelstore"
	"appooc/internal/modeltest"
	"appooc/mmapemb"
)

func openModel(t testing.TB, dir string) *mmapemb.Model {
	t.Helper()
	m, err := mmapemb.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func TestNamesAndVectorsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, nodes := range []int{1, 15, 16, 17, 64, 65, 1000} {
		names := []string{"007", "7", "a b", "\xff\xfe", strings.Repeat("long", 40_000)}
		for len(names) < nodes {
			names = append(names, fmt.Sprint(random.Uint64()>>random.IntN(60), "-", len(names)))
		}
		names = names[:nodes]
		var source, target []float32
		for i := range names {
			source, target = append(source, float32(i), 1, 0), append(target, 2, float32(-i), 9)
		}
		m := openModel(t, modeltest.Write(t, names, 3, source, target))

		var listed []string
		for name := range m.Names() {
			listed = append(listed, string(name))
		}
		for i, name := range names {
			row, rowErr := m.Row(name)
			s, sourceErr := m.Source(name)
			v, targetErr := m.Target(name)
			score, scoreErr := m.Score(name, names[nodes-1])
			if err := errors.Join(rowErr, sourceErr, targetErr, scoreErr); err != nil {
				t.Fatal(err)
			}
			if m.Name(row) != name || listed[row] != name || score != float32(2*i-(nodes-1)) ||
				!slices.Equal(s, source[3*i:][:3]) || !slices.Equal(v, target[3*i:][:3]) {
				t.Fatalf("%d nodes: %.20q gave row %d, vectors %v and %v, score %v", nodes, name, row, s, v, score)
			}
			m.Release(row, 1)
			for _, absent := range []string{"", name + "!", name + "\n", "!" + name[1:]} {
				if _, err := m.Row(absent); !errors.Is(err, mmapemb.ErrUnknownNode) {
					t.Fatalf("Row(%.20q) gave %v", absent, err)
				}
			}
		}
		if err := errors.Join(m.Verify(t.Context()), m.Err()); err != nil || len(listed) != nodes {
			t.Fatalf("%d of %d names, and %v", len(listed), nodes, err)
		}
	}
}

func TestRowsOutOfRangeAndUseAfterCloseAreErrors(t *testing.T) {
	m := openModel(t, modeltest.Write(t, []string{"a", "b"}, 1, []float32{1, 2}, []float32{3, 4}))
	for _, span := range [][2]int{{-1, 1}, {0, 3}, {2, 1}, {1, -1}, {1, 1<<63 - 1}} {
		if _, err := m.SourceRows(span[0], span[1]); err == nil {
			t.Errorf("SourceRows%v succeeded", span)
		}
	}
	if m.Name(2) != "" || m.Close() == nil {
		t.Error("Name(2) was not reported")
	}
	if _, err := m.Score("a", "b"); err == nil {
		t.Error("Score succeeded after Close")
	}
	if _, err := m.TargetRows(0, 1); err == nil {
		t.Error("TargetRows succeeded after Close")
	}
}

func TestAnOpenModelOutlivesItsCommit(t *testing.T) {
	dir := modeltest.Write(t, []string{"a"}, 1, []float32{2}, []float32{3})
	old := openModel(t, dir)
	if stale, err := old.Stale(); stale || err != nil {
		t.Fatalf("Stale() = %v, %v before a new commit", stale, err)
	}
	modeltest.Commit(t, dir, modelstore.Manifest{}, []string{"b"}, 1, []float32{4}, []float32{5})
	if stale, err := old.Stale(); !stale || err != nil {
		t.Fatalf("Stale() = %v, %v after a new commit", stale, err)
	}
	before, _ := old.Score("a", "a")
	after, _ := openModel(t, dir).Score("b", "b")
	if err := old.Verify(t.Context()); before != 6 || after != 20 || err != nil {
		t.Fatalf("scores %v and %v; %v", before, after, err)
	}
}

func TestFilesCutShortAfterOpenGiveErrors(t *testing.T) {
	for _, file := range []string{"source.npy", "target.npy", "nodes.txt", "nodes.idx", "rows.sum"} {
		dir := modeltest.Write(t, []string{"a", "b"}, 1, []float32{1, 2}, []float32{3, 4})
		m := openModel(t, dir)
		if err := os.Truncate(filepath.Join(dir, file), 0); err != nil {
			t.Fatal(err)
		}
		_, err := m.Score("a", "b")
		if _, ok := errors.AsType[*mmapemb.CorruptError](err); !ok {
			t.Errorf("%s: Score gave %v", file, err)
		}
		m.Release(0, 2)
		for range m.Names() {
		}
		if (m.Err() != nil) != (file == "nodes.txt") {
			t.Errorf("%s: Names gave %v", file, m.Err())
		}
	}
}
