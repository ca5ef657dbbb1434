package edgelist

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// sniff settles the layout of a text file from its start. It returns nil for a file without rows.
func sniff(head []byte, whole bool, path string, o Options) (*layout, error) {
	s := newSample(head, whole, o.SkipLines)
	first, _ := s.firstLine()
	if o.Sessions == "" && strings.HasPrefix(strings.ToLower(strings.TrimLeft(first, "%")), "matrixmarket") {
		return sniffMatrix(s, first, o)
	}
	if o.Format == formatMatrix && first != "" {
		return nil, errors.New("the first line is not a %%MatrixMarket banner")
	}
	d := s.findDialect(o)
	rows := dropLeadingComments(s.settleMarks(d), d)
	if len(rows) == 0 {
		if !whole {
			return nil, fmt.Errorf("no row in the first %d bytes", headSize)
		}
		return nil, nil
	}
	l := &layout{dialect: *d, format: "edge list", columns: columns{absent, absent, absent, absent}}
	if o.Bipartite {
		l.sides = BipartiteSides
	}
	comments := s.linesBefore(rows[0].at)
	l.undirected = slices.ContainsFunc(comments, snapUndirected.MatchString)
	if o.Sessions == "" && l.readKonectBanner(first, usualWidth(rows), &o) {
		return l, l.settleTable(table{body: rows}, nil, o)
	}
	t := findTable(rows, o)
	var err error
	if l.shape, err = findShape(t, rows, path, o); err != nil {
		return nil, err
	}
	if l.shape.isList() {
		l.settleList(rows, o)
		l.countLeadingComments(comments)
		return l, nil
	}
	if len(t.title) > 0 {
		l.notef("title skipped: %s", show(t.title[0].text))
		comments = append(comments, t.title[len(t.title)-1].text)
	}
	if err := l.settleTable(t, comments, o); err != nil {
		return nil, err
	}
	l.countLeadingComments(comments)
	return l, nil
}

// countLeadingComments counts the lines such as "#go 7" above the first row, which no parser sees. Above a header they
// cannot be data, and a mark that is set off is the rule there.
func (l *layout) countLeadingComments(lines []string) {
	p := newParser(l, false, nil)
	for _, line := range lines {
		text := l.skipGap([]byte(line))
		if l.headerLine == "" && len(text) > 0 && l.marks[text[0]] != noMark && !l.setOff(text) && p.resemblesRow(text) &&
			headerInComment(line, &l.dialect, l.width) == nil {
			l.first.Tally.Commented.see(text)
		}
	}
}

var (
	snapUndirected = regexp.MustCompile(`(?i)^#\s*undirected graph\s*(:|\(|$)`)
)

// dropLeadingComments drops the marked lines above the first row, unless they are split just like it. Blanks split
// any sentence, so with them that proves nothing.
func dropLeadingComments(rows []row, d *dialect) []row {
	width := usualWidth(unmarked(rows))
	for len(rows) > 0 && rows[0].unsure {
		if d.sep != blank && rows[0].width() == width && headerInComment(rows[0].text, d, width) == nil {
			break
		}
		rows = rows[1:]
	}
	return rows
}

func (l *layout) settleTable(t table, above []string, o Options) error {
	if t.header != nil && len(t.body) > 0 && isRule(t.body[0]) {
		t.header.after, t.body = t.body[0].after, t.body[1:]
	}
	body := unmarked(t.body)
	l.width = max(2, usualWidth(body))
	if t.header != nil {
		l.readHeader(*t.header, body)
	} else {
		l.first = t.body[0].at
		if len(above) > 0 && o.Header != "no" {
			l.names = headerInComment(above[len(above)-1], &l.dialect, l.width)
		}
	}
	if l.width > maxColumns {
		return lineErrorf(l.first.Line+1, "more than %d columns; --format adjlist and --sessions read long lists of names", maxColumns)
	}
	if o.Source == "" && o.Target == "" && l.shape == edgeRows && isSquareMatrix(l.names, body) {
		return errors.New("this looks like an adjacency matrix; give one edge to a row, or pick two columns with --source and --target")
	}
	if err := l.chooseColumns(body, o); err != nil {
		return err
	}
	if l.sep == '\t' && len(body) > 0 && all(body, func(r row) bool { return r.cell(l.target) == "" && r.width() > l.target }) {
		return lineErrorf(body[0].line(), "the target is missing; if several tabs make one separator, pass --separator space")
	}
	l.boundWidth(o)
	ids := slices.Concat(cells(body, l.source), cells(body, l.target))
	l.numericIDs, l.integerIDs = numeric(ids), 4*count(ids, isInteger) > 3*len(ids)
	l.noteDoubts(body, o)
	var weights []string
	if l.weight != absent {
		weights = cells(body, l.weight)
	}
	l.decimal = findDecimalMark(weights, l.sep, o.Decimal)
	switch {
	case l.shape == clickRows:
		l.format = "sessions, a click to a row"
		return nil
	case l.attributes:
		l.format = "networkx edge list"
		if err := l.chooseWeightKey(body, o); err != nil {
			return err
		}
	}
	if o.Source != "" && o.Target != "" {
		return nil
	}
	return l.checkIDs(body)
}

func (l *layout) readHeader(header row, body []row) {
	l.first, l.headerLine = header.after, header.text
	l.names = header.fields[:header.width()]
	if len(body) > 0 && l.width == len(l.names)+1 && hasUntitledRowNumbers(header, body[0]) {
		l.names = slices.Insert(l.names, 0, "")
	}
	l.width = len(l.names)
}

// boundWidth sets how far a row may differ from the others. Where fields may have shifted, it may not.
func (l *layout) boundWidth(o Options) {
	needed := max(l.source, l.target, l.weight) + 1
	l.minFields = max(needed, l.width)
	switch {
	case l.headerLine == "" && !l.attributes && (o.Weight != "" || o.Source != "" && o.Target != ""):
		l.minFields, l.extras = needed, true
	case l.headerLine != "" && l.sep != blank:
		l.minFields = needed
	}
}

func (l *layout) chooseWeightKey(body []row, o Options) error {
	if o.ignoresWeight() {
		return nil
	}
	l.weightKey = "weight"
	if o.Weight == "" || o.Weight == "3" {
		return nil
	}
	l.weightKey = o.Weight
	if !slices.ContainsFunc(body, func(r row) bool {
		_, attributes := cutAttributes([]byte(r.text))
		_, ok := attribute(attributes, l.weightKey)
		return ok
	}) {
		return fmt.Errorf("--weight %s: none of the first edges has that attribute", o.Weight)
	}
	return nil
}

var (
	wholeFloat = regexp.MustCompile(`^\d+\.0+$`)
	idList     = regexp.MustCompile(`^\[?\d+(([,;]|,? +)\d+)+\]?$`)
)

// checkIDs refuses columns of integers in which one node has plainly been written two ways, or several as one.
func (l *layout) checkIDs(body []row) error {
	const advice = "; if these are the names, confirm it with --source and --target"
	ids := slices.Concat(cells(body, l.source), cells(body, l.target))
	if !slices.ContainsFunc(ids, isDigits) {
		return nil
	}
	for _, odd := range []struct {
		pattern *regexp.Regexp
		cause   string
	}{
		{wholeFloat, "ids are written both as integers and like %s, which would be different nodes"},
		{idList, "%s is not one integer, as the other ids are; pass --format adjlist if it is a list of targets"},
	} {
		i := slices.IndexFunc(ids, func(id string) bool { return !isDigits(id) })
		if i >= 0 && all(ids, func(id string) bool { return isDigits(id) || odd.pattern.MatchString(id) }) {
			if at := body[i%len(body)]; odd.pattern != wholeFloat || !all(cells(body, l.source), isDigits) || most(cells(body, l.target), odd.pattern.MatchString) {
				return lineErrorf(at.line(), odd.cause+advice, show(ids[i]))
			}
		}
	}
	return nil
}

// isSquareMatrix recognises rows labelled like the columns, or a square of zeros and ones.
func isSquareMatrix(names []string, body []row) bool {
	if len(names) > 3 && len(body) > 2 && slices.Equal(cells(body[:3], 0), names[1:4]) {
		return true
	}
	return names == nil && len(body) > 3 && body[0].width() > 3 && (len(body) == body[0].width() || body[0].width() > 20) &&
		all(body, func(r row) bool {
			return all(r.fields, func(cell string) bool { return strings.Trim(cell, "01.") == "" })
		})
}

// findShape decides what a row means.
func findShape(t table, rows []row, path string, o Options) (shape, error) {
	switch {
	case o.Format == formatAdjacency:
		return adjacencyList, nil
	case o.Sessions == sessionLines:
		return clickLines, nil
	case o.Sessions == sessionRows, o.SessionColumn != "", o.ItemColumn != "":
		return clickRows, nil
	case o.Sessions != "":
		return findSessionShape(t, rows)
	case o.Format != "" && o.Format != formatAuto, o.Source != "", o.Target != "", o.picksWeight():
		return edgeRows, nil
	}
	extensions := strings.Split(strings.ToLower(filepath.Base(path)), ".")[1:]
	if slices.Contains(extensions, "adjlist") || slices.Contains(extensions, "adj") || o.Weight == "" && isAdjacencyList(rows) {
		return adjacencyList, nil
	}
	return edgeRows, nil
}

// isAdjacencyList recognises rows of integers, of many lengths, that each start with a higher one.
func isAdjacencyList(rows []row) bool {
	widths := map[int]bool{}
	var sources []string
	for _, r := range rows {
		if !all(r.fields[1:r.width()], isDigits) {
			return false
		}
		sources, widths[r.width()] = append(sources, strings.TrimSuffix(r.cell(0), ":")), true
	}
	return len(widths) >= 4 && countsUp(sources)
}

func findSessionShape(t table, rows []row) (shape, error) {
	width := usualWidth(t.body)
	regular := 10*count(t.body, func(r row) bool { return r.width() == width }) >= 9*len(t.body)
	var names []string
	if t.header != nil {
		names = t.header.fields
	}
	repeats := 0 // rows that start like the one before
	for i := 1; i < len(rows); i++ {
		if rows[i].cell(0) == rows[i-1].cell(0) {
			repeats++
		}
	}
	firsts := cells(rows, 0)
	slices.Sort(firsts)
	distinct := len(slices.Compact(firsts))
	overlap := shareNames(rows, 0, 1)
	timed := width > 2 && (looksLikeTime(cells(t.body, 1)) || looksLikeTime(cells(t.body, width-1))) && !looksLikeTime(cells(t.body, 0))
	switch {
	case columnFor(names, sessionWords) != absent && columnFor(names, itemWords) != absent:
		return clickRows, nil
	case t.header != nil && regular && distinct < len(rows):
		return clickRows, nil
	case t.header != nil && (regular || all(names, isHeaderWord)):
	case !regular || width == 1:
		if most(rows, func(r row) bool { return r.width() > 1 && idList.MatchString(r.cell(1)) }) {
			break
		}
		return clickLines, nil
	case timed, width == 2 && distinct < len(rows) && (!overlap || isNumber(rows[0].cell(0)) && 3*repeats >= len(rows)):
		return clickRows, nil
	case width == 2 && distinct == len(rows) && overlap, width > 2 && (overlap || 4*repeats < len(rows)):
		return clickLines, nil
	}
	return 0, lineErrorf(rows[0].line(), "cannot tell what %s is; pass --sessions=lines if each line is the clicks of one session, "+
		"or --sessions=rows if it is a session and one item", show(rows[0].text))
}

func (l *layout) settleList(rows []row, o Options) {
	l.format = "adjacency list"
	if l.shape == clickLines {
		l.format = "sessions, one to a line"
	}
	l.first = rows[0].at
	if o.Header == "yes" || o.Header != "no" && len(rows) > 1 && rows[0].width() > 1 && all(rows[0].fields, isHeaderWord) && isHeader(rows[0], rows[1:]) {
		l.first, l.headerLine = rows[0].after, rows[0].text
		l.notef("header skipped: %s", show(rows[0].text))
		rows = rows[1:]
	}
	// Lists of integers come as "1: 2 3", "1<tab>2,3" and "1 [2, 3]" too.
	const punctuation = " \t,;:|[]"
	if o.Separator == "" && all(rows, func(r row) bool { return strings.Trim(r.text, "0123456789"+punctuation) == "" }) {
		l.numericIDs = true
		mixed := slices.ContainsFunc(rows, func(r row) bool { return !all(r.fields[:r.width()], isDigits) })
		if mixed && l.shape == adjacencyList {
			l.sep = blank
			for _, c := range []byte(punctuation) {
				l.gap[c] = true
			}
		}
	}
}
