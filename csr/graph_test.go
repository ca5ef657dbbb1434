package csr

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"appooc/internal/bitio"
)

// A model is a graph in plain Go values, to compare a Graph with.
type model struct {
	names   []string
	keys    []uint64
	weights []float32
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func numbered(nodes int) []string {
	names := make([]string, nodes)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

func newModel(names []string, edges map[uint64]float32) model {
	m := model{names: names, keys: slices.Sorted(maps.Keys(edges))}
	for _, key := range m.keys {
		m.weights = append(m.weights, edges[key])
	}
	return m
}

// write stores the model, handing its edges over step at a time.
func (m model) write(t testing.TB, step int) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "graph.csr"))
	must(t, err)
	w := NewWriter(file, uint32(len(m.names)))
	for _, name := range m.names {
		must(t, w.AddName([]byte(name)))
	}
	for from := 0; from < len(m.keys); from += step {
		to := min(from+step, len(m.keys))
		weights := m.weights[from:to]
		if slices.Min(weights) == 1 && slices.Max(weights) == 1 {
			weights = nil
		}
		must(t, w.AddEdges(m.keys[from:to], weights))
	}
	must(t, w.Finish())
	must(t, file.Close())
	return file.Name()
}

func open(t testing.TB, path string) *Graph {
	t.Helper()
	g, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	must(t, g.Verify(t.Context()))
	return g
}

var weightStyles = []func(*rand.Rand) float32{
	func(*rand.Rand) float32 { return 1 },
	func(r *rand.Rand) float32 { return float32(1 + r.IntN(4)/3*r.IntN(3)) },
	func(r *rand.Rand) float32 { return float32(1 + r.IntN(1000)) },
	func(r *rand.Rand) float32 { return 1 - r.Float32() },
	func(r *rand.Rand) float32 { return math.Float32frombits(1 + r.Uint32N(0x7f7fffff)) },
}

// mixedModel has lists of every kind but chunked, and names of many lengths.
func mixedModel(seed uint64, nodes int) model {
	r := rand.New(rand.NewPCG(seed, 0))
	names := numbered(nodes)
	for i := nodes / 2; i < nodes; i++ {
		names[i] = fmt.Sprintf("\xffitem/%s/%06d", strings.Repeat("x", (i-nodes/2)/8), i)
	}
	edges := map[uint64]float32{}
	for u := range nodes {
		weight, spread := weightStyles[r.IntN(len(weightStyles))], []int{nodes, 30}[r.IntN(2)]
		for range r.IntN(4) * r.IntN(20) {
			edges[Key(uint32(u), uint32((u+r.IntN(spread))%nodes))] = weight(r)
		}
	}
	return newModel(names, edges)
}

// hubModel has a hub on either side of the length at which lists are chunked, and a weighted one.
func hubModel() model {
	r := rand.New(rand.NewPCG(1, 0))
	m := model{names: numbered(3 * chunkEdges)}
	for u, degree := range []int{chunkEdges, chunkEdges + 1, 2*chunkEdges + 9000} {
		for v := range degree {
			m.keys = append(m.keys, Key(uint32(u), uint32(v+v/7)))
			m.weights = append(m.weights, weightStyles[u/2*(v/chunkEdges+1)](r))
		}
	}
	return m
}

func (m model) check(t *testing.T, g *Graph) {
	t.Helper()
	var edges []Edge
	var loops uint64
	degrees, totals := make([]uint32, len(m.names)), make([]float64, len(m.names))
	for i, key := range m.keys {
		u, v := uint32(key>>32), uint32(key)
		edges = append(edges, Edge{u, v, m.weights[i]})
		if g.Neighbor(u, degrees[u]) != v || g.Weight(u, v) != m.weights[i] || !g.HasEdge(u, v) {
			t.Fatalf("edge %v reads as neighbour %d, weight %v", edges[i], g.Neighbor(u, degrees[u]), g.Weight(u, v))
		}
		if absent := i+1 == len(m.keys) || m.keys[i+1] != key+1; absent && (g.HasEdge(u, v+1) || g.Weight(u, v+1) != 0) {
			t.Fatalf("found the absent edge %d -> %d", u, v+1)
		}
		degrees[u]++
		totals[u] += float64(m.weights[i])
		if u == v {
			loops++
		}
	}
	if !slices.Equal(slices.Collect(g.All()), edges) {
		t.Fatal("All differs from what was written")
	}
	var u, sinks uint32
	for name := range g.Names() {
		want := m.names[u]
		if id, ok := g.Lookup(name); string(name) != want || !ok || id != u || string(g.AppendName([]byte("<"), u)) != "<"+want {
			t.Fatalf("node %d is %q, found at %d; want %q", u, name, id, want)
		}
		if _, ok := g.Lookup([]byte(want + "?")); ok {
			t.Fatalf("found the absent name %q", want+"?")
		}
		if g.Degree(u) != degrees[u] || g.Neighbor(u, degrees[u]) != NoNode || math.Abs(g.OutWeight(u)-totals[u]) > 1e-9*totals[u] {
			t.Fatalf("node %d: degree %d, weight %v; want %d, %v", u, g.Degree(u), g.OutWeight(u), degrees[u], totals[u])
		}
		if degrees[u] == 0 {
			sinks++
		}
		u++
	}
	weighted := slices.ContainsFunc(m.weights, func(w float32) bool { return w != 1 })
	got := []any{int(u), int(g.Nodes()), int(g.Edges()), g.SelfLoops(), g.Sinks(), g.Weighted()}
	if want := []any{len(m.names), len(m.names), len(m.keys), loops, sinks, weighted}; !slices.Equal(got, want) {
		t.Fatalf("names, nodes, edges, self-loops, sinks, weighted = %v, want %v", got, want)
	}
}

func TestGraphReadsWhatWasWritten(t *testing.T) {
	kinds := map[kind]bool{}
	models := []model{{names: []string{"alone"}}, hubModel()}
	for _, nodes := range []int{1, 2, 63, 64, 65, 256, 3000} {
		models = append(models, mixedModel(uint64(nodes), nodes))
	}
	for _, m := range models {
		g := open(t, m.write(t, 1000))
		m.check(t, g)
		if other := open(t, m.write(t, 3)); other.Fingerprint() != g.Fingerprint() {
			t.Error("the bytes depend on how edges were batched")
		}
		for u := range g.Nodes() {
			kinds[g.locate(u).kind] = true
		}
	}
	if len(kinds) != int(chunked)+1 {
		t.Errorf("only the kinds %v were tested", kinds)
	}
}

// checkDraws compares draws from u with its weights by a chi-squared test over runs of neighbours.
func checkDraws(t *testing.T, g *Graph, u uint32, draws int) {
	t.Helper()
	r := rand.New(rand.NewPCG(uint64(u), 1))
	nodes, random := slices.Repeat([]uint32{u}, draws), make([]uint64, draws)
	for i := range random {
		random[i] = r.Uint64()
	}
	g.Draw(nodes, random, nodes)
	counts := map[uint32]float64{}
	for _, v := range nodes {
		counts[v]++
	}
	if g.Degree(u) == 0 {
		if counts[NoNode] != float64(draws) {
			t.Fatalf("drew %v from the sink %d", counts, u)
		}
		return
	}
	var chi2, bins, seen, expected, total float64
	for v, weight := range g.Neighbors(u) {
		seen, total = seen+counts[v], total+counts[v]
		if expected += float64(weight) / g.OutWeight(u) * float64(draws); expected >= 30 {
			chi2, bins = chi2+(seen-expected)*(seen-expected)/expected, bins+1
			seen, expected = 0, 0
		}
	}
	if total != float64(draws) || chi2 > bins+5*math.Sqrt(2*bins)+5 {
		t.Fatalf("node %d (kind %d): %v of %d draws are neighbours; chi-squared %.0f on %v bins", u, g.locate(u).kind, total, draws, chi2, bins)
	}
}

func TestDrawFollowsWeights(t *testing.T) {
	g := open(t, mixedModel(7, 300).write(t, 1000))
	for u := range g.Nodes() {
		checkDraws(t, g, u, 5000)
	}
	checkDraws(t, g, NoNode, 10)
	g = open(t, hubModel().write(t, 1000))
	for u := range uint32(4) {
		checkDraws(t, g, u, 200_000)
	}
}

func TestBatchedDrawsMatchSingleOnes(t *testing.T) {
	// Heavy lists in the last group make its entries too wide to load two at once.
	m, r := mixedModel(3, 1000), rand.New(rand.NewPCG(3, 1))
	m.names = numbered(60_000)
	for i := range uint32(7 * 60_000) {
		m.keys, m.weights = append(m.keys, Key(1000+i/60_000, i%60_000)), append(m.weights, weightStyles[4](r))
	}
	g := open(t, m.write(t, 1000))
	if _, width := g.table(1000); width <= bitio.MaxWidth/2 {
		t.Fatalf("entries have only %d bits", width)
	}
	nodes, random, next := make([]uint32, 10_001), make([]uint64, 10_001), make([]uint32, 10_001)
	for i := range nodes {
		nodes[i], random[i] = r.Uint32N(1024), []uint64{0, math.MaxUint64, r.Uint64()}[i%3]
	}
	if allocations := testing.AllocsPerRun(1, func() { g.Draw(nodes, random, next) }); allocations > 0 {
		t.Errorf("Draw made %v allocations", allocations)
	}
	for i, u := range nodes {
		if next[i] != g.drawOne(u, random[i]) || g.Degree(u) > 0 && !g.HasEdge(u, next[i]) {
			t.Fatalf("draw %d from node %d gave %d", i, u, next[i])
		}
	}
}

func TestSplit(t *testing.T) {
	for _, m := range []model{mixedModel(5, 3000), hubModel()} {
		g := open(t, m.write(t, 1000))
		for _, limit := range []uint64{2000, 30_000, 1 << 30} {
			var next uint32
			for _, r := range g.Split(limit) {
				if r.First != next || r.End <= r.First || g.Bytes(r) > limit && r.End > r.First+1 {
					t.Fatalf("range %v of %d bytes after node %d, for a limit of %d", r, g.Bytes(r), next, limit)
				}
				if r.End < g.Nodes() && g.Bytes(Range{r.First, r.End + 1}) <= limit {
					t.Fatalf("range %v could be longer", r)
				}
				next = r.End
				must(t, g.Prefault(r))
				g.Release(r)
				g.Evict(r)
			}
			if next != g.Nodes() {
				t.Fatalf("the ranges end at %d of %d", next, g.Nodes())
			}
		}
	}
}

func TestRangeHoldsAllThatItsNodesNeed(t *testing.T) {
	g := open(t, mixedModel(5, 1000).write(t, 1000))
	for _, r := range g.Split(3000) {
		file := slices.Repeat([]byte{0xa5}, len(g.file))
		for _, s := range append([]span{{0, headerSize}}, new(g.spans(r))[:]...) {
			copy(file[s.offset:], g.file[s.offset:s.end()])
		}
		var part Graph
		must(t, part.attach(file))
		for u := r.First; u < r.End; u++ {
			if !maps.Equal(maps.Collect(part.Neighbors(u)), maps.Collect(g.Neighbors(u))) {
				t.Fatalf("node %d needs bytes outside its range %v", u, r)
			}
		}
	}
}

func TestWriterRefusesMisuse(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "graph.csr"))
	must(t, err)
	defer file.Close()
	nan := float32(math.NaN())
	for name, m := range map[string]model{
		"names out of order": {names: []string{"10", "9"}},
		"a name twice":       {names: []string{"a", "a"}},
		"a name missing":     {names: []string{"a"}},
		"edge twice":         {numbered(2), []uint64{1, 1}, nil},
		"edges out of order": {numbered(2), []uint64{Key(1, 0), Key(0, 1)}, nil},
		"unknown source":     {numbered(2), []uint64{Key(2, 0)}, nil},
		"unknown target":     {numbered(2), []uint64{Key(0, 2)}, nil},
		"zero weight":        {numbered(2), []uint64{1}, []float32{0}},
		"NaN weight":         {numbered(2), []uint64{1}, []float32{nan}},
	} {
		w, refused := NewWriter(file, 2), false
		for _, node := range m.names {
			refused = refused || w.AddName([]byte(node)) != nil
		}
		if !refused && w.AddEdges(m.keys, m.weights) == nil {
			t.Errorf("%s: accepted", name)
		}
		w.Abort()
	}
}
