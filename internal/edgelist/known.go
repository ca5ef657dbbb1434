package edgelist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// KnownNames reads a list of nodes for a caller that can tell which names exist. A line that is exactly such a name is that name,
// even if it looks like a comment, a header or a row of a table.
func KnownNames(ctx context.Context, file string, exists func(name []byte) bool, each func(line int, name []byte) error) error {
	r := knownReader{sniff: func(s *sample) (*layout, error) { return sniffNames(s), nil }}
	return r.read(ctx, file, func(line int, text []byte) error {
		fields, err := r.fields(line, text)
		isUsual := err == nil && len(fields) == 1 && bytes.Equal(fields[0], text)
		switch column := r.layout.source; {
		case isUsual || exists(text):
			return each(line, text)
		case err == nil && len(fields) == 0:
			return nil
		case err == nil && column < len(fields):
			return each(line, fields[column])
		}
		return r.lineError(line, err, "the name is missing")
	})
}

// KnownPairs is KnownNames for pairs. It finds their columns as Read does.
func KnownPairs(ctx context.Context, file string, exists func(name []byte) bool, each func(line int, source, target []byte) error) error {
	r := knownReader{sniff: func(s *sample) (*layout, error) { return sniffPairs(s, exists) }}
	return r.read(ctx, file, func(line int, text []byte) error {
		source, target := r.layout.source, r.layout.target
		fields, err := r.fields(line, text)
		left, rest, tabbed := bytes.Cut(text, []byte{'\t'})
		right, _, _ := bytes.Cut(rest, []byte{'\t'})
		isUsual := err == nil && len(fields) >= 2 && bytes.Equal(fields[0], left) && bytes.Equal(fields[1], right)
		if tabbed && !isUsual && source == 0 && target == 1 && exists(left) && exists(right) {
			fields, err = [][]byte{left, right}, nil
		}
		switch {
		case err == nil && len(fields) == 0:
			return nil
		case err != nil || len(fields) <= max(source, target):
			return r.lineError(line, err, "a pair needs a source and a target")
		}
		return each(line, fields[source], fields[target])
	})
}

func sniffPairs(s *sample, exists func(name []byte) bool) (*layout, error) {
	d := s.findDialect(Options{})
	d.attributes = false
	l := &layout{dialect: *d, first: s.start, columns: columns{source: 0, target: 1}}
	rows := s.settleMarks(&l.dialect)
	if len(rows) == 0 {
		return l, nil
	}
	t := findTable(rows, Options{})
	if t.header == nil || anyName(rows[:len(t.title)+1], func(name string) bool { return exists([]byte(name)) }) {
		return l, nil
	}
	l.width = usualWidth(t.body)
	l.readHeader(*t.header, t.body)
	if l.chooseColumns(t.body, Options{Weight: none}) != nil {
		return nil, fmt.Errorf("cannot tell the pair among the columns %s; give two of them the titles source and target", l.listNames())
	}
	return l, nil
}

// knownReader reads lines as they are, and splits them on request as the file's layout says.
type knownReader struct {
	sniff  func(*sample) (*layout, error)
	file   string
	layout *layout
	split  splitter
	buffer [][]byte
}

func (r *knownReader) read(ctx context.Context, file string, each func(line int, text []byte) error) error {
	r.file = file
	return readRows(ctx, file, func(s *sample) (_ *layout, err error) {
		if r.layout, err = r.sniff(s); err != nil {
			return nil, err
		}
		r.split.dialect = &r.layout.dialect
		return &layout{dialect: dialect{sep: noSep}, first: s.start}, nil // without comment marks
	}, nil, func(line int, whole [][]byte) error { return each(line, whole[0]) })
}

// fields returns none for a comment, or a line above the data.
func (r *knownReader) fields(line int, text []byte) (_ [][]byte, err error) {
	if line <= r.layout.first.Line || r.layout.isComment(text) {
		return nil, nil
	}
	r.buffer, err = r.split.split(r.buffer[:0], text)
	return r.buffer[:filled(r.buffer)], err
}

func (r *knownReader) lineError(line int, err error, otherwise string) error {
	if err == nil {
		err = errors.New(otherwise)
	}
	return &LineError{File: DisplayName(r.file), Unit: "line", Line: line, Cause: err}
}

// DisplayName is what messages call a file.
func DisplayName(file string) string {
	if file == "-" {
		return "standard input"
	}
	return file
}
