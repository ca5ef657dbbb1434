package modelstore

import (
	"bytes"
	"fmt"
	"sort"

	"appooc/csr"
	"appooc/internal/disk"
)

func (c *Commit) textFrom(entry int) []byte { return c.names.data[c.textOffset(entry):] }

// cutLine returns the first line of text, or nil if there is none, and the rest.
func cutLine(text []byte) (line, rest []byte) {
	length, line, _ := splitLine(text, true)
	return line, text[length:]
}

// Name returns the name of a row.
func (c *Commit) Name(row int) (name string, err error) {
	if row < 0 || row >= int(c.Nodes) {
		return "", fmt.Errorf("%s: row %d is not among its %d rows", c.names.path, row, c.Nodes)
	}
	err = disk.Guard(c.names.path, func() error {
		var line []byte
		text := c.textFrom(row / indexStride)
		for range row%indexStride + 1 {
			if line, text = cutLine(text); line == nil {
				return c.tooFewNames()
			}
		}
		name = string(line)
		return nil
	})
	return name, err
}

// A Finder looks up names that come in ascending order. Each search starts
// where the last one ended, so many names cost one pass, or less.
type Finder struct {
	commit     *Commit
	row        int    // the first whose name is not below the last one sought
	line, rest []byte // that name, which is nil before any search, and the text after it
}

// Finder returns a Finder that stands before the first name.
func (c *Commit) Finder() *Finder { return &Finder{commit: c} }

// Row returns the row of a name, or -1 if there is none.
func (f *Finder) Row(name []byte) (found int, err error) {
	c := f.commit
	found = -1
	err = disk.Guard(c.names.path, func() error {
		if f.line == nil {
			f.leap(name, int(c.Nodes))
		}
		for f.line != nil && f.row+1 < int(c.Nodes) && csr.CompareNames(f.line, name) < 0 {
			if f.row++; f.row%indexStride == 0 {
				f.leap(name, 1)
			} else {
				f.line, f.rest = cutLine(f.rest)
			}
		}
		if f.line == nil {
			return c.tooFewNames()
		}
		if bytes.Equal(f.line, name) {
			found = f.row
		}
		return nil
	})
	return found, err
}

// leap moves on to the last index entry that does not start after name. It
// looks reach entries ahead, and twice as far each time that is too little.
func (f *Finder) leap(name []byte, reach int) {
	c := f.commit
	startsAfter := func(entry int) bool {
		line, _ := cutLine(c.textFrom(entry))
		return csr.CompareNames(line, name) > 0
	}
	entry, entries := f.row/indexStride, indexEntries(int(c.Nodes))
	for ; entry+reach < entries && !startsAfter(entry+reach); reach *= 2 {
		entry += reach
	}
	entry += sort.Search(min(reach, entries-entry)-1, func(i int) bool { return startsAfter(entry + i + 1) })
	f.row = entry * indexStride
	f.line, f.rest = cutLine(c.textFrom(entry))
}
