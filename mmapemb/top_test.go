package mmapemb_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"appooc/csr"
	"appooc/internal/graphtest"
	"appooc/internal/modelstore"
	"appooc/internal/modeltest"
	"appooc/mmapemb"
)

// searchModel has nodes named by their rows, and small integers for values, so
// that scores are exact and often tie.
type searchModel struct {
	*mmapemb.Model
	dir            string
	source, target []float32
}

func newSearchModel(t testing.TB, r *rand.Rand, nodes, dim int, manifest modelstore.Manifest) searchModel {
	m := searchModel{dir: filepath.Join(t.TempDir(), "graph.emb"), source: make([]float32, nodes*dim), target: make([]float32, nodes*dim)}
	for i := range m.source {
		m.source[i], m.target[i] = float32(r.IntN(15)-7), float32(r.IntN(15)-7)
	}
	names := make([]string, nodes)
	for row := range names {
		names[row] = strconv.Itoa(row)
	}
	modeltest.Commit(t, m.dir, manifest, names, dim, m.source, m.target)
	m.Model = openModel(t, m.dir)
	return m
}

func rowNames(rows []int) (names []string) {
	for _, row := range rows {
		names = append(names, strconv.Itoa(row))
	}
	return names
}

func (m searchModel) product(from, to int) (sum float32) {
	dim := m.Dim()
	for d, x := range m.source[from*dim:][:dim] {
		sum += x * m.target[to*dim+d]
	}
	return sum
}

// bySorting is the plain way to answer a query.
func (m searchModel) bySorting(queries []int, o mmapemb.TopOptions, edges map[[2]int]bool) []mmapemb.Hit {
	var hits []mmapemb.Hit
	for row := range m.Nodes() {
		hit, wanted := mmapemb.Hit{Row: row, Name: strconv.Itoa(row)}, o.Only == nil || slices.Contains(o.Only, row)
		for _, query := range queries {
			pair := [2]int{query, row}
			if o.Reverse {
				pair = [2]int{row, query}
			}
			hit.Score += m.product(pair[0], pair[1]) / float32(len(queries))
			wanted = wanted && (o.IncludeSelf || row != query) && !(o.Known != nil && edges[pair]) && !(o.Skip != nil && o.Skip(query, row))
		}
		if wanted {
			hits = append(hits, hit)
		}
	}
	slices.SortStableFunc(hits, func(a, b mmapemb.Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(cmp.Or(o.K, 10), len(hits))]
}

func (m searchModel) checkSearches(t *testing.T, queries []int, o mmapemb.TopOptions, edges map[[2]int]bool) {
	t.Helper()
	answered := 0
	err := m.TopRows(t.Context(), queries, o, func(a mmapemb.Answer) error {
		query := queries[answered]
		answered++
		if want := m.bySorting([]int{query}, o, edges); a.Row != query || a.Name != strconv.Itoa(query) || !slices.Equal(a.Hits, want) {
			return fmt.Errorf("query %d: got %v, want %v", query, a, want)
		}
		return nil
	})
	if err != nil || answered != len(queries) {
		t.Fatalf("%+v: %d of %d answers: %v", o, answered, len(queries), err)
	}
	pair := []int{queries[0], queries[len(queries)-1]}
	got, err := m.TopMean(t.Context(), rowNames(pair), o)
	if want := m.bySorting(pair, o, edges); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%+v: mean of %v: got %v, %v, want %v", o, pair, got, err, want)
	}
}

func TestSearchesMatchSorting(t *testing.T) {
	const nodes, hub = 1300, 5
	r := rand.New(rand.NewPCG(1, 2))
	// The newer graph has lost the last nodes and gained one that shifts the ids of others.
	edges, old, newer := map[[2]int]bool{}, strings.Builder{}, strings.Builder{}
	old.WriteString(strings.Join(rowNames(r.Perm(nodes)), "\n") + "\n")
	newer.WriteString("x 7\n")
	for i := range 40 * nodes {
		u, v := r.IntN(nodes-10), r.IntN(nodes-10)
		if i < 1200 {
			u, v = hub, i
		}
		edges[[2]int{u, v}] = true
		fmt.Fprintln(&old, u, v)
		fmt.Fprintln(&newer, u, v)
	}
	graphs := []*csr.Graph{nil, graphtest.Build(t, old.String()), graphtest.Build(t, newer.String())}
	m := newSearchModel(t, r, nodes, 9, modelstore.Manifest{Graph: graphs[1].Fingerprint()})

	for range 80 {
		o := mmapemb.TopOptions{K: r.IntN(60), Reverse: r.IntN(2) == 0, IncludeSelf: r.IntN(2) == 0, Known: graphs[r.IntN(3)], Threads: r.IntN(4)}
		if r.IntN(3) == 0 {
			o.Only = r.Perm(nodes)[:r.IntN(1<<r.IntN(10))]
			o.Only = append(o.Only, o.Only[:len(o.Only)/2]...)
		}
		if r.IntN(3) == 0 {
			o.Skip = func(query, row int) bool { return (query+2*row)%3 == 0 }
		}
		m.checkSearches(t, append(r.Perm(nodes)[:r.IntN(20)], nodes-1, hub), o, edges)
	}
}

// This model is large enough for pages to be released, and for queries and pairs to need several batches.
func TestLargeModel(t *testing.T) {
	const nodes = 8300
	r := rand.New(rand.NewPCG(3, 4))
	m := newSearchModel(t, r, nodes, 1024, modelstore.Manifest{})
	m.checkSearches(t, []int{8000, 3}, mmapemb.TopOptions{}, nil)

	only, next := []int{8299, 0, 4000}, 0
	err := m.TopAll(t.Context(), mmapemb.TopOptions{K: 1, Only: only, IncludeSelf: true}, func(a mmapemb.Answer) error {
		want := max(m.product(next, only[0]), m.product(next, only[1]), m.product(next, only[2]))
		if a.Row != next || len(a.Hits) != 1 || a.Hits[0].Score != want {
			return fmt.Errorf("row %d: got %v, want score %v", next, a, want)
		}
		next++
		return nil
	})
	if err != nil || next != nodes {
		t.Fatalf("%d answers: %v", next, err)
	}

	m.checkScores(t, r.Perm(nodes), r.Perm(nodes))
}

func (m searchModel) checkScores(t *testing.T, from, to []int) {
	t.Helper()
	scores, err := m.ScoreRows(t.Context(), from, to)
	if err != nil {
		t.Fatal(err)
	}
	for i := range from {
		if want := m.product(from[i], to[i]); scores[i] != want {
			t.Fatalf("pair %d: got %v, want %v", i, scores[i], want)
		}
	}
}

func TestSearchesRefuseBadInput(t *testing.T) {
	m := newSearchModel(t, rand.New(rand.NewPCG(5, 6)), 300, 8, modelstore.Manifest{})
	ctx, ignore := t.Context(), func(mmapemb.Answer) error { return nil }
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`unknown node "007"`: failure(m.Top(ctx, "007", mmapemb.TopOptions{})),
		`unknown node "x"`:   failure(m.Rank(ctx, []string{"1"}, []string{"2", "x"})),
		"at least one node":  failure(m.Rank(ctx, nil, []string{"2"})),
		"negative":           failure(m.Top(ctx, "1", mmapemb.TopOptions{K: -1})),
		"row -1 is not":      failure(m.Top(ctx, "1", mmapemb.TopOptions{Only: []int{-1}})),
		"row 300 is not":     m.TopRows(ctx, []int{300}, mmapemb.TopOptions{}, ignore),
		"row 301 is not":     failure(m.ScoreRows(ctx, []int{0}, []int{301})),
		"do not pair":        failure(m.ScoreRows(ctx, []int{0}, nil)),
		"canceled":           m.TopAll(cancelled, mmapemb.TopOptions{}, ignore),
		"scores of app":      failure(m.ImpliedPageRank()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if rows, err := m.Rows([]string{"20", "x", "3"}); !errors.Is(err, mmapemb.ErrUnknownNode) || !slices.Equal(rows, []int{20, -1, 3}) {
		t.Errorf("Rows gave %v, %v", rows, err)
	}

	// Once the rows have been verified, only the fault shows that they are gone.
	if err := errors.Join(m.TopAll(ctx, mmapemb.TopOptions{}, ignore), os.Truncate(filepath.Join(m.dir, "target.npy"), 4096)); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{m.TopAll(ctx, mmapemb.TopOptions{}, ignore), failure(m.ScoreRows(ctx, []int{0}, []int{299}))} {
		if !errors.As(err, new(*mmapemb.CorruptError)) {
			t.Errorf("a file cut short gave %v", err)
		}
	}
}

func TestRankKeepsEveryCandidate(t *testing.T) {
	m := newSearchModel(t, rand.New(rand.NewPCG(7, 8)), 100, 8, modelstore.Manifest{})
	recent, candidates := []int{4, 9, 9, 50}, []int{9, 1, 2, 3, 10, 20, 30, 40, 60, 70, 80, 99}
	got, err := m.Rank(t.Context(), rowNames(recent), rowNames(candidates))
	want := m.bySorting(recent, mmapemb.TopOptions{K: 100, Only: candidates, IncludeSelf: true}, nil)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if got, err := m.Rank(t.Context(), []string{"4"}, nil); err != nil || len(got) > 0 {
		t.Errorf("no candidates gave %v, %v", got, err)
	}
}

func TestImpliedPageRankInvertsTheOptimum(t *testing.T) {
	const nodes, negatives, pageRank = 2, 5, 0.25
	m := openModel(t, modeltest.Write(t, []string{"a", "b"}, 1, []float32{1, 1}, []float32{1, 1}))
	implied, err := m.ImpliedPageRank()
	if err != nil {
		t.Fatal(err)
	}
	if got := implied(float32(math.Log(nodes * pageRank / negatives))); math.Abs(got-pageRank) > 1e-6 {
		t.Errorf("got %v, want %v", got, pageRank)
	}
}

// There are enough pairs for several threads.
func TestScoresOfASmallModel(t *testing.T) {
	const nodes = 9000
	r := rand.New(rand.NewPCG(11, 12))
	m := newSearchModel(t, r, nodes, 7, modelstore.Manifest{})
	m.checkScores(t, r.Perm(nodes), r.Perm(nodes))
	m.checkScores(t, nil, nil)
}
