// Package eval measures a graph's vectors on link prediction, recommendation and
// node classification, beside simple baselines that need no training.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"appooc/convert"
	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/machine"
	"appooc/mmapemb"
	"appooc/progress"
	"appooc/train"
)

// Options are common to all tasks.
type Options struct {
	Train       train.Options // its Seed, Threads and Memory hold for the evaluation too
	Model       string        // a model to score, in place of training one
	Sample      int           // the most test edges, queries or labelled nodes; 0 picks
	NoBaselines bool
	TempDir     string // where the scratch folder goes; beside the graph by default
	KeepDir     string // a folder that stays, in place of the scratch folder
}

// An OptionError says that the options ask for something unsound.
type OptionError string

func (e OptionError) Error() string { return string(e) }

// Table is the result of a task.
type Table struct {
	Metrics []string `json:"metrics"`
	Rows    []Row    `json:"results"` // the embedding first
	// Seconds is the time spent training, and Model the folder scored, if it stays.
	Seconds float64 `json:"train_seconds"`
	Model   string  `json:"model,omitempty"`
}

// Row holds one method's scores, by metric.
type Row struct {
	Method string             `json:"method"`
	Scores map[string]float64 `json:"scores"`
}

func (t *Table) add(method string, scores []float64) {
	row := Row{Method: method, Scores: map[string]float64{}}
	for i, metric := range t.Metrics {
		row.Scores[metric] = scores[i]
	}
	t.Rows = append(t.Rows, row)
}

// A session owns the open files and the scratch folder of one evaluation.
type session struct {
	Options
	input   string // the path of the graph or model that the user gave
	seed    uint64
	memory  uint64
	threads int
	graph   *csr.Graph
	model   *mmapemb.Model
	pages   pager
	folder  string
	table   Table
	closers []func() error
}

// evaluate runs a task in a session, and then undoes what that did, last first.
func evaluate[Report any](input string, o Options, task func(*session) (Report, error)) (report Report, err error) {
	s := &session{
		Options: o,
		input:   input,
		seed:    o.Train.Seed,
		memory:  cmp.Or(o.Train.Memory, machine.DefaultBudget()),
		threads: cmp.Or(o.Train.Threads, runtime.GOMAXPROCS(0)),
	}
	s.pages.allowance = s.share()
	err = disk.Guard(input, func() (err error) {
		report, err = task(s)
		return err
	})
	for _, undo := range slices.Backward(s.closers) {
		err = errors.Join(err, undo())
	}
	return report, err
}

// share is what each of the mapped pages, the samples and the workers' tables may take.
func (s *session) share() uint64 {
	return (max(s.memory, 2*machine.Overhead) - machine.Overhead) / 4
}

func (s *session) openGraph(ctx context.Context, path string) (*csr.Graph, error) {
	g, err := csr.Open(path)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, g.Close)
	s.pages.watch(g.Size(), func() {
		g.Release(csr.Range{End: g.Nodes()})
		g.ReleaseNames()
	})
	return g, g.Verify(ctx)
}

// lookup finds a name in the graph. Its binary search touches several places.
func (s *session) lookup(name []byte) (uint32, bool) {
	s.pages.touch(4 * lookupBytes)
	return s.graph.Lookup(name)
}

func (s *session) openModel(path string) (err error) {
	if s.Model != "" && (s.Train.Settings != (train.Settings{Seed: s.Train.Seed}) || s.Train.Init != "") {
		return OptionError("training flags have no effect on a model that is already trained")
	}
	if s.model, err = mmapemb.Open(path); err != nil {
		return err
	}
	s.closers = append(s.closers, s.model.Close)
	if s.Model != "" || s.KeepDir != "" {
		s.table.Model = path
	}
	return nil
}

// method names the embedding's row of the table.
func (s *session) method() string { return cmp.Or(s.model.Info().Method, "embedding") }

// scratch returns the path of a working file, making its folder on first use.
func (s *session) scratch(name string) (path string, err error) {
	switch {
	case s.folder != "":
	case s.KeepDir != "":
		s.folder, err = s.KeepDir, os.MkdirAll(s.KeepDir, 0o777)
	default:
		if s.folder, err = os.MkdirTemp(cmp.Or(s.TempDir, filepath.Dir(s.graph.Path())), "appooc-eval-"); err != nil {
			return "", fmt.Errorf("no scratch folder (--tmp names another place for it): %w", err)
		}
		s.closers = append(s.closers, func() error { return os.RemoveAll(s.folder) })
	}
	return filepath.Join(s.folder, name), err
}

// deriveGraph opens the working graph of the given name, which write makes
// unless a kept folder has it. The name must follow from the content.
func (s *session) deriveGraph(ctx context.Context, name string, write func(path string, o convert.Options) error) (*csr.Graph, error) {
	path, err := s.scratch(name + ".csr")
	if err != nil {
		return nil, err
	}
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		s.makeRoom()
		err = write(path, convert.Options{Memory: s.memory, Threads: s.threads})
	}
	if err != nil {
		return nil, err
	}
	return s.openGraph(ctx, path)
}

// trainModel trains on g, and opens the result.
func (s *session) trainModel(ctx context.Context, g *csr.Graph, name string) error {
	// A kept folder may hold models of one graph under several settings.
	settings := uint32(xxh3.HashString(fmt.Sprint(s.Train.Settings, s.Train.Init)))
	path, err := s.scratch(fmt.Sprintf("%s-%08x.emb", name, settings))
	if err != nil {
		return err
	}
	s.makeRoom()
	o := s.Train
	o.Memory = s.memory
	result, err := train.Run(ctx, g.Path(), path, o)
	if err != nil {
		return err
	}
	s.table.Seconds = result.Seconds
	s.makeRoom()
	return s.openModel(path)
}

// makeRoom comes between steps that each take the whole budget.
func (s *session) makeRoom() {
	s.pages.releaseAll()
	if s.model != nil {
		s.model.Release(0, s.model.Nodes())
	}
	debug.FreeOSMemory()
}

// each calls work(0) to work(n-1) on up to the given number of workers. Each
// worker gets its work function from start, and so can own some state.
func (s *session) each(ctx context.Context, workers, n int, phase, unit string, start func() (work func(i int) error)) error {
	task := progress.Start(ctx, phase, unit, uint64(n))
	defer task.End()
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	worker := func() error {
		work := start()
		for ctx.Err() == nil {
			i := int(taken.Add(1)) - 1
			if i >= n {
				return nil
			}
			if err := work(i); err != nil {
				return err
			}
			task.Add(1)
		}
		return ctx.Err()
	}
	for range min(workers, n) {
		group.Go(func() error { return disk.Guard(s.input, worker) })
	}
	return group.Wait()
}
