package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"appooc/internal/machine"
)

// A suite is one selectable part of the report.
type suite struct {
	name, about string
	optIn       bool // too large to run unless it is named
	run         func(*lab)
}

var suites = []suite{
	{name: "headline", about: "training speed and link AUC on the benchmark graph, against a peer", run: headlineSuite},
	{name: "threads", about: "training speed by number of threads", run: threadsSuite},
	{name: "convert", about: "convert against gzip -dc, and within a small budget", run: convertSuite},
	{name: "out-of-core", about: "disk bandwidth, and training within a part of the vectors' size", run: outOfCoreSuite},
	{name: "tenfold", about: "cost per edge and pair at ten times the size and budget; the plan's accuracy", run: tenfoldSuite},
	{name: "width", about: "every command, on several kinds of graph", run: widthSuite},
	{name: "formats", about: "reading speed for each input form", run: formatsSuite},
	{name: "api", about: "the Go API", run: apiSuite},
	{name: "search", about: "top against numpy and FAISS", run: searchSuite},
	{name: "quality", about: "real graphs, scored by the independent judge", run: qualitySuite},
	{name: "budgets", about: "quality from runs shorter and longer than the default", run: budgetsSuite},
	{name: "curves", about: "quality against time, beside the programs in --peers", run: curvesSuite},
	{name: "beyond-ram", about: "train vectors larger than RAM", optIn: true, run: beyondRAMSuite},
	{name: "many-edges", about: "convert over 2^32 distinct edges from a pipe, and walk them", optIn: true, run: manyEdgesSuite},
}

func newRunCommand() *cobra.Command {
	help := "Print the named tables as Markdown; without a name, all but those marked *.\n"
	for _, s := range suites {
		name := s.name
		if s.optIn {
			name += " *"
		}
		help += fmt.Sprintf("\n  %-13s %s", name, s.about)
	}
	var s settings
	cmd := &cobra.Command{
		Use:   "run [TABLE...]",
		Short: "Print benchmark tables",
		Long:  help,
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, err := chooseSuites(names)
			if err != nil {
				return err
			}
			if !(s.scale > 0) || s.seeds < 1 {
				return errors.New("--scale and --seeds must be positive")
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return runSuites(lab{settings: s, ctx: ctx, out: cmd.OutOrStdout()}, chosen)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&s.appoocPath, "appooc", "bin/appooc", "the binary to measure")
	flags.StringVar(&s.work, "work", ".bench", "folder for cached inputs and scratch, on the disk to be measured")
	flags.Float64Var(&s.scale, "scale", 1, "multiply the size of generated graphs and their budgets")
	flags.StringVar(&s.verse, "verse", "", "VERSE's binary; without it the peer is plain Algorithm 1")
	flags.StringVar(&s.shared, "shared", "../shared", "folder that holds data/graphs and judge/judge.py")
	flags.StringVar(&s.python, "python", "/usr/bin/python3", "a Python with numpy, for the judge")
	flags.StringVar(&s.peersFile, "peers", "", "JSON `file` of other programs to run in the curves table")
	flags.StringVar(&s.chartFile, "chart", "", "SVG `file` to draw the curves in")
	flags.IntVar(&s.seeds, "seeds", 3, "splits to average in the quality table")
	flags.StringVar(&s.beyondRAMFlags, "beyond-ram-flags", "--samples 40", "flags for train and plan in the beyond-ram table")
	return cmd
}

func chooseSuites(names []string) ([]suite, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return s.optIn }), nil
	}
	var chosen []suite
	for _, name := range names {
		at := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no table %q: see bench run --help", name)
		}
		chosen = append(chosen, suites[at])
	}
	return chosen, nil
}

// runSuites gives each suite a copy of l and a scratch folder of its own. One
// that fails does not stop the others.
func runSuites(l lab, chosen []suite) (err error) {
	if l.self, err = os.Executable(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(l.work, inputsFolder), 0o777); err != nil {
		return err
	}
	version := l.appooc("version")
	if l.err != nil {
		return l.err
	}
	l.note("%s on %s, %d cores, default budget %s, scale %g. Each row is one whole process, run once, unless it says otherwise. Peak memory cannot read below the harness's own, about %s.",
		strings.TrimSpace(version.stdout.String()), cpuModel(), runtime.GOMAXPROCS(0), size(machine.DefaultBudget()), l.scale, size(machine.Usage().PeakResident))

	var failures []error
	for _, s := range chosen {
		l := l
		if l.scratch, err = os.MkdirTemp(l.work, s.name+"-"); err != nil {
			return err
		}
		s.run(&l)
		l.check(os.RemoveAll(l.scratch))
		if l.err != nil {
			fmt.Fprintf(l.out, "\n**The table %s failed.**\n", s.name)
			failures = append(failures, fmt.Errorf("%s: %w", s.name, l.err))
		}
		if l.ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux on amd64 has the line
	for line := range strings.Lines(string(info)) {
		if key, model, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(model)
		}
	}
	return runtime.GOARCH
}
