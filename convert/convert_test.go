package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/disk/disktest"
	"appooc/internal/graphtest"
	"appooc/internal/machine"
	"appooc/internal/random"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// roomy sorts a test's input in memory. The others make many runs, and merge them on several levels.
var (
	roomy   = plan{threads: 2, readerMemory: minReaderMemory, runMemory: 64 * mib, mergeMemory: 64 * mib, fanIn: maxFanIn}
	cramped = plan{threads: 3, readerMemory: minReaderMemory, runMemory: 256 << 10, mergeMemory: 64 * mib, fanIn: 3, mergeDepth: 2}
	narrow  = plan{threads: 1, readerMemory: minReaderMemory, runMemory: 400 << 10, mergeMemory: 420 << 10, fanIn: maxFanIn}
)

// quick returns a context whose syncs cost nothing.
func quick(t *testing.T) context.Context { return disk.With(t.Context(), disktest.New(t, t.TempDir())) }

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "edges.tsv")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func requireEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, want) {
		t.Fatalf("%s holds %q, want %q", dir, names, want)
	}
}

func convertText(t *testing.T, p plan, text string, o Options) (*csr.Graph, Report) {
	t.Helper()
	output := filepath.Join(t.TempDir(), "graph.csr")
	report, err := p.files(quick(t), []string{writeFile(t, text)}, output, o)
	must(t, err)
	requireEntries(t, filepath.Dir(output), "graph.csr")
	return openGraph(t, output), report
}

func openGraph(t *testing.T, path string) *csr.Graph {
	t.Helper()
	g, err := csr.Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	must(t, g.Verify(t.Context()))
	return g
}

func edgeText(t *testing.T, g *csr.Graph) string {
	t.Helper()
	var text strings.Builder
	must(t, g.WriteEdges(t.Context(), &text))
	return text.String()
}

var nameStyles = map[string]func(i int) string{
	"dense":  strconv.Itoa,
	"sparse": func(i int) string { return strconv.FormatUint(random.Mix(uint64(i))>>(i%60), 10) },
	"urls":   func(i int) string { return fmt.Sprintf("https://example.org/%s/%x", strings.Repeat("a/", i%9), i) },
	"mixed": func(i int) string {
		return fmt.Sprintf([]string{"%d", "%d", "0%d", "n%d", "%d\xff", "%d00000000000000000000"}[i%6], i/3)
	},
}

// randomEdges has repeats, self-loops and skewed degrees. Its weights add up exactly in any order.
func randomEdges(seed uint64, count, nodes int, name func(int) string, weighted bool) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range count {
		fmt.Fprintf(&text, "%s\t%s", name(r.IntN(1+r.IntN(1+r.IntN(nodes)))), name(r.IntN(1+r.IntN(nodes))))
		if weighted {
			fmt.Fprintf(&text, "\t%g", float64(1+r.IntN(40))/8)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

var plainTable = Options{Input: InputOptions{Header: "no"}}

func TestBytesDependOnlyOnTheEdges(t *testing.T) {
	for style, name := range nameStyles {
		t.Run(style, func(t *testing.T) {
			count := map[string]int{"dense": 50_000}[style] + 20_000
			text := randomEdges(1, count, 8000, name, style == "urls" || style == "dense")
			want := graphtest.Build(t, text)
			for _, p := range []plan{roomy, cramped, narrow} {
				g, report := convertText(t, p, text, plainTable)
				if !bytes.Equal(readFile(t, g.Path()), readFile(t, want.Path())) {
					t.Fatalf("plan %+v gave other bytes", p)
				}
				if report.Edges+report.Repeats != uint64(count) || report.Nodes != want.Nodes() || (report.Runs > 1) != (p != roomy) {
					t.Fatalf("plan %+v reported %+v", p, report)
				}
			}
		})
	}
}

func TestHubAndLongNamesExceedTheBudget(t *testing.T) {
	var text strings.Builder
	for i := range 70_000 {
		fmt.Fprintf(&text, "7\t%d\n", i*7919%70_000)
	}
	for i := range 60 {
		fmt.Fprintf(&text, "7\t%s%d\n", strings.Repeat("x", 15_000), i)
	}
	g, _ := convertText(t, narrow, text.String(), plainTable)
	if want := graphtest.Build(t, text.String()); g.Fingerprint() != want.Fingerprint() {
		t.Error("the graph differs")
	}
}

func TestListOfNodesExceedsTheBudget(t *testing.T) {
	var nodes strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&nodes, i)
	}
	g, report := convertText(t, cramped, "5 x\n7 5\n", Options{Input: InputOptions{Header: "no", Nodes: writeFile(t, nodes.String())}})
	if want := graphtest.Build(t, nodes.String()+"5 x\n7 5\n"); g.Fingerprint() != want.Fingerprint() || report.Runs < 2 {
		t.Errorf("the graph differs; report %+v", report)
	}
}

func TestWeightedAndUnweightedFilesMix(t *testing.T) {
	first, second := randomEdges(1, 30_000, 500, strconv.Itoa, false), randomEdges(2, 30_000, 500, strconv.Itoa, true)
	want := graphtest.Build(t, first+second+first)
	for _, p := range []plan{roomy, cramped} {
		output := filepath.Join(t.TempDir(), "graph.csr")
		_, err := p.files(quick(t), []string{writeFile(t, first), writeFile(t, second), writeFile(t, first)}, output, plainTable)
		must(t, err)
		if openGraph(t, output).Fingerprint() != want.Fingerprint() {
			t.Errorf("plan %+v gave another graph", p)
		}
	}
}

func TestDirectionsAndRepeats(t *testing.T) {
	for _, c := range []struct {
		name, text, want string
		undirected       bool
		repeats          uint64
	}{
		{"opaque names", "7 007\n18446744073709551616 7\n", "7 007\n18446744073709551616 7\n", false, 0},
		{"repeats become weights", "1 2\n1 2\n2 1\n", "1 2 2\n2 1 1\n", false, 1},
		{"weights that add up to 1", "1 2 0.25\n1 2 0.75\n", "1 2\n", false, 1},
		{"mirrored, a self-loop once", "1 2\n3 3\n", "1 2\n2 1\n3 3\n", true, 0},
		{"listed both ways", "1 2\n2 1\n3 3\n1 x\nx 1\n", "1 2\n1 x\n2 1\n3 3\nx 1\n", true, 0},
		{"both ways, twice", "1 2 3\n2 1 3\n1 2 4\n2 1 4\n", "1 2 7\n2 1 7\n", true, 2},
		{"both ways, with other weights", "1 2 3\n2 1 4\n", "1 2 7\n2 1 7\n", true, 1},
		{"some both ways", "1 2\n2 1\n2 3\n", "1 2 2\n2 1 2\n2 3 1\n3 2 1\n", true, 1},
		{"declared undirected too", "% sym unweighted\n1 2\n", "1 2\n2 1\n", true, 0},
	} {
		g, report := convertText(t, roomy, c.text, Options{Undirected: c.undirected})
		got := strings.ReplaceAll(edgeText(t, g), "\t", " ")
		if got != c.want || report.Repeats != c.repeats || g.Symmetric() != c.undirected {
			t.Errorf("%s: %q with %d repeats, symmetric %v", c.name, got, report.Repeats, g.Symmetric())
		}
	}
}

func TestUndirectedIsTheSameWhetherListedOnceOrBothWays(t *testing.T) {
	o := plainTable
	o.Undirected = true
	once, _ := convertText(t, roomy, randomEdges(3, 10_000, 3000, nameStyles["mixed"], true), o)
	both, report := convertText(t, cramped, edgeText(t, once), o)
	if unflagged, _ := convertText(t, roomy, edgeText(t, once), Options{}); unflagged.Fingerprint() != once.Fingerprint() {
		t.Error("edges that are listed both ways gave another graph without the option")
	}
	if both.Fingerprint() != once.Fingerprint() || !report.ListedBothWays || report.Repeats != 0 {
		t.Errorf("the graphs differ; report %+v", report)
	}
}

func TestExactSum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var forward, backward exactSum
		want := new(big.Float).SetPrec(400)
		weights := make([]float32, 1+r.IntN(300))
		least, spread := r.Uint32N(0x7f000000), 1+r.Uint32N(1<<r.IntN(31))
		for i := range weights {
			weights[i] = math.Float32frombits(min(1+least+r.Uint32N(spread), 0x7f7fffff))
			want.Add(want, big.NewFloat(float64(weights[i])))
		}
		for i, weight := range weights {
			forward.add(weight)
			backward.add(weights[len(weights)-1-i])
		}
		if exact, _ := want.Float64(); forward != backward || math.Abs(forward.value()-exact) > exact*1e-15 {
			t.Fatalf("sums %v and %v, want %v", forward.value(), backward.value(), exact)
		}
	}
}

func TestFailuresLeaveNothing(t *testing.T) {
	good := randomEdges(1, 80_000, 1000, strconv.Itoa, true)
	for text, want := range map[string]string{
		"":                              "edges.tsv: no edges",
		good + "1\t2\t-3\n":             "80001",
		good + "1\t2\t3e38\n1\t2\t3e38": `edge "1" -> "2": its weights add up`,
	} {
		dir, temp := t.TempDir(), t.TempDir()
		_, err := narrow.files(quick(t), []string{writeFile(t, text)}, filepath.Join(dir, "graph.csr"), Options{TempDir: temp})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		requireEntries(t, dir)
		requireEntries(t, temp)
	}
}

func TestOnlyAGraphIsReplaced(t *testing.T) {
	input, other, graph := writeFile(t, "1 2\n"), writeFile(t, "3 4\n"), graphtest.Build(t, "a b").Path()
	link, twin := filepath.Join(t.TempDir(), "link"), filepath.Join(t.TempDir(), "twin")
	must(t, os.Symlink(graph, link))
	must(t, os.Link(input, twin))
	for output, want := range map[string]string{
		input: "also an input", twin: "also an input", other: "not an appooc graph", link: "not a regular file",
		t.TempDir(): "not a regular file", "-": "name of a file", other + "-absent/graph.csr": "cannot write",
	} {
		if _, err := Files(t.Context(), []string{input}, output, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", output, err, want)
		}
	}
	if string(readFile(t, input))+string(readFile(t, other)) != "1 2\n3 4\n" {
		t.Error("a file was changed")
	}
	for _, output := range []string{graph, writeFile(t, "")} {
		_, err := Files(t.Context(), []string{input}, output, Options{})
		must(t, err)
		if got := edgeText(t, openGraph(t, output)); got != "1\t2\n" {
			t.Errorf("%s holds %q", output, got)
		}
	}
}

func TestSecondWriterIsRefused(t *testing.T) {
	input, output := writeFile(t, "1 2\n"), filepath.Join(t.TempDir(), "graph.csr")
	first, err := openWorkspace(t.Context(), nil, output, "")
	must(t, err)
	_, err = Files(t.Context(), []string{input}, output, Options{TempDir: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "another process is writing") {
		t.Errorf("got %v", err)
	}
	must(t, first.lock.Close()) // as a kill would, this leaves the files
	_, err = Files(t.Context(), []string{input}, output, Options{})
	must(t, err)
	requireEntries(t, filepath.Dir(output), "graph.csr")
}

func TestPlansStayWithinTheBudget(t *testing.T) {
	_, err := newPlan(Options{Memory: MinMemory - 1})
	if tooSmall, ok := errors.AsType[*machine.BudgetError](err); !ok || tooSmall.Need != MinMemory {
		t.Errorf("got %v", err)
	}
	for budget := MinMemory; budget < 1<<42; budget += budget / 3 {
		for _, threads := range []int{1, 2, 64, 1024} {
			p, err := newPlan(Options{Memory: uint64(budget), Threads: threads})
			must(t, err)
			reading := p.readerMemory + p.runMemory + p.threads*threadMemory
			// The id map of a run takes at most half of the memory that collected it.
			if p.threads < 1 || machine.Overhead+slack+reading > budget || p.mergeMemory < p.runMemory/2+2*edgeInputBytes {
				t.Fatalf("budget %d, %d threads: %+v", budget, threads, p)
			}
		}
	}
}

func TestTransposeAndFilter(t *testing.T) {
	text := randomEdges(5, 80_000, 3000, nameStyles["mixed"], true)
	var reversed, filtered strings.Builder
	g := graphtest.Build(t, text)
	for line := range strings.Lines(text) {
		f := strings.Fields(line)
		fmt.Fprintln(&reversed, f[1], f[0], f[2])
		if csr.CompareNames([]byte(f[0]), []byte(f[1])) < 0 {
			filtered.WriteString(line)
		} else {
			fmt.Fprintf(&filtered, "%s\n%s\n", f[0], f[1])
		}
	}
	output, want := filepath.Join(t.TempDir(), "derived.csr"), graphtest.Build(t, reversed.String())
	for _, p := range []plan{roomy, cramped, narrow} {
		must(t, p.transpose(quick(t), g, output, Options{}))
		if openGraph(t, output).Fingerprint() != want.Fingerprint() {
			t.Errorf("plan %+v gave another transpose", p)
		}
	}
	must(t, Filter(quick(t), g, output, func(u, v uint32) bool { return u < v }, Options{}))
	if openGraph(t, output).Fingerprint() != graphtest.Build(t, filtered.String()).Fingerprint() {
		t.Error("the filtered graph differs")
	}
	requireEntries(t, filepath.Dir(output), "derived.csr")
	if Transpose(t.Context(), g, g.Path(), Options{}) == nil {
		t.Error("a graph was replaced by its own transpose")
	}
}

func TestFilterKnowsWhetherSymmetryHolds(t *testing.T) {
	g, _ := convertText(t, roomy, "1 2\n2 3\n3 4\n", Options{Undirected: true})
	output := filepath.Join(t.TempDir(), "derived.csr")
	for want, keep := range map[bool]func(u, v uint32) bool{
		true:  func(u, v uint32) bool { return u+v != 1 },
		false: func(u, v uint32) bool { return u != 1 },
	} {
		must(t, Filter(quick(t), g, output, keep, Options{}))
		if openGraph(t, output).Symmetric() != want {
			t.Errorf("symmetric is not %v", want)
		}
	}
}

func TestWebGraphIsCompact(t *testing.T) {
	const input = "../../shared/data/graphs/cnr-2000.tsv.gz"
	if _, err := os.Stat(input); err != nil {
		t.Skip("../shared is absent")
	}
	r, err := Files(t.Context(), []string{input}, filepath.Join(t.TempDir(), "graph.csr"), Options{})
	must(t, err)
	if r.Nodes != 325_557 || r.Edges != 3_216_152 || 8*r.Bytes > 16*r.Edges {
		t.Errorf("%d nodes and %d edges in %d bytes", r.Nodes, r.Edges, r.Bytes)
	}
}
