package edgelist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// readNames passes each name in a list of nodes to each, in order, with its line number. The file has a name on each line,
// spaces and all, or is a table whose id column, or else first column, holds the names. A header is skipped.
// It returns notes on the lines that it passed over, since any of them could be a name.
func readNames(ctx context.Context, file string, each func(line int, name []byte) error) (notes []string, err error) {
	var l *layout
	var comments Sighting
	err = readRows(ctx, file, func(s *sample) (*layout, error) {
		l = sniffNames(s)
		fromTop := *l
		fromTop.first = s.start
		return &fromTop, nil
	}, func(comment []byte, _ [][]byte) bool {
		comments.see(comment)
		return false
	}, func(line int, fields [][]byte) error {
		if line <= l.first.Line {
			notes = append(notes, fmt.Sprintf("%s: header skipped: %s; if it is a node, put a line \"name\" above it",
				DisplayName(file), show(l.headerLine)))
			return nil
		}
		err := errors.New("is missing")
		if l.source < len(fields) && len(fields[l.source]) > 0 {
			err = checkBytes(fields[l.source])
		}
		if err != nil {
			return &LineError{File: DisplayName(file), Unit: "line", Line: line, Cause: fmt.Errorf("the name %w", err)}
		}
		return each(line, fields[l.source])
	})
	if comments.Count > 0 {
		notes = append(notes, fmt.Sprintf("%s: comments skipped: %d, first %s; a name in double quotes is never a comment",
			DisplayName(file), comments.Count, comments.First))
	}
	return notes, err
}

// ReadNodes passes the names in the file o.Nodes, if there is one, to emit as worker 0. Its account has only notes.
func ReadNodes(ctx context.Context, o Options, emit func(worker int, b *Batch) error) (Account, error) {
	if o.Nodes == "" {
		return Account{}, nil
	}
	out := collector{emit: func(b *Batch) error { return emit(0, b) }}
	notes, err := readNames(ctx, o.Nodes, func(_ int, name []byte) error {
		out.addNode(out.keep("", name))
		out.flushIfFull()
		return out.failure
	})
	if err != nil {
		return Account{}, err
	}
	out.flush()
	return Account{Notes: notes}, out.failure
}

func sniffNames(s *sample) *layout {
	d := s.findDialect(Options{})
	d.attributes = false
	rows := s.settleMarks(d)
	l := &layout{dialect: *d, first: s.start}
	if len(rows) == 0 {
		return l
	}
	first, below := rows[0], rows[1:]
	named := columnFor(first.fields, nodeWords)
	headed := len(below) > 0 && (named != absent && (d.sep != blank || all(first.fields, isHeaderWord)) ||
		len(first.cell(0)) > 1 && isHeaderWord(first.cell(0)) && !hasDigit(first.cell(0)) && most(cells(below, 0), hasDigit))
	if headed {
		l.first, l.headerLine, l.source, rows = first.after, first.text, max(named, 0), below
	}
	// A space, or a comma before one, is part of a name unless the names are numbers.
	isProse := func(r row) bool {
		return len(r.fields) == 1 || !isNumber(r.cell(0)) && (d.sep == blank || strings.Contains(r.text, ", "))
	}
	if d.sep != '\t' && d.sep != ctrlA && (headed && first.width() == 1 || !headed && slices.ContainsFunc(rows, isProse)) {
		l.sep = noSep
	}
	return l
}

// readRows passes the fields of each row of a text table to each, in order, with its line number. It asks isData about
// each comment, giving it the fields if the line can be split. The fields are valid only during the call.
func readRows(ctx context.Context, file string, settle func(*sample) (*layout, error), isData func(comment []byte, fields [][]byte) bool,
	each func(int, [][]byte) error) error {
	o := Options{Memory: 1 << 30} // only a decompressor's window can come near it
	in, err := open(ctx, file, o)
	if err != nil {
		return err
	}
	defer in.close()
	if in.parquet {
		return in.wrap(errors.New("this is Parquet, where a text table is needed"))
	}
	l, err := settle(newSample(in.head, in.whole, 0))
	if err != nil {
		return in.wrap(err)
	}
	src := newTextSource(in, l, o)
	at, err := src.start(Position{})
	if err != nil {
		return in.wrap(err)
	}
	var c chunk
	var fields [][]byte
	split := splitter{dialect: &l.dialect}
	for {
		err := src.fill(&c, func() error { return nil })
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == io.EOF:
			return nil
		case err != nil:
			return in.wrap(lineErrorf(at.Line+1, "%w", err))
		}
		r := newRecords(&l.dialect, c.data, true)
		for line := at.Line + 1; ; line = at.Line + r.lines + 1 {
			record, ok := r.next()
			if !ok {
				break
			}
			if len(bytes.TrimSpace(record)) == 0 {
				continue
			}
			if fields, err = split.split(fields[:0], record); len(fields) > maxColumns {
				err = fmt.Errorf("more than %d columns", maxColumns)
			}
			n := filled(fields)
			if err != nil {
				n = 0
			}
			if l.isComment(record) && !isData(record, fields[:n]) {
				continue
			}
			if err != nil {
				return in.wrap(lineErrorf(line, "%w", err))
			}
			if n > 0 {
				if err := each(line, fields[:n]); err != nil {
					return err
				}
			}
		}
		at.Line += r.lines
	}
}
