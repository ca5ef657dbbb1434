package edgelist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// labelWords end the name of a column of labels.
var labelWords = strings.Fields(`label labels class classes category categories community cluster group groups genre genres
	topic topics tag tags`)

// KnownLabels passes each row of a label file to each: the name of a node, and its labels. Column, unless it is empty,
// picks the one column of labels, by its title or its number from 1. The names that exist tell data from titles and
// comments. The bytes are valid only during the call. docs/input.md gives the rules.
func KnownLabels(ctx context.Context, file, column string, exists func(name []byte) bool, each func(name []byte, labels [][]byte) error) error {
	t := &labelTable{exists: func(name string) bool { return name != "" && exists([]byte(name)) }}
	isData := func(_ []byte, fields [][]byte) bool {
		data := !t.numbered && len(fields) > 1 && t.name < len(fields) && exists(fields[t.name])
		if !data {
			t.skipped++
		}
		return data
	}
	var labels [][]byte
	var last, rows int
	err := readRows(ctx, file, func(s *sample) (*layout, error) { return &t.layout, t.sniff(s, column) }, isData,
		func(line int, fields [][]byte) error {
			name, cells, err := t.divide(line, fields)
			if last, rows, labels = line, rows+1, labels[:0]; err == nil {
				for _, cell := range cells {
					labels = t.appendLabels(labels, cell)
				}
				err = each(name, labels)
			}
			if err != nil {
				return &LineError{File: DisplayName(file), Unit: "line", Line: line, Cause: err}
			}
			return nil
		})
	if err == nil && t.numbered {
		if err = t.checkNumbering(t.number(last), rows); err != nil {
			return fmt.Errorf("%s: %w", DisplayName(file), err)
		}
	}
	return err
}

// labelTable is the layout of a label file.
type labelTable struct {
	layout
	exists func(name string) bool

	name   int   // the column of names
	labels []int // the columns of labels; nil for all after the first

	// In a file of one column, a line's number names its node.
	numbered bool
	base     int // the first node
	skipped  int // comments so far

	listMark  string // separates the labels within a cell, if it is not empty
	bracketed bool   // cells are lists as Python and JSON print them
	numeric   bool   // so NA and NaN are missing values rather than labels
}

func (t *labelTable) sniff(s *sample, column string) (err error) {
	d := s.findDialect(Options{})
	d.attributes = false
	rows := s.settleMarks(d)
	single := func(r row) bool { return len(r.fields) == 1 }
	if d.sep == blank && slices.ContainsFunc(rows, single) && !t.namesNodes(rows, 0) {
		d.sep = noSep // labels such as Machine Learning
		rows = s.rows(d, sampleRows)
	}
	t.dialect, t.first = *d, s.start
	if t.numbered = len(rows) > 0 && all(rows, single); t.numbered {
		if column != "" {
			return errors.New("--label-column does not apply to a file of one column")
		}
		rows, err = t.sniffNumbered(rows)
	} else {
		rows = t.skipHeader(rows, column)
		err = t.chooseLabelColumns(rows, column)
	}
	t.sniffCells(rows)
	return err
}

// namesNodes reports whether a column holds the name of a node.
func (t *labelTable) namesNodes(rows []row, column int) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return t.exists(r.cell(column)) })
}

func (t *labelTable) sniffNumbered(rows []row) (body []row, err error) {
	if !t.exists("0") {
		t.base = 1
	}
	top, below := rows[0].cell(0), rows[1:]
	switch named := len(top) > 1 && (isHeaderWord(top) || isLabelWord(top)) && !hasDigit(top); {
	case named && occurs(top, below):
		return nil, lineErrorf(rows[0].line(), "%s is a label further down, so this may be one too, and no header; "+
			"put a line \"label\" at the top", show(top))
	case named, !isNumber(top) && !isNullWord(top) && numeric(cells(below, 0)):
		t.names, t.first = rows[0].fields, rows[0].after
		return below, nil
	}
	return rows, nil
}

// skipHeader returns the rows below the header, or all if there is none. A title needs no care: it names no node.
func (t *labelTable) skipHeader(rows []row, column string) []row {
	width := usualWidth(rows[len(rows)/3:])
	isHeader := func(i int) bool {
		r, below := rows[i], rows[i+1:]
		if !isDigits(column) && column != "" && columnNamed(r.fields, column) != absent {
			return true
		}
		if t.exists(r.cell(0)) || r.width() < max(2, width) || r.width() > width && !fitsHeader(r, below) {
			return false
		}
		return isPandasHeader(r, below) || all(r.fields, func(cell string) bool {
			return cell == "" || !isNumber(cell) && (isHeaderWord(cell) || !t.exists(cell) && !occurs(cell, below))
		})
	}
	for i, r := range rows[:min(len(rows), titleRows)] {
		rowNames := i+1 < len(rows) && hasUntitledRowNumbers(r, rows[i+1])
		if rowNames || isHeader(i) && !(r.spaced && i+1 < len(rows) && isHeader(i+1)) {
			if t.names, t.first = r.fields[:r.width()], r.after; rowNames {
				t.names = slices.Insert(t.names, 0, "")
			}
			return rows[i+1:]
		}
		if t.exists(r.cell(0)) {
			break
		}
	}
	return rows
}

func isLabelWord(title string) bool {
	return endsInWord(title, labelWords) || slices.Contains(labelWords, subject(title))
}

func (t *labelTable) chooseLabelColumns(body []row, column string) error {
	t.width = len(t.names)
	if t.names == nil {
		for _, r := range body {
			t.width = max(t.width, len(r.fields))
		}
	}
	picked, err := t.pick("--label-column", column)
	switch {
	case err != nil:
		return err
	case t.names == nil && picked == 0:
		return errors.New("--label-column 1: without a header, the first column holds the names")
	case picked != absent:
		t.labels = []int{picked}
	}
	if t.names == nil {
		return nil
	}
	var free, titled []int
	for i, title := range t.names {
		// Gephi's Label is a name to show, and so differs in each row.
		values := slices.Sorted(slices.Values(cells(body, i)))
		if picked == absent && isLabelWord(title) && 4*len(slices.Compact(values)) <= 3*len(body) {
			titled = append(titled, i)
		} else if i != picked {
			free = append(free, i)
		}
	}
	if t.name, err = t.chooseNameColumn(body, free); err != nil || picked != absent {
		return err
	}
	var titles []string
	for i, title := range t.names {
		if i != t.name && (i > 0 || !isRowNumber(title)) {
			t.labels, titles = append(t.labels, i), append(titles, title)
		}
	}
	const counter = "0123456789 _" // label1, label2 and so on are one thing
	switch {
	case len(titles) > 0 && all(titles, func(title string) bool {
		return strings.EqualFold(strings.TrimRight(title, counter), strings.TrimRight(titles[0], counter))
	}):
		if t.name == 0 {
			t.labels = nil // a row may go on beyond the header
		}
	case len(titled) == 1:
		t.labels = titled
	default:
		return fmt.Errorf("which of the columns %s holds the labels? Name it with --label-column", t.listNames())
	}
	return nil
}

// chooseNameColumn takes the first column that names nodes, but one called node or id before others, and the row numbers of
// pandas and R after them.
func (t *labelTable) chooseNameColumn(body []row, free []int) (int, error) {
	free = slices.DeleteFunc(free, func(i int) bool { return !t.namesNodes(body[:min(len(body), glanceRows)], i) })
	if i := columnFor(t.names, []string{"node", "vertex", "id"}); slices.Contains(free, i) {
		return i, nil
	}
	switch {
	case len(free) == 0:
		return 0, nil
	case len(free) == 1 || free[0] != 0 || !isRowNumber(t.names[0]) || t.width == 2:
		return free[0], nil
	case isHeaderWord(t.names[free[1]]):
		return free[1], nil
	}
	return 0, fmt.Errorf("both column 1 and %s could hold the names; give the right one the title \"node\"", t.column(free[1]))
}

// sniffCells finds out whether a cell lists several labels: Action|Comedy does if Comedy stands alone in another row, and
// "Arts, Crafts" is otherwise one label.
func (t *labelTable) sniffCells(body []row) {
	var values []string
	for _, r := range body {
		values = append(values, labelCells(t, r.fields)...)
	}
	values = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	t.numeric = numeric(values)
	slices.Sort(values)
	values = slices.Compact(values)
	if t.bracketed = len(values) > 0 && all(values, func(v string) bool { return v[0] == '[' && v[len(v)-1] == ']' }); t.bracketed {
		t.listMark = ","
		return
	}
	standsAlone := func(part string) bool {
		_, found := slices.BinarySearch(values, strings.TrimSpace(part))
		return found
	}
	for _, mark := range []string{"|", ";", ",", " "} {
		if slices.ContainsFunc(values, func(value string) bool {
			parts := strings.Split(value, mark)
			return len(parts) > 1 && slices.ContainsFunc(parts, standsAlone) && (mark != " " || all(parts, isDigits))
		}) {
			t.listMark = mark
			return
		}
	}
}

// labelCells returns those of a row's fields that hold labels.
func labelCells[T string | []byte](t *labelTable, fields []T) (picked []T) {
	switch {
	case t.numbered:
		return fields
	case t.labels == nil:
		return fields[1:]
	}
	for _, i := range t.labels {
		if i < len(fields) {
			picked = append(picked, fields[i])
		}
	}
	return picked
}

// number is the node that a line of a file of one column stands for. An empty line stands for one too.
func (t *labelTable) number(line int) int { return t.base + line - 1 - t.first.Line - t.skipped }

// checkNumbering notices labels that an unknown header, or empty lines, have moved on to later nodes.
func (t *labelTable) checkNumbering(last, rows int) error {
	exists := func(node int) bool { return t.exists(strconv.Itoa(node)) }
	advice := ""
	switch unspaced := t.base + rows - 1; {
	case exists(last):
		return nil
	case unspaced < last && exists(unspaced):
		advice = "an empty line stands for a node too"
	case t.names == nil && exists(last-1):
		advice = `if the first line is a header, make it "label", and if it is not, put such a line above it`
	default:
		return nil
	}
	return fmt.Errorf("the last label would be that of node %d, which does not exist; %s", last, advice)
}

func (t *labelTable) divide(line int, fields [][]byte) (name []byte, cells [][]byte, err error) {
	switch {
	case t.numbered && len(fields) > 1:
		return nil, nil, fmt.Errorf("%d columns, but the first lines have one", len(fields))
	case t.numbered:
		name = []byte(strconv.Itoa(t.number(line)))
	case t.name < len(fields):
		name = fields[t.name]
	}
	return name, labelCells(t, fields), nil
}

func (t *labelTable) appendLabels(labels [][]byte, cell []byte) [][]byte {
	parts, padding := [][]byte{cell}, ""
	if t.listMark != "" {
		parts, padding = bytes.Split(cell, []byte(t.listMark)), " "
	}
	if t.bracketed {
		padding = ` []'"`
	}
	for _, label := range parts {
		label = bytes.Trim(label, padding)
		missing := len(label) == sheetError(label) || string(label) == `\N` || t.numeric && isNullWord(string(label))
		if !missing {
			labels = append(labels, label)
		}
	}
	return labels
}
