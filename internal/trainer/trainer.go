// Package trainer fits the vectors: a start, then sweeps of walks and updates,
// with commits in between.
//
// Every stage takes its randomness from the seed and its own number, and all
// that one stage hands to the next is in the commit. So a resumed run gives the
// bytes of an uninterrupted one.
package trainer

import (
	"context"
	"encoding/json"
	"time"

	"appooc/csr"
	"appooc/internal/modelstore"
	"appooc/internal/random"
	"appooc/partition"
	"appooc/progress"
)

// Config is a run, with every default resolved.
type Config struct {
	Graph *csr.Graph
	// Legs gives each leg's Graph and Sampler, and its Walks in one sweep.
	// Where Walks is 0, the legs share SweepPairs equally.
	Legs       []partition.Leg
	SweepPairs uint64
	Sweeps     int
	Negatives  int
	Noise      Noise
	Rate       float64
	Seed       uint64
	// Init is the model to start from, or nil to start by propagation.
	Init *modelstore.Commit
	// CommitEvery is the most work to lose, where sweeps are shorter than that.
	CommitEvery time.Duration
	Settings    json.RawMessage
}

// Outcome is what a run did.
type Outcome struct {
	modelstore.Progress
	// Committing is the time that commits took, and Working the time that the workers had work.
	Committing, Working time.Duration
	// Balance is the workers' mean load as a share of the busiest one's.
	Balance float64
}

// Each use of randomness has a stream of its own.
const (
	seedWalks uint64 = iota
	seedPilot
	seedStart
	seedJitter
	seedNoise
)

type trainer struct {
	Config
	*partition.Schedule
	store   *modelstore.Store
	last    *modelstore.Commit
	draft   *modelstore.Draft
	workers []*worker
	outcome Outcome
}

// Run trains from last, or from the start if that is nil, and closes last.
func Run(ctx context.Context, config Config, plan partition.Plan, store *modelstore.Store, last *modelstore.Commit) (Outcome, error) {
	t := &trainer{Config: config, store: store, last: last}
	defer t.closeLast()
	var err error
	if t.Schedule, err = partition.NewSchedule(ctx, plan, store.Scratch()); err != nil {
		return Outcome{}, err
	}
	defer t.Close()
	for range t.Workers {
		t.workers = append(t.workers, new(worker))
	}
	err = t.run(ctx)
	t.outcome.Balance, t.outcome.Working = balance(t.workers), t.Working()
	return t.outcome, err
}

func (t *trainer) run(ctx context.Context) error {
	state := &t.outcome.Progress
	state.Stages = 1 + t.Sweeps
	if t.last != nil {
		if err := t.restore(ctx); err != nil {
			return err
		}
	}
	if err := t.calibrate(ctx); err != nil {
		return err
	}
	var task *progress.Task
	defer func() { task.End() }()
	for committed := time.Now(); state.Stage < state.Stages; {
		began := time.Now()
		err := t.openDraft()
		switch {
		case err != nil:
		case state.Stage == 0 && t.Init != nil:
			err = t.startFromModel(ctx)
		case state.Stage == 0:
			err = t.startByPropagation(ctx)
		default:
			if task == nil {
				task = progress.Start(ctx, "training", "pairs", t.SweepPairs*uint64(t.Sweeps))
				task.Skip(state.Pairs)
			}
			err = t.sweep(ctx, state.Stage-1, task)
		}
		if err != nil {
			return err
		}
		// Commit now if another stage like this one would overrun the interval.
		if state.Stage++; state.Stage == state.Stages || time.Since(committed)+time.Since(began) >= t.CommitEvery {
			if err := t.commit(ctx); err != nil {
				return err
			}
			committed = time.Now()
		}
	}
	return nil
}

func (t *trainer) seed(keys ...uint64) uint64 {
	return uint64(random.New(append(keys, t.Seed)...))
}

// calibrate finds how many walks give the pairs asked for. That depends on
// dead ends, so it takes a short trial.
func (t *trainer) calibrate(ctx context.Context) error {
	const trialWalks = 1 << 15 // measures pairs per walk to about 0.5%
	for i := range t.Legs {
		leg := &t.Legs[i]
		if leg.Seed = t.seed(seedWalks, uint64(i)); leg.Walks > 0 {
			continue
		}
		shares, err := t.TotalShare(ctx, *leg)
		if err != nil {
			return err
		}
		if shares == 0 {
			continue
		}
		trial := partition.Leg{Graph: leg.Graph, Sampler: leg.Sampler, Walks: trialWalks / shares, Seed: t.seed(seedPilot)}
		pairs, err := t.CountPairs(ctx, trial)
		if err != nil {
			return err
		}
		leg.Walks = trial.Walks * float64(t.SweepPairs) / float64(len(t.Legs)) / float64(max(pairs, 1))
	}
	return nil
}
