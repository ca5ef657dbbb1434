// Package train learns a model from a graph file.
//
//	result, err := train.Run(ctx, "graph.csr", "graph.emb", train.Options{})
//
// The same graph, settings, threads and memory give the same bytes. Calling
// Run again after any interruption resumes from the last commit, and ends with
// those same bytes. Attach a listener with package progress to follow a run.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"appooc/convert"
	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/modelstore"
	"appooc/internal/trainer"
	"appooc/partition"
	"appooc/sampler"
)

// Result says what a run did.
type Result struct {
	Settings Settings `json:"settings"`
	// Pairs counts the positive pairs trained, those before a resume included.
	Pairs   uint64  `json:"pairs"`
	Seconds float64 `json:"seconds"`
	// Resumed says that the folder already held a commit of this run, and
	// AlreadyComplete that it was the last one.
	Resumed         bool `json:"resumed"`
	AlreadyComplete bool `json:"already_complete"`
	// Loss is the objective for one pair and its negatives, in the last sweep.
	Loss          float64 `json:"loss"`
	CommitSeconds float64 `json:"commit_seconds"`
	// SerialSeconds is the time, outside commits, in which the workers had no work.
	SerialSeconds float64 `json:"serial_seconds"`
	Partitions    int     `json:"partitions"`
	// Balance is the workers' mean load as a share of the busiest one's.
	Balance float64 `json:"balance"`
}

// job is a run whose inputs are open and whose options are resolved.
type job struct {
	Options
	method  method
	graph   *csr.Graph
	init    *modelstore.Commit
	working time.Duration // that the workers had work
}

// Run trains the graph at graphPath into the folder modelDir, or resumes doing so.
func Run(ctx context.Context, graphPath, modelDir string, o Options) (result Result, err error) {
	began := time.Now()
	j, err := openJob(ctx, graphPath, o)
	if err != nil {
		return Result{}, err
	}
	defer j.close()
	if j.init != nil && sameFolder(o.Init, modelDir) {
		return Result{}, fmt.Errorf("%s is the model that --init starts from; give the new one another folder with --out", modelDir)
	}
	err = disk.Guard(graphPath, func() (err error) {
		result, err = j.run(ctx, modelDir)
		return err
	})
	result.Settings, result.Seconds = j.Settings, time.Since(began).Seconds()
	result.SerialSeconds = result.Seconds - result.CommitSeconds - j.working.Seconds()
	return result, err
}

func openJob(ctx context.Context, graphPath string, o Options) (j *job, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	j = &job{Options: o}
	j.method, _ = o.method() // Validate has checked it
	if j.graph, err = csr.Open(graphPath); err != nil {
		return nil, err
	}
	if err = j.graph.Verify(ctx); err == nil && o.Init != "" {
		err = j.openInit(ctx)
	}
	if err != nil {
		j.close()
		return nil, err
	}
	j.Settings = j.method.withDefaults(j.Settings, j.size(), j.init != nil)
	return j, nil
}

func (j *job) size() size { return size{uint64(j.graph.Nodes()), j.graph.Edges()} }

func (j *job) close() {
	// Both are read-only, so closing loses nothing.
	if _ = j.graph.Close(); j.init != nil {
		_ = j.init.Close()
	}
}

func (j *job) run(ctx context.Context, modelDir string) (result Result, err error) {
	plan, estimate, err := j.plan(nil)
	if err != nil {
		return result, err
	}
	store, err := modelstore.Lock(ctx, modelDir)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	last, err := j.resumePoint(ctx, store, modelDir, estimate)
	if err != nil {
		return result, err
	}
	result.Resumed, result.Partitions = last != nil, plan.Partitions()
	outcome := trainer.Outcome{}
	if last != nil {
		defer last.Close()
		result.AlreadyComplete, outcome.Progress = last.Progress.Stage == last.Progress.Stages, last.Progress
	}
	if !result.AlreadyComplete {
		if err := checkDisk(modelDir, estimate, last != nil); err != nil {
			return result, err
		}
		outcome, err = j.train(ctx, plan, store, last)
	}
	result.Pairs, result.CommitSeconds, result.Balance = outcome.Pairs, outcome.Committing.Seconds(), outcome.Balance
	if j.working = outcome.Working; len(outcome.Loss) > 0 {
		result.Loss = outcome.Loss[len(outcome.Loss)-1]
	}
	return result, err
}

func (j *job) train(ctx context.Context, plan partition.Plan, store *modelstore.Store, last *modelstore.Commit) (trainer.Outcome, error) {
	forward := partition.Leg{Graph: j.graph, Sampler: j.method.sampler(j.Settings), Walks: float64(j.Walks) / float64(j.Epochs)}
	legs := []partition.Leg{forward}
	if j.method.bothWays {
		backward := partition.Leg{Graph: j.graph, Sampler: sampler.Reversed{Sampler: forward.Sampler}}
		if !j.graph.Symmetric() {
			var err error
			if backward.Graph, err = j.transpose(ctx, store.Scratch()); err != nil {
				return trainer.Outcome{}, err
			}
			defer backward.Graph.Close()
			if plan, _, err = j.plan(backward.Graph); err != nil {
				return trainer.Outcome{}, err
			}
		}
		legs = append(legs, backward)
	}
	return trainer.Run(ctx, trainer.Config{
		Graph: j.graph, Legs: legs, SweepPairs: j.sweepPairs(j.size()), Sweeps: j.Epochs,
		Negatives: j.Negatives, Noise: j.method.noise, Rate: j.LearningRate, Seed: j.Seed,
		Init: j.init, CommitEvery: cmp.Or(j.CheckpointEvery, time.Minute), Settings: j.record().encode(),
	}, plan, store, last)
}

func (j *job) transpose(ctx context.Context, scratch string) (*csr.Graph, error) {
	path := filepath.Join(scratch, "transposed.csr")
	if err := convert.Transpose(ctx, j.graph, path, convert.Options{Memory: j.budget(), Threads: j.threads()}); err != nil {
		return nil, err
	}
	return csr.Open(path)
}
