package edgelist

import (
	"context"
	"io"
	"sync"
)

const (
	chunkSize       = 256 << 10 // fits a core's cache
	chunksPerWorker = 3
	padding         = 40 // spare bytes after a chunk, so that numbers are read a word at a time
)

// chunk is a run of whole rows, and then what a parser found in it.
type chunk struct {
	data []byte
	end  int64 // Position.Offset after it
	done chan struct{}

	lines   int
	tally   Tally
	bad     error // about the first bad row
	badLine int   // from 1 within the chunk
	failure error // from emit
	runs    []byte
}

// pipeline reads and decompresses on one goroutine and parses on the others. It retires chunks in the order of the
// file, so that line numbers, the first error and the order of clicks do not depend on timing.
type pipeline struct {
	in      *input
	l       *layout
	o       Options
	parsers []*parser
	linker  *linker // for clickRows

	ring            []chunk
	issued, retired int
	at              Position // after the retired chunks
	err             error    // from the first chunk that failed
}

func newPipeline(r *reader, in *input, l *layout) *pipeline {
	p := &pipeline{in: in, l: l, o: r.o}
	sides := newSideWatch(l, r.o)
	for worker := range r.o.workers() {
		emit := r.emitAs(worker)
		p.parsers = append(p.parsers, newParser(l, r.o.SkipBadLines, func(b *Batch) error {
			if err := sides.check(b); err != nil {
				return in.wrap(err)
			}
			return emit(b)
		}))
	}
	p.ring = make([]chunk, chunksPerWorker*len(p.parsers))
	if l.shape == clickRows {
		p.linker = r.linker
		p.ring = p.ring[:len(p.parsers)+1] // leaves room for the runs
	}
	for i := range p.ring {
		p.ring[i].done = make(chan struct{}, 1)
	}
	return p
}

func (p *pipeline) run(ctx context.Context, src source) (_ Tally, err error) {
	if p.at, err = src.start(p.o.Resume); err != nil {
		return Tally{}, p.in.wrap(err)
	}
	if p.o.Resume.Offset > 0 {
		p.o.Progress.Skip(p.in.advance(src.consumed()))
	}
	work := make(chan *chunk, len(p.ring))
	var workers sync.WaitGroup
	for _, parser := range p.parsers {
		workers.Go(func() {
			for c := range work {
				parser.parse(c)
				c.done <- struct{}{}
			}
		})
	}
	err = p.feed(ctx, src, work)
	close(work)
	workers.Wait()
	if err == nil && p.l.matrix != nil {
		err = p.finishMatrix(ctx)
	}
	if err == nil {
		p.o.Progress.Add(p.in.advance(p.in.size))
	}
	return p.at.Tally, err
}

func (p *pipeline) feed(ctx context.Context, src source, work chan<- *chunk) error {
	drain := func() error { return p.retire(0) }
	for {
		if err := p.retire(len(p.ring) - 1); err != nil {
			return err
		}
		c := &p.ring[p.issued%len(p.ring)]
		err := src.fill(c, drain)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			if earlier := drain(); earlier != nil || err == io.EOF {
				return earlier
			}
			return p.errorAt(1, err)
		}
		p.issued++
		work <- c
		p.o.Progress.Add(p.in.advance(src.consumed()))
		if err := p.checkpoint(); err != nil {
			return err
		}
	}
}

func (p *pipeline) checkpoint() error {
	if p.o.Checkpoint == nil || p.o.CheckpointDue == nil || !p.in.regular || p.linker != nil || !p.o.CheckpointDue() {
		return nil
	}
	if err := p.retire(0); err != nil {
		return err
	}
	return p.o.Checkpoint(p.at)
}

// retire waits for the oldest chunks until at most pending are out.
func (p *pipeline) retire(pending int) error {
	for p.err == nil && p.issued-p.retired > pending {
		c := &p.ring[p.retired%len(p.ring)]
		<-c.done
		p.retired++
		p.err = p.absorb(c)
		if cap(c.data) > 2*chunkSize {
			c.data = nil // it held a long line
		}
	}
	return p.err
}

func (p *pipeline) absorb(c *chunk) error {
	if c.failure != nil {
		return c.failure
	}
	if c.bad != nil {
		err := p.errorAt(c.badLine, c.bad)
		if !p.o.SkipBadLines {
			return err
		}
		c.tally.FirstSkipped = err.Error()
	}
	p.at.Tally.add(c.tally)
	p.at.Offset = c.end
	p.at.Line += c.lines
	if p.linker != nil {
		return p.linker.addRuns(c.runs)
	}
	return nil
}

// errorAt places an error some lines after the retired chunks.
func (p *pipeline) errorAt(line int, cause error) error {
	unit := "line"
	if p.l.parquet {
		unit = "row"
	}
	return &LineError{File: p.in.name, Unit: unit, Line: p.at.Line + line, Cause: cause}
}

// finishMatrix does what has to wait for the end of a Matrix Market file.
func (p *pipeline) finishMatrix(ctx context.Context) error {
	if err := p.l.matrix.checkEntries(p.at.Tally); err != nil {
		return p.errorAt(0, err)
	}
	return p.l.matrix.emitNodes(ctx, &p.parsers[0].collector)
}
