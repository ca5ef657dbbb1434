package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"appooc/internal/edgelist"
	"appooc/mmapemb"
)

// resultStream prints results too many to hold: as lines, or under --json as
// one object whose only member is a list.
type resultStream struct {
	*bufio.Writer
	json    *json.Encoder // nil for lines
	opening string
	items   int
}

func newResultStream(cmd *cobra.Command, member string) *resultStream {
	s := &resultStream{Writer: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)}
	if wantsJSON(cmd) {
		s.json, s.opening = json.NewEncoder(s.Writer), `{"`+member+`":[`
		s.json.SetEscapeHTML(false)
	}
	return s
}

// item adds a value to the JSON list.
func (s *resultStream) item(value any) error {
	if s.items++; s.items == 1 {
		s.WriteString(s.opening)
	} else {
		s.WriteByte(',')
	}
	return s.json.Encode(value)
}

// scoreLine returns the names and the score, with tabs between, for endLine.
func (s *resultStream) scoreLine(score float32, names ...string) []byte {
	line := s.AvailableBuffer()
	for _, name := range names {
		line = append(append(line, name...), '\t')
	}
	return strconv.AppendFloat(line, float64(score), 'g', -1, 32)
}

func (s *resultStream) endLine(line []byte) error {
	_, err := s.Write(append(line, '\n'))
	return err
}

// finish ends the output of work that returned err. After a failure the JSON
// stays open, so that nobody takes it for a whole result.
func (s *resultStream) finish(err error) error {
	if s.json != nil && err == nil {
		if s.items == 0 {
			s.WriteString(s.opening)
		}
		s.WriteString("]}\n")
	}
	return cmp.Or(err, s.Flush())
}

// nameBatch gathers names from a file, since looking many up at once is cheaper.
type nameBatch struct {
	model       *mmapemb.Model
	file        string // empty for the command line
	skipUnknown bool
	names       []string
	lines       []int
	text        strings.Builder // holds the names, in few allocations
}

// add reports whether the batch is now full.
func (b *nameBatch) add(line int, names ...[]byte) bool {
	// A batch may cost a pass over the model, so a large model gets large ones.
	const fewest, most, fullBytes = 1 << 14, 1 << 17, 4 << 20
	for _, name := range names {
		start := b.text.Len()
		b.text.Write(name)
		b.names, b.lines = append(b.names, b.text.String()[start:]), append(b.lines, line)
	}
	return len(b.names) >= min(max(b.model.Nodes()/2, fewest), most) || b.text.Len() >= fullBytes
}

// take empties the batch. Unknown names have row -1; unless they are to be
// skipped, the rows stop before the first, and the error names its place.
func (b *nameBatch) take() (names []string, rows []int, err error) {
	names, lines, size := b.names, b.lines, b.text.Len()
	b.names, b.lines = make([]string, 0, len(names)), lines[:0]
	b.text.Reset()
	b.text.Grow(size + size/16)
	rows, err = b.model.Rows(names)
	switch {
	case !errors.Is(err, mmapemb.ErrUnknownNode):
		return names, rows, err
	case b.skipUnknown:
		return names, rows, nil
	}
	rows = rows[:slices.Index(rows, -1)]
	if b.file != "" {
		err = fmt.Errorf("%s: line %d: %w (--skip-unknown leaves such nodes out)", edgelist.DisplayName(b.file), lines[len(rows)], err)
	}
	return names, rows, err
}

func isNodeOf(model *mmapemb.Model) func(name []byte) bool {
	return func(name []byte) bool {
		_, err := model.Row(string(name))
		return err == nil
	}
}

func warnSkipped(cmd *cobra.Command, count int, what string) {
	if count > 0 {
		cmd.PrintErrf("appooc: %s left out as unknown to the model: %d\n", what, count)
	}
}
