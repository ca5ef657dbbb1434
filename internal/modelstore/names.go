package modelstore

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"

	"appooc/csr"
	"appooc/internal/disk"
)

const (
	// indexStride is the number of names for each offset in nodes.idx.
	indexStride = 16
	offsetSize  = 8
)

func indexEntries(nodes int) int { return (nodes + indexStride - 1) / indexStride }

// encodeNames writes nodes.txt and nodes.idx. It checks what lookups rely on:
// that there is one line for each node, in ascending order.
func encodeNames(text, index io.Writer, nodes int, names iter.Seq[[]byte]) error {
	const chunk = 64 << 10
	lines, offsets := bufio.NewWriterSize(text, chunk), bufio.NewWriter(index)
	var previous []byte
	row, offset := 0, uint64(0)
	for name := range names {
		if hasReservedByte(name) {
			return fmt.Errorf("the name of row %d, %.80q, holds a tab, CR, LF or NUL", row, name)
		}
		if row > 0 && csr.CompareNames(previous[:len(previous)-1], name) >= 0 {
			return fmt.Errorf("the name of row %d, %.80q, is out of order", row, name)
		}
		if row%indexStride == 0 {
			if _, err := offsets.Write(binary.LittleEndian.AppendUint64(offsets.AvailableBuffer(), offset)); err != nil {
				return err
			}
		}
		previous = append(append(previous[:0], name...), '\n')
		if _, err := lines.Write(previous); err != nil {
			return err
		}
		row, offset = row+1, offset+uint64(len(previous))
	}
	if row != nodes {
		return fmt.Errorf("there are %d names for %d rows", row, nodes)
	}
	if err := lines.Flush(); err != nil {
		return err
	}
	return offsets.Flush()
}

func hasReservedByte(name []byte) bool {
	for _, c := range name {
		if c <= '\r' && (c == 0 || c == '\t' || c == '\n' || c == '\r') {
			return true
		}
	}
	return false
}

// Names yields the names in row order, keeping little resident. A name is valid
// until the next one. After an error it stops.
func (c *Commit) Names() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(c.names.scanAll(context.Background()))
		lines.Buffer(make([]byte, 64<<10), len(c.names.data)+1)
		lines.Split(splitLine)
		for range c.Nodes {
			if !lines.Scan() {
				err := lines.Err()
				if err == nil {
					err = c.tooFewNames()
				}
				yield(nil, err)
				return
			}
			if !yield(lines.Bytes(), nil) {
				return
			}
		}
	}
}

// splitLine differs from bufio.ScanLines in taking only whole lines, unchanged.
func splitLine(data []byte, _ bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}

func (c *Commit) tooFewNames() error {
	return disk.Corruptf(c.names.path, disk.NoOffset, "it does not hold a line for each of %d rows", c.Nodes)
}

// reindex derives nodes.idx from nodes.txt, and checks both against the manifest.
func (c *Commit) reindex(ctx context.Context, index io.Writer) error {
	var text, offsets summer
	var readErr error
	err := encodeNames(&text, io.MultiWriter(index, &offsets), int(c.Nodes), func(yield func([]byte) bool) {
		row := 0
		for name, err := range c.Names() {
			if row++; err == nil && row%4096 == 0 {
				err = ctx.Err()
			}
			if readErr = err; err != nil || !yield(name) {
				return
			}
		}
	})
	switch {
	case readErr != nil:
		return readErr
	case err != nil:
		return disk.Corruptf(c.names.path, disk.NoOffset, "%v", err)
	case text.sum() != c.Files.Names || offsets.sum() != c.Files.Index:
		return disk.Corruptf(c.names.path, disk.NoOffset, "its lines do not agree with %s", indexFile)
	}
	return nil
}

// textOffset returns where the names of an index entry start in nodes.txt.
func (c *Commit) textOffset(entry int) int {
	if entry*offsetSize >= len(c.index.data) {
		return len(c.names.data)
	}
	return int(min(binary.LittleEndian.Uint64(c.index.data[entry*offsetSize:]), uint64(len(c.names.data))))
}

// ReleaseNames takes all the names and their index out of the resident set.
func (c *Commit) ReleaseNames() {
	c.names.release(0, len(c.names.data))
	c.index.release(0, len(c.index.data))
}
