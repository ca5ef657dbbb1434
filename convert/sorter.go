package convert

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/runfile"
	"appooc/progress"
)

// A run is a sorted part of the graph in scratch files. If it has a file of names, the ids in
// its edges are ranks in that file; otherwise they are the graph's. Ranks rise with ids,
// so a run stays sorted when it is renumbered.
type run struct {
	Names, Edges string
	Nodes        uint32 // in Names
	Longest      int    // of those names, in bytes
	Count        uint64 // of edges, repeats included
	Weighted     bool

	idMap string // a file of the graph's id for each rank, once the names are merged
}

// A sorter is an external sort from buffers to a graph file. Its context lasts as long as it does.
type sorter struct {
	ctx context.Context
	plan
	*workspace
	runs    []run
	durable bool // runs are synced, and kept until the end, so that the sort can resume
}

func scratchName(kind string) string { return kind + "-" + rand.Text() }

// writeNames makes a scratch file of the names that produce yields.
func (s *sorter) writeNames(durable bool, produce func(yield func([]byte) error) error) (string, error) {
	name := scratchName("names")
	out, err := runfile.CreateNames(s.ctx, s.path(name), spillBuffer)
	if err != nil {
		return "", err
	}
	defer out.Abort()
	if err := produce(out.AddName); err != nil {
		return "", err
	}
	return name, out.Finish(durable)
}

// writeEdges makes a scratch file of the edges, and records it in r.
func (s *sorter) writeEdges(r *run, durable bool, in stream) error {
	r.Edges = scratchName("edges")
	out, err := runfile.CreateEdges(s.ctx, s.path(r.Edges), spillBuffer)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := drain(in, func(keys []uint64, weights []float32) error {
		r.Count, r.Weighted = r.Count+uint64(len(keys)), weights != nil
		return out.AddEdges(keys, weights)
	}); err != nil {
		return err
	}
	return out.Finish(durable)
}

// spill turns a buffer of handles into a run.
func (s *sorter) spill(b *buffer) error {
	r, err := s.spillNames(b, s.durable)
	if err != nil {
		return err
	}
	return s.spillEdges(r, b)
}

// spillNames starts a run with the buffer's names, and leaves their ranks in its edges.
func (s *sorter) spillNames(b *buffer, durable bool) (r run, err error) {
	if err := b.rank(s.ctx, s.threads); err != nil {
		return r, err
	}
	r.Nodes, r.Longest = b.nodes, b.dictionary.longest
	r.Names, err = s.writeNames(durable, func(yield func([]byte) error) error { return b.eachName(s.ctx, yield) })
	return r, err
}

// spillEdges completes r with the buffer's edges.
func (s *sorter) spillEdges(r run, b *buffer) error {
	sorted, err := b.sortEdges(s.ctx, s.threads)
	if err == nil {
		err = s.writeEdges(&r, s.durable, streamOf(sorted))
	}
	if err == nil {
		s.runs = append(s.runs, r)
	}
	return err
}

// A content is what goes into a graph file. Its functions are called once each, in order.
type content struct {
	nodes uint32
	names func(yield func([]byte) error) error
	edges func(*csr.Writer) error
}

// publish makes the output appear, whole, or leaves it as it was.
func (s *sorter) publish(c content) error {
	return disk.PublishFile(s.ctx, s.output, func(file disk.File) error {
		w := csr.NewWriter(file, c.nodes)
		defer w.Abort()
		if err := c.names(w.AddName); err != nil {
			return err
		}
		if err := c.edges(w); err != nil {
			return err
		}
		if err := w.Finish(); err != nil {
			return err
		}
		// Hours may have passed since the first check.
		return checkOutput(nil, s.output)
	})
}

// addSorted sorts all the edges, which are in the runs or, if there are none, in b.
// It writes them with their repeats added up, and returns the number of repeats.
func (s *sorter) addSorted(w *csr.Writer, b *buffer, direction direction) (repeats uint64, err error) {
	write := func(p *pipeline, in stream, count uint64) error {
		task := progress.Start(s.ctx, "writing graph", "edges", count)
		defer task.End()
		sums := newAdder(counted(in, task), direction)
		err := drain(p.ahead(sums.next, true), w.AddEdges)
		if err == nil {
			repeats = sums.repeats
		}
		return err
	}
	if len(s.runs) > 0 {
		err = s.mergeEdges(write)
		return repeats, err
	}
	sorting := progress.Start(s.ctx, "sorting edges", "", 0)
	sorted, err := b.sortEdges(s.ctx, s.threads)
	if sorting.End(); err != nil {
		return 0, err
	}
	p := newPipeline(s.ctx)
	defer p.stop()
	err = write(p, streamOf(sorted), uint64(len(sorted.Keys)))
	return repeats, err
}

func counted(in stream, task *progress.Task) stream {
	return func() (edges, error) {
		block, err := in()
		task.Add(uint64(len(block.Keys)))
		return block, err
	}
}

// nameOverflow puts the names of its nodes on an overflowError.
func nameOverflow(err error, names func(yield func([]byte) error) error) error {
	edge, ok := errors.AsType[overflowError](err)
	if !ok {
		return err
	}
	var source, target string
	var id uint32
	if scanErr := names(func(name []byte) error {
		if id == edge.source {
			source = string(name)
		}
		if id == edge.target {
			target = string(name)
		}
		id++
		return nil
	}); scanErr != nil {
		return errors.Join(err, scanErr)
	}
	return fmt.Errorf("edge %q -> %q: %w", source, target, err)
}
