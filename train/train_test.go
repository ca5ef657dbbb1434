package train_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/graphtest"
	"appooc/internal/machine"
	"appooc/internal/reference"
	"appooc/mmapemb"
	"appooc/train"
)

// communities has groups of 20 nodes. Nine edges in ten stay in their group.
func communities(nodes, degree int) string {
	rng := rand.New(rand.NewPCG(7, 8))
	var text strings.Builder
	for u := range nodes {
		for range degree {
			v := u/20*20 + rng.IntN(20)
			if rng.IntN(10) == 0 {
				v = rng.IntN(u + 1)
			}
			fmt.Fprintln(&text, u, v, 1+rng.IntN(4))
		}
	}
	return text.String()
}

func trained(t *testing.T, g *csr.Graph, o train.Options) (dir string, result train.Result) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "graph.emb")
	result, err := train.Run(t.Context(), g.Path(), dir, o)
	if err != nil {
		t.Fatal(err)
	}
	return dir, result
}

type vectors struct {
	dim            int
	source, target []float32
}

func vectorsOf(t *testing.T, dir string) vectors {
	t.Helper()
	model, err := mmapemb.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	source, errSource := model.SourceRows(0, model.Nodes())
	target, errTarget := model.TargetRows(0, model.Nodes())
	if err := errors.Join(errSource, errTarget); err != nil {
		t.Fatal(err)
	}
	return vectors{model.Dim(), slices.Clone(source), slices.Clone(target)}
}

func inner(x, y []float32) (sum float64) {
	for i := range x {
		sum += float64(x[i]) * float64(y[i])
	}
	return sum
}

func (m vectors) score(u, v int) float64 {
	return inner(m.source[u*m.dim:][:m.dim], m.target[v*m.dim:])
}

// separation is how often a node from first on scores one of its own group above a stranger.
func (m vectors) separation(first int) float64 {
	const trials = 4000
	rng, nodes, wins := rand.New(rand.NewPCG(9, 10)), len(m.source)/m.dim, 0
	for range trials {
		if u := first + rng.IntN(nodes-first); m.score(u, u/20*20+rng.IntN(20)) > m.score(u, rng.IntN(nodes)) {
			wins++
		}
	}
	return float64(wins) / trials
}

// leastMemory returns the smallest budget that o can run in.
func leastMemory(t *testing.T, g *csr.Graph, o train.Options) uint64 {
	t.Helper()
	o.Memory = 1
	_, err := train.Plan(t.Context(), g.Path(), o)
	tooSmall := new(machine.BudgetError)
	if !errors.As(err, &tooSmall) {
		t.Fatalf("a budget of one byte gave %v", err)
	}
	return tooSmall.Need
}

func TestScoresFollowRootedPageRank(t *testing.T) {
	const restart, k = 0.15, 5
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for u := range 40 {
		fmt.Fprintln(&text, u, (u+1)%40, 3)
		for range 3 {
			fmt.Fprintln(&text, u, rng.IntN(40), 1+rng.IntN(9))
		}
	}
	g := graphtest.Build(t, text.String())
	dir, _ := trained(t, g, train.Options{Settings: train.Settings{Restart: restart, Negatives: k}})
	source, target, _ := reference.Train(g, reference.Settings{Dim: 32, Samples: 20_000, Negatives: k, Threads: 1, Restart: restart, LearningRate: 0.025})
	for name, model := range map[string]vectors{"appooc": vectorsOf(t, dir), "Algorithm 1": {32, source, target}} {
		var got, want, errs []float64
		for u := range int(g.Nodes()) {
			for v, rank := range reference.RootedPageRank(g, uint32(u), restart) {
				if u != v {
					score, optimum := model.score(u, v), math.Log(float64(g.Nodes())*rank/k)
					got, want, errs = append(got, score), append(want, optimum), append(errs, math.Abs(score-optimum))
				}
			}
		}
		correlation, meanError := stat.Correlation(got, want, nil), stat.Mean(errs, nil)
		t.Logf("%s: correlation %.3f, mean error %.3f", name, correlation, meanError)
		if !(correlation >= 0.97 && meanError <= 0.5) {
			t.Fail()
		}
	}
}

func TestEveryMethodLearnsAndRepeatsInAndOutOfCore(t *testing.T) {
	g := graphtest.Build(t, communities(6000, 5))
	for _, method := range train.Methods() {
		for _, outOfCore := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, out of core %v", method, outOfCore), func(t *testing.T) {
				o := train.Options{Settings: train.Settings{Method: method, Dim: 200, Samples: 60, Epochs: 2}, Threads: 3}
				if method == train.Node2Vec {
					o.P, o.Q = 0.5, 2
				}
				if outOfCore {
					o.Memory = leastMemory(t, g, o)
				}
				dir, result := trained(t, g, o)
				// Transposing needs more memory than these vectors take.
				if (outOfCore && method != train.TwoWay) != (result.Partitions > 1) || math.Abs(float64(result.Pairs)/(60*6000)-1) > 0.1 {
					t.Errorf("%d partitions, %d pairs", result.Partitions, result.Pairs)
				}
				model := vectorsOf(t, dir)
				if got := model.separation(0); got < 0.95 {
					t.Errorf("a group's own node wins only %.3f of the time", got)
				}
				o.CheckpointEvery = train.EverySweep
				dir, _ = trained(t, g, o)
				if again := vectorsOf(t, dir); !slices.Equal(model.source, again.source) || !slices.Equal(model.target, again.target) {
					t.Error("a second run gave other vectors")
				}
			})
		}
	}
}

func TestOddGraphsAndHarshSettingsStayFinite(t *testing.T) {
	var star strings.Builder
	for leaf := 1; leaf < 600; leaf++ {
		fmt.Fprintln(&star, leaf, 0)
	}
	for name, text := range map[string]string{
		"one edge": "a b", "one loop": "a a", "no edges": "a\nb", "star": star.String(), "wild weights": "a b 1e30\na c 1e-30\nb a 1",
	} {
		g := graphtest.Build(t, text)
		for _, method := range train.Methods() {
			for _, dim := range []int{1, 1024} {
				settings := train.Settings{Method: method, Dim: dim, Samples: 100, LearningRate: 1, Negatives: 100}
				dir, _ := trained(t, g, train.Options{Settings: settings, Threads: 2})
				model := vectorsOf(t, dir)
				if largest := max(slices.Max(model.source), slices.Max(model.target)); !(largest < 1000) {
					t.Errorf("%s, %s, dim %d: a value of %v", name, method, dim, largest)
				}
			}
		}
	}
}

func TestTwoWayPlansForTheTransposedGraph(t *testing.T) {
	// The star's transpose is many times its size.
	var star strings.Builder
	for leaf := 1; leaf < 5000; leaf++ {
		fmt.Fprintln(&star, 0, leaf)
	}
	var created []string
	ctx := disk.With(t.Context(), createSpy{disk.From(t.Context()), &created})
	o := train.Options{Settings: train.Settings{Method: train.TwoWay, Dim: 8, Samples: 10}, Threads: 1}
	if _, err := train.Run(ctx, graphtest.Build(t, star.String()).Path(), filepath.Join(t.TempDir(), "star.emb"), o); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(created, "source.npy") || slices.Contains(created, "walkers-b") {
		t.Errorf("a run that fits in memory made the files %q", created)
	}
}

// createSpy notes the name of each new file.
type createSpy struct {
	disk.FS
	names *[]string
}

func (s createSpy) Create(path string) (disk.File, error) {
	*s.names = append(*s.names, filepath.Base(path))
	return s.FS.Create(path)
}

func TestAnotherRunIsNeverContinuedOrOverwrittenUnasked(t *testing.T) {
	g, other := graphtest.Build(t, communities(100, 3)), graphtest.Build(t, communities(100, 4))
	o := train.Options{Settings: train.Settings{Dim: 8, Samples: 20}}
	dir, _ := trained(t, g, o)
	manifest := func() string {
		content, err := os.ReadFile(filepath.Join(dir, "model.json"))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	before, wider, update := manifest(), o, o
	wider.Dim, update.Init = 16, dir
	for want, run := range map[string]struct {
		graph *csr.Graph
		train.Options
	}{"--dim 8, not 16": {g, wider}, "another graph": {other, o}, "--init starts from": {g, update}} {
		if _, err := train.Run(t.Context(), run.graph.Path(), dir, run.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	o.Overwrite, o.Threads, wider.Overwrite = true, 1, true
	if result, err := train.Run(t.Context(), g.Path(), dir, o); err != nil || !result.AlreadyComplete || manifest() != before {
		t.Errorf("the same run gave %+v, %v", result, err)
	}
	if result, err := train.Run(t.Context(), g.Path(), dir, wider); err != nil || result.Resumed || vectorsOf(t, dir).dim != 16 {
		t.Errorf("overwriting gave %+v, %v", result, err)
	}
}

func TestInitKeepsOldNodesAndPlacesNewOnes(t *testing.T) {
	// The new graph lacks nodes 0 to 19, and has one more node in each group.
	const nodes, lost = 6000, 20
	var before, after strings.Builder
	for line := range strings.Lines(communities(nodes, 5)) {
		var u, v int
		if _, err := fmt.Sscan(line, &u, &v); err != nil {
			t.Fatal(err)
		}
		if u%20 != 7 && v%20 != 7 {
			before.WriteString(line)
		}
		if u >= lost && v >= lost {
			after.WriteString(line)
		}
	}
	oldGraph, newGraph := graphtest.Build(t, before.String()), graphtest.Build(t, after.String())
	oldDir, _ := trained(t, oldGraph, train.Options{Settings: train.Settings{Dim: 200, Samples: 200, Restart: 0.3}})
	old := vectorsOf(t, oldDir)
	o := train.Options{Settings: train.Settings{Samples: 10}, Init: oldDir}
	for _, memory := range []uint64{0, leastMemory(t, newGraph, o)} {
		o.Memory = memory
		dir, result := trained(t, newGraph, o)
		if result.Settings.Restart != 0.3 || (memory > 0) != (result.Partitions > 1) {
			t.Errorf("got %+v", result)
		}
		model, placed := vectorsOf(t, dir), 0
		var cosines []float64
		for node := range newGraph.Nodes() {
			row, known := oldGraph.Lookup(newGraph.AppendName(nil, node))
			if u := int(node); !known && model.score(u, u-1) > model.score(u, (u+3000)%(nodes-lost)) {
				placed++
			} else if known {
				x, y := old.target[row*200:][:200], model.target[node*200:][:200]
				cosines = append(cosines, inner(x, y)/math.Sqrt(inner(x, x)*inner(y, y)))
			}
		}
		if slices.Sort(cosines); cosines[len(cosines)/20] < 0.9 || placed < 280 {
			t.Errorf("memory %d: 95%% of old nodes keep a cosine of %.3f; %d of 299 new nodes lie with their group", memory, cosines[len(cosines)/20], placed)
		}
	}
}

func TestInitLearnsNodesFarFromAllOldOnes(t *testing.T) {
	const nodes = 3000
	first := communities(nodes, 5)
	var second strings.Builder
	for line := range strings.Lines(first) {
		var u, v int
		if _, err := fmt.Sscan(line, &u, &v); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(&second, nodes+u, nodes+v)
	}
	oldDir, _ := trained(t, graphtest.Build(t, first), train.Options{Settings: train.Settings{Dim: 200, Samples: 100}})
	o := train.Options{Settings: train.Settings{Samples: 10}, Init: oldDir}
	_, err := train.Run(t.Context(), graphtest.Build(t, second.String()).Path(), t.TempDir()+"/model", o)
	if err == nil || !strings.Contains(err.Error(), "has none of the nodes") {
		t.Errorf("a model of other nodes gave %v", err)
	}
	both := graphtest.Build(t, first+second.String())
	for _, o.Memory = range []uint64{0, leastMemory(t, both, o)} {
		dir, _ := trained(t, both, o)
		model, lead := vectorsOf(t, dir), 0.0
		for u := nodes; u < 2*nodes; u += 2 {
			lead += (model.score(u, u+1) - model.score(u, nodes+(u+nodes/2)%nodes)) / (nodes / 2)
		}
		if lead < 1.5 {
			t.Errorf("memory %d: a new node scores its own group %.2f above another", o.Memory, lead)
		}
	}
}
