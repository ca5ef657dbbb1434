package modelstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	"appooc/internal/disk"
	"appooc/internal/machine"
)

// Commit is one published state of a model, open for reading. It stays whole
// when the writer moves on, and holds its disk space until it is closed.
type Commit struct {
	Manifest
	Source, Target *MatrixFile

	ctx                       context.Context
	names, index, sums, state *blob
	hints                     hints
	closing                   sync.Once
}

// OpenCommit opens the current commit of dir, without the writer's lock. It
// verifies the manifest, the names and the tables at once, and rows as they are read.
func OpenCommit(ctx context.Context, dir string) (*Commit, error) {
	c, err := inCurrent(dir, func(folder string) (*Commit, error) { return openFiles(ctx, folder, folder == dir) })
	if err != nil {
		return nil, err
	}
	if err := c.checkTables(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// openFiles opens every file before it reads any, so that a writer can hardly
// overtake it. A plain copy may lack the files that only appooc reads.
func openFiles(ctx context.Context, folder string, isCopy bool) (*Commit, error) {
	manifest, err := readManifest(disk.From(ctx), folder)
	if err != nil {
		return nil, err
	}
	c, shape := &Commit{Manifest: manifest, ctx: ctx}, manifest.shape()
	open := func(name string, size int64, optional bool) (b *blob) {
		path := filepath.Join(folder, name)
		if err == nil {
			b, err = mapBlob(path, size)
			if optional && errors.Is(err, fs.ErrNotExist) {
				b, err = &blob{path: path}, nil
			}
		}
		return b
	}
	openMatrix := func(name string) *MatrixFile {
		m := &MatrixFile{shape: shape, mapped: open(name, shape.fileSize(), false)}
		if err == nil {
			m.file, err = disk.From(ctx).Open(m.mapped.path)
		}
		if err != nil {
			m.mapped.close()
			return nil
		}
		m.verified = make([]atomic.Uint64, shape.blocks()/64+1)
		return m
	}
	c.Source, c.Target = openMatrix(sourceFile), openMatrix(targetFile)
	c.names = open(namesFile, c.Files.Names.Size, false)
	c.index = open(indexFile, int64(indexEntries(shape.nodes)*offsetSize), isCopy)
	c.sums = open(sumsFile, int64(2*shape.sumsSize()), isCopy)
	c.state = &blob{path: filepath.Join(folder, stateFile)}
	if c.Files.State.Size != 0 {
		c.state = open(stateFile, c.Files.State.Size, isCopy)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.viewSums()
	return c, nil
}

func (c *Commit) viewSums() {
	if c.sums.data != nil {
		sums := machine.Cast[uint64](c.sums.data)
		c.Source.sums, c.Target.sums = sums[:len(sums)/2], sums[len(sums)/2:]
	}
}

// checkTables verifies all but the rows and the trainer's state, and derives
// the tables that a copy left out.
func (c *Commit) checkTables() error {
	for _, m := range []*MatrixFile{c.Source, c.Target} {
		if err := m.checkHeader(); err != nil {
			return err
		}
	}
	if err := c.names.verify(c.ctx, 0, len(c.names.data), c.Files.Names.Hash); err != nil {
		return err
	}
	if c.index.data == nil {
		var index bytes.Buffer
		if err := c.reindex(c.ctx, &index); err != nil {
			return err
		}
		c.index.data = index.Bytes()
	}
	if err := c.index.verify(c.ctx, 0, len(c.index.data), c.Files.Index.Hash); err != nil {
		return err
	}
	if c.sums.data == nil {
		return c.rebuildSums()
	}
	half := len(c.sums.data) / 2
	if err := c.sums.verify(c.ctx, 0, half, c.Files.Source.Hash); err != nil {
		return err
	}
	return c.sums.verify(c.ctx, half, half, c.Files.Target.Hash)
}

func (c *Commit) rebuildSums() error {
	c.sums.data = machine.Bytes(make([]uint64, 2*c.Source.blocks()))
	c.viewSums()
	if err := c.Source.rebuildSums(c.ctx, c.Files.Source); err != nil {
		return err
	}
	return c.Target.rebuildSums(c.ctx, c.Files.Target)
}

// State returns the verified bytes that the trainer stored with the commit.
// Close the reader before the commit.
func (c *Commit) State() (io.ReadCloser, error) {
	if c.Files.State.Size != 0 {
		if c.state.data == nil {
			return nil, fmt.Errorf("%s: %w: to train on from a copy, copy all of the original's %s/", c.state.path, fs.ErrNotExist, currentLink)
		}
		if err := c.state.verify(c.ctx, 0, len(c.state.data), c.Files.State.Hash); err != nil {
			return nil, err
		}
	}
	return c.state.scanAll(c.ctx), nil
}

// Release takes the mapped pages of some rows, and of their names, out of the
// resident set.
func (c *Commit) Release(first, count int) {
	first, end := max(first, 0), min(first+count, int(c.Nodes))
	if first >= end {
		return
	}
	for side, m := range []*MatrixFile{c.Source, c.Target} {
		m.mapped.release(m.offset(first), m.offset(end)-m.offset(first))
		c.sums.release(side*m.sumsSize()+first/BlockRows*sumSize, (count/BlockRows+1)*sumSize)
	}
	firstEntry, endEntry := first/indexStride, indexEntries(end)
	_ = disk.Guard(c.index.path, func() error { // a fault will show again when a name is read
		start := c.textOffset(firstEntry)
		c.names.release(start, c.textOffset(endEntry)-start)
		return nil
	})
	c.index.release(firstEntry*offsetSize, (endEntry-firstEntry+1)*offsetSize)
}

// Close frees the commit. Further calls do nothing.
func (c *Commit) Close() (err error) {
	c.closing.Do(func() {
		err = errors.Join(c.Source.close(), c.Target.close(), c.names.close(), c.index.close(), c.sums.close(), c.state.close())
	})
	return err
}
