package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"appooc/train"
)

// addTrainFlags adds the flags that every verb that trains or plans shares. The
// function that it returns gives their values, once they are parsed.
func addTrainFlags(cmd *cobra.Command) func() (train.Options, error) {
	var o train.Options
	flags := cmd.Flags()
	flags.StringVar(&o.Method, "method", "", "one of "+strings.Join(train.Methods(), ", ")+" (default app)")
	flags.IntVar(&o.Dim, "dim", 0, "values in each vector, 1 to 1024 (default 128)")
	flags.IntVar(&o.Samples, "samples", 0, "mean positive pairs per node over the whole run (default: by the graph's size)")
	flags.IntVar(&o.Epochs, "epochs", 0, "sweeps that the samples are spread over (default: by the samples)")
	flags.IntVar(&o.Negatives, "negatives", 0, "weight of the negatives against each positive pair, the paper's k (default 5)")
	flags.Float64Var(&o.LearningRate, "lr", 0, "first step size, which then adapts for each vector (default 0.02; 0.03 for deepwalk, node2vec)")
	flags.Uint64Var(&o.Seed, "seed", 0, "seed of all randomness")
	flags.Float64Var(&o.Restart, "restart", 0, "app, two-way: chance that a walk ends after each step (default 0.5)")
	flags.Float64Var(&o.P, "p", 0, "node2vec: return parameter (default 1)")
	flags.Float64Var(&o.Q, "q", 0, "node2vec: in-out parameter (default 1)")
	flags.IntVar(&o.Walks, "walks", 0, "deepwalk, node2vec: walks from each node, in place of --samples (default 10)")
	flags.IntVar(&o.WalkLength, "walk-length", 0, "deepwalk, node2vec: nodes in a walk (default 80)")
	flags.IntVar(&o.Window, "window", 0, "deepwalk, node2vec: most steps between the nodes of a pair (default 5)")
	_ = cmd.RegisterFlagCompletionFunc("method", cobra.FixedCompletions(train.Methods(), cobra.ShellCompDirectiveNoFileComp))
	memory, threads := addMemoryFlag(cmd), addThreadsFlag(cmd)
	return func() (train.Options, error) {
		o.Memory, o.Threads = *memory, *threads
		// The library would take a zero for "the default".
		for _, name := range []string{"dim", "samples", "epochs", "negatives", "lr", "restart", "p", "q", "walks", "walk-length", "window"} {
			if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "0" {
				return o, usagef("--%s must be above 0", name)
			}
		}
		return o, asUsage(o.Validate())
	}
}

// addRunFlags is addTrainFlags, with the flags for a model that is kept.
func addRunFlags(cmd *cobra.Command) func() (train.Options, error) {
	shared := addTrainFlags(cmd)
	init := cmd.Flags().String("init", "", "start from this older `MODEL`, matching nodes by name; its settings become the defaults")
	every := cmd.Flags().Duration("checkpoint-every", time.Minute, "most work to lose to an interruption; 0 commits after every sweep")
	return func() (train.Options, error) {
		o, err := shared()
		o.Init, o.CheckpointEvery = *init, *every
		switch {
		case *init == "" && cmd.Flags().Changed("init"):
			return o, usagef("--init needs the folder of a model")
		case *every < 0:
			return o, usagef("--checkpoint-every must not be negative")
		case *every == 0:
			o.CheckpointEvery = train.EverySweep
		}
		return o, err
	}
}

// asUsage makes a wrong option exit as wrong usage.
func asUsage(err error) error {
	if errors.As(err, new(*train.OptionError)) {
		return usageError{err}
	}
	return err
}
