package modelstore

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"appooc/internal/disk"
	"appooc/internal/machine"
	"appooc/progress"
)

// scanBytes is about how much of a matrix a scan reads at a time.
const scanBytes = 2 << 20

// Verify checks what opening a commit leaves for later: every row, the order of
// the names, and the trainer's state. It keeps a few MiB resident.
func (c *Commit) Verify(ctx context.Context) error {
	task := progress.Start(ctx, "verify model", "rows", 2*uint64(c.Nodes))
	defer task.End()
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range []*MatrixFile{c.Source, c.Target} {
		group.Go(func() error {
			return m.eachBlock(ctx, func(row int, block []byte) error {
				task.Add(uint64(len(block) / m.rowSize()))
				if row%(releaseEvery/sumSize*BlockRows) == 0 {
					c.sums.release(0, len(c.sums.data))
				}
				if err := m.checkBlock(row, block); err != nil {
					return err
				}
				if at := firstNonFinite(block); at >= 0 {
					return disk.Corruptf(m.Path(), int64(m.offset(row)+at*valueSize), "row %d: %v", row+at/m.dim, ErrNotFinite)
				}
				return nil
			})
		})
	}
	group.Go(func() error {
		if err := c.reindex(ctx, io.Discard); err != nil || c.state.data == nil {
			return err
		}
		return c.state.verify(ctx, 0, len(c.state.data), c.Files.State.Hash)
	})
	return group.Wait()
}

// eachBlock reads the matrix in order, without verifying it.
func (m *MatrixFile) eachBlock(ctx context.Context, visit func(row int, block []byte) error) error {
	// Sixteen blocks are a whole number of pages at any dimension, which keeps reads direct.
	const alignedRows = 16 * BlockRows
	step := min(max(1, scanBytes/m.rowSize()/alignedRows)*alignedRows, m.nodes)
	// A direct read into a huge page is one request, not hundreds of scattered pages.
	buffer, err := machine.Alloc[byte](max(step*m.rowSize(), scanBytes), -1)
	if err != nil {
		return err
	}
	defer buffer.Free()
	return disk.Guard(m.Path(), func() error {
		for row := 0; row < m.nodes; {
			if err := ctx.Err(); err != nil {
				return err
			}
			raw := buffer.Data[:min(step, m.nodes-row)*m.rowSize()]
			if err := m.read(row, raw); err != nil {
				return err
			}
			for block := range slices.Chunk(raw, m.blockSize()) {
				if err := visit(row, block); err != nil {
					return err
				}
				row += BlockRows
			}
		}
		return nil
	})
}

func (m *MatrixFile) checkHeader() error {
	header := make([]byte, headerSize)
	if _, err := m.file.ReadAt(header, 0); err != nil {
		return err
	}
	if !bytes.Equal(header, m.header()) {
		return disk.Corruptf(m.Path(), 0, "the header is not that of a %d x %d float32 matrix from appooc", m.nodes, m.dim)
	}
	return nil
}

// sum returns the manifest's entry for the matrix.
func (m *MatrixFile) sum() fileSum {
	return fileSum{m.fileSize(), hashText(xxh3.Hash(machine.Bytes(m.sums)))}
}

func (m *MatrixFile) rebuildSums(ctx context.Context, want fileSum) error {
	err := m.eachBlock(ctx, func(row int, block []byte) error {
		m.sums[row/BlockRows] = blockSum(block)
		return nil
	})
	if err == nil && m.sum() != want {
		return mismatch(m.Path())
	}
	return err
}
