package convert

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"appooc/csr"
	"appooc/internal/edgelist"
	"appooc/progress"
)

const (
	// checkpointEvery bounds the reading that is lost when a large buffer fills slowly.
	checkpointEvery = 2 * time.Minute
	// maxUnsavedRuns bounds it when small buffers fill between the reader's chances to stop.
	maxUnsavedRuns = 4
)

// A conversion is one call of Files.
type conversion struct {
	sorter
	options   Options
	collector *collector

	saved       journal // as it is on disk
	savedAt     time.Time
	unsavedRuns atomic.Int64
}

func (c *conversion) run(files []string) (report Report, err error) {
	if err := c.removeExcept(c.saved.files()); err != nil {
		return report, err
	}
	c.runs, c.savedAt = slices.Clone(c.saved.Runs), time.Now()
	report.Resumed = len(c.runs) > 0
	c.collector, err = newCollector(c.plan, c.options.Undirected, func(b *buffer) error {
		c.unsavedRuns.Add(1)
		return c.spill(b)
	})
	if err != nil {
		return report, err
	}
	defer c.collector.free()
	c.collector.balance.Store(c.saved.Balance)

	if report.Input, err = c.read(files); err != nil {
		return report, err
	}
	if err := report.Input.Check(); err != nil {
		return report, fmt.Errorf("%s: %w", describeFiles(files), err)
	}
	direction := c.direction(report.Input)
	report.Direction, report.ListedBothWays, report.Runs = report.Input.Direction(), direction == doubled, len(c.runs)
	if c.options.Undirected {
		report.Direction = "undirected"
	}
	if report.Repeats, err = c.write(direction); err != nil {
		return report, err
	}
	err = report.describe(c.output)
	return report, err
}

func describeFiles(files []string) string {
	if len(files) == 1 {
		return edgelist.DisplayName(files[0])
	}
	return fmt.Sprintf("%d files", len(files))
}

func (c *conversion) direction(input Account) direction {
	switch {
	case c.options.Undirected && input.Undirected == 0 && c.collector.balance.Load() == 0:
		return doubled
	case c.options.Undirected || input.Undirected == input.Edges:
		return mirrored
	}
	return directed
}

// read collects the input that the journal does not cover. Afterwards it is all in the
// collector's buffer, or all in runs.
func (c *conversion) read(files []string) (Account, error) {
	o := c.options.Input
	o.Threads, o.Memory, o.TempDir = c.threads, uint64(c.readerMemory), c.scratch
	o = edgelist.Survey(c.ctx, files, o)
	at := c.saved
	o.CheckpointDue = c.checkpointDue
	o.Checkpoint = func(position edgelist.Position) error {
		at.Position = position
		return c.checkpoint(at)
	}
	var edges *progress.Task // counted where the size is unknown
	if size, known := totalSize(files); known {
		o.Progress = progress.Start(c.ctx, "reading", "bytes", size)
		defer o.Progress.End()
		done, _ := totalSize(files[:at.FilesDone])
		o.Progress.Skip(done)
	} else {
		edges = progress.Start(c.ctx, "reading", "edges", 0)
		defer edges.End()
	}
	emit := func(worker int, b *edgelist.Batch) error {
		edges.Add(uint64(len(b.SourceIDs) + len(b.Sources)))
		return c.collector.emit(worker, b)
	}
	if len(at.Runs) == 0 {
		account, err := edgelist.ReadNodes(c.ctx, o, emit)
		if err != nil {
			return Account{}, err
		}
		at.Account.Merge(account)
	}
	for at.FilesDone < len(files) {
		o.Resume = at.Position
		account, err := edgelist.Read(c.ctx, files[at.FilesDone], o, emit)
		if err != nil {
			return Account{}, err
		}
		at.Account.Merge(account)
		at.FilesDone, at.Position = at.FilesDone+1, edgelist.Position{}
		if last := at.FilesDone == len(files); last && len(c.runs) > 0 || !last && c.checkpointDue() {
			if err := c.checkpoint(at); err != nil {
				return Account{}, err
			}
		}
	}
	return at.Account, nil
}

// totalSize reports false if one of the files is a pipe.
func totalSize(files []string) (size uint64, known bool) {
	for _, file := range files {
		info, err := statInput(file)
		if err != nil || file == "-" || !info.Mode().IsRegular() {
			return 0, false
		}
		size += uint64(info.Size())
	}
	return size, true
}

func (c *conversion) checkpointDue() bool {
	return c.durable && (c.collector.nearlyFull() || c.unsavedRuns.Load() >= maxUnsavedRuns ||
		time.Since(c.savedAt) >= checkpointEvery)
}

// checkpoint spills the buffer, and records that the runs hold the input up to at.
func (c *conversion) checkpoint(at journal) error {
	if err := c.collector.flush(); err != nil || !c.durable {
		return err
	}
	at.Runs, at.Balance = slices.Clone(c.runs), c.collector.balance.Load()
	if err := c.saveJournal(c.ctx, at); err != nil {
		return err
	}
	c.saved, c.savedAt = at, time.Now()
	c.unsavedRuns.Store(0)
	return nil
}

// write publishes the graph, and returns the number of repeated edges.
func (c *conversion) write(direction direction) (repeats uint64, err error) {
	b := c.collector.buffer
	all, err := c.graphNames(b)
	if err != nil {
		return 0, err
	}
	names := func(yield func([]byte) error) error { return c.eachNameIn(all.Names, yield) }
	err = c.publish(content{nodes: all.Nodes, names: names, edges: func(w *csr.Writer) error {
		repeats, err = c.addSorted(w, b, direction)
		return err
	}})
	return repeats, nameOverflow(err, names)
}

// graphNames writes the names of the whole graph to a scratch file.
func (c *conversion) graphNames(b *buffer) (run, error) {
	if len(c.runs) == 0 {
		defer progress.Start(c.ctx, "sorting names", "", 0).End()
		return c.spillNames(b, false)
	}
	all, err := c.mergeNames(c.runs)
	for i := range c.runs {
		if err == nil && c.runs[i].Nodes == all.Nodes { // its ranks are the graph's ids
			err, c.runs[i].idMap = c.remove(c.runs[i].idMap), ""
		}
	}
	return all, err
}
