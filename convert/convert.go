// Package convert turns edge lists into graph files, within a memory budget.
//
// It is an external sort: names and edges that do not fit go to scratch files as sorted runs,
// which are merged. The bytes of the result depend only on the edges, not on their order,
// the budget or the threads. docs/convert.md has the details.
package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"appooc/csr"
	"appooc/internal/edgelist"
)

// InputOptions say how to read edge lists. The zero value lets each file speak for itself.
// These fields mirror the flags in docs/input.md:
//
//	Format, Separator, Header, Comments, Decimal, Source, Target, Weight string
//	Sessions, SessionColumn, ItemColumn, Nodes                           string
//	NoQuotes, Bipartite, SharedIDs, SkipBadLines                         bool
//	SkipLines                                                            int
//
// The other fields are for Files to set.
type InputOptions = edgelist.Options

// An Account says how edge lists were read.
type Account = edgelist.Account

// Options control a conversion. The zero value gives the defaults.
type Options struct {
	Input InputOptions
	// Undirected adds each edge both ways. If the input already lists every edge both ways,
	// with equal weights, those weights stay as they are.
	Undirected bool
	Memory     uint64 // bound on the process's peak resident set, at least MinMemory; 0 follows the machine
	Threads    int    // 0 means all cores
	TempDir    string // for scratch files; empty means the output's folder
}

// A Report describes a finished conversion.
type Report struct {
	Input          Account `json:"input"`
	Direction      string  `json:"direction"`        // directed, undirected or mixed
	ListedBothWays bool    `json:"listed_both_ways"` // so Options.Undirected had nothing to add
	Weighted       bool    `json:"weighted"`
	Nodes          uint32  `json:"nodes"`
	Edges          uint64  `json:"edges"`   // distinct ordered pairs
	Repeats        uint64  `json:"repeats"` // listed edges that only added weight to an earlier one
	SelfLoops      uint64  `json:"self_loops"`
	Sinks          uint32  `json:"sinks"`
	Bytes          uint64  `json:"bytes"`   // of the graph file
	Runs           int     `json:"runs"`    // that went to scratch files; 0 if all fitted in memory
	Resumed        bool    `json:"resumed"` // from the runs of an earlier attempt
	Seconds        float64 `json:"seconds"`
}

// Files converts edge lists to a graph at output, which appears whole or not at all.
// An input is a file, a folder of files, or "-" for standard input. Output may be an existing
// graph, but no other file with content.
//
// If the work is interrupted, or the disk fails or fills, its finished runs stay in the scratch
// folder, and a later call with the same inputs goes on from them.
func Files(ctx context.Context, inputs []string, output string, o Options) (Report, error) {
	p, err := newPlan(o)
	if err != nil {
		return Report{}, err
	}
	return p.files(ctx, inputs, output, o)
}

func (p plan) files(ctx context.Context, inputs []string, output string, o Options) (report Report, err error) {
	start := time.Now()
	if err := o.Input.Validate(); err != nil {
		return report, err
	}
	files, err := edgelist.Expand(inputs)
	if err != nil {
		return report, err
	}
	read := files
	if o.Input.Nodes != "" {
		read = append(slices.Clone(files), o.Input.Nodes)
	}
	job, err := describeJob(read, o)
	if err != nil {
		return report, err
	}
	w, err := openWorkspace(ctx, read, output, o.TempDir)
	if err != nil {
		return report, err
	}
	c := &conversion{sorter: sorter{ctx: ctx, plan: p, workspace: w, durable: job != ""}, options: o, saved: w.loadJournal(job)}
	defer func() {
		var keep map[string]bool
		if worthResuming(ctx, err) {
			keep = c.saved.files()
		}
		if keep != nil {
			err = fmt.Errorf("%w\nthe same command will resume from the sorted runs in %s", err, w.scratch)
		}
		if closeErr := w.close(keep); err == nil {
			err = closeErr
		}
	}()
	report, err = c.run(files)
	report.Seconds = time.Since(start).Seconds()
	return report, err
}

// worthResuming reports whether the same job could get past err: it was stopped, or the system
// failed it. Bad input and damaged scratch files would only fail again.
func worthResuming(ctx context.Context, err error) bool {
	_, system := errors.AsType[syscall.Errno](err)
	return err != nil && (system || ctx.Err() != nil)
}

// describe adds what the published graph says of itself.
func (r *Report) describe(path string) error {
	g, err := csr.Open(path)
	if err != nil {
		return err
	}
	r.Weighted, r.Nodes, r.Edges, r.Bytes = g.Weighted(), g.Nodes(), g.Edges(), g.Size()
	r.SelfLoops, r.Sinks = g.SelfLoops(), g.Sinks()
	return g.Close()
}
