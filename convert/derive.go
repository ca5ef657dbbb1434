package convert

import (
	"cmp"
	"context"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/progress"
)

// Transpose writes g with every edge turned round. Nodes keep their ids and names.
// Of the options it uses Memory, Threads and TempDir.
func Transpose(ctx context.Context, g *csr.Graph, output string, o Options) error {
	p, err := newPlan(o)
	if err != nil {
		return err
	}
	return p.transpose(ctx, g, output, o)
}

func (p plan) transpose(ctx context.Context, g *csr.Graph, output string, o Options) error {
	return p.derive(ctx, g, output, o, func(s *sorter, w *csr.Writer) error { return s.addTransposed(w, g) })
}

// Filter writes g with only the edges that keep accepts. Nodes keep their ids and names.
// It calls keep once for each edge, in order. Of the options it uses Memory and TempDir.
func Filter(ctx context.Context, g *csr.Graph, output string, keep func(u, v uint32) bool, o Options) error {
	p, err := newPlan(o)
	if err != nil {
		return err
	}
	return p.derive(ctx, g, output, o, func(_ *sorter, w *csr.Writer) error {
		kept := func(e csr.Edge) (uint64, bool) { return csr.Key(e.Source, e.Target), keep(e.Source, e.Target) }
		return eachBlock(ctx, "filtering graph", g, kept, func(block edges) error { return w.AddEdges(block.Keys, block.Values) })
	})
}

// derive publishes a graph with the names of g and the edges that add writes.
func (p plan) derive(ctx context.Context, g *csr.Graph, output string, o Options,
	add func(*sorter, *csr.Writer) error) (err error) {
	space, err := openWorkspace(ctx, []string{g.Path()}, output, o.TempDir)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := space.close(nil); err == nil {
			err = closeErr
		}
	}()
	if err := space.removeExcept(nil); err != nil {
		return err
	}
	s := &sorter{ctx: ctx, plan: p, workspace: space}
	names := func(yield func([]byte) error) error {
		return disk.Guard(g.Path(), func() error {
			for name := range g.Names() {
				if err := cmp.Or(ctx.Err(), yield(name)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return s.publish(content{g.Nodes(), names, func(w *csr.Writer) error { return add(s, w) }})
}

// eachBlock scans g, and passes on the edges that rekey accepts, under the keys that it gives.
func eachBlock(ctx context.Context, phase string, g *csr.Graph, rekey func(csr.Edge) (uint64, bool), use func(edges) error) error {
	task := progress.Start(ctx, phase, "edges", g.Edges())
	defer task.End()
	block := newBlock(blockEdges, g.Weighted())
	var scanned, kept int
	flush := func() error {
		task.Add(uint64(scanned))
		full := block.Slice(0, kept)
		scanned, kept = 0, 0
		return cmp.Or(ctx.Err(), use(full))
	}
	return disk.Guard(g.Path(), func() error {
		for e := range g.All() {
			if key, ok := rekey(e); ok {
				if block.Keys[kept] = key; block.Values != nil {
					block.Values[kept] = e.Weight
				}
				kept++
			}
			if scanned++; scanned == blockEdges {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return flush()
	})
}

func (s *sorter) addTransposed(w *csr.Writer, g *csr.Graph) error {
	b, err := newBuffer(s.runMemory)
	if err != nil {
		return err
	}
	defer b.free()
	spill := func() error {
		defer s.returnGarbage()
		err := s.spillEdges(run{}, b)
		b.edges = 0
		return err
	}
	b.weighted = g.Weighted()
	reversed := func(e csr.Edge) (uint64, bool) { return csr.Key(e.Target, e.Source), true }
	if err := eachBlock(s.ctx, "transposing graph", g, reversed, func(block edges) error {
		if !b.plus(load{edges: len(block.Keys)}).fits(s.runMemory) {
			if err := spill(); err != nil {
				return err
			}
		}
		b.edges += b.Slice(b.edges, b.edges+len(block.Keys)).CopyFrom(block)
		return nil
	}); err != nil {
		return err
	}
	if len(s.runs) > 0 {
		if err := spill(); err != nil {
			return err
		}
		b.free()
	}
	_, err = s.addSorted(w, b, directed)
	return err
}
