package edgelist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// parser turns chunks into batches. Each worker has one.
type parser struct {
	collector
	l        *layout
	skipBad  bool
	plan     []cellRole // of the fast path; nil if it does not apply
	splitter splitter
	fields   [][]byte
	suspect  bool // the row may hold bytes that no name can
	clicks   clickRun
}

func newParser(l *layout, skipBad bool, emit func(*Batch) error) *parser {
	return &parser{
		collector: collector{emit: emit, sides: l.sides},
		l:         l,
		skipBad:   skipBad,
		plan:      fastPlan(l),
		splitter:  splitter{dialect: &l.dialect},
	}
}

func (p *parser) parse(c *chunk) {
	p.tally, c.bad = Tally{}, nil
	p.clicks.runs = c.runs[:0]
	if p.l.parquet {
		p.parseCells(c)
	} else {
		p.parseText(c)
	}
	p.clicks.end()
	p.flush()
	c.tally, c.failure, c.runs = p.tally, p.failure, p.clicks.runs
}

// reject notes a bad row, and reports whether to go on.
func (p *parser) reject(c *chunk, line int, cause error) bool {
	if c.bad == nil {
		c.bad, c.badLine = cause, line
	}
	p.tally.Skipped++
	return p.skipBad
}

func (p *parser) parseText(c *chunk) {
	padded := c.data[:len(c.data)+padding]
	clear(padded[len(c.data):])
	tabsSeparate := p.l.sep == '\t' || p.l.sep == blank
	oddBytes := bytes.IndexByte(c.data, 0) >= 0 || !tabsSeparate && bytes.IndexByte(c.data, '\t') >= 0
	r := newRecords(&p.l.dialect, c.data, true)
	for p.failure == nil {
		if p.plan != nil {
			p.parseNumbers(&r, padded)
		}
		line := r.lines + 1
		record, ok := r.next()
		if !ok {
			break
		}
		p.suspect = oddBytes || r.quoted
		err := p.record(record)
		if err == errNoRow {
			continue
		}
		p.tally.Rows++
		if err != nil && !p.reject(c, line, err) {
			break
		}
		p.flushIfFull()
	}
	c.lines = r.lines
}

// errNoRow stands for a line without data: a blank, a comment or the header again.
var errNoRow = errors.New("not a row")

const byteOrderMark = "\ufeff"

func (p *parser) record(record []byte) error {
	l := p.l
	record = bytes.TrimPrefix(record, []byte(byteOrderMark)) // where files were joined with cat
	if len(record) == 0 || string(record) == l.headerLine {
		return errNoRow
	}
	if l.isComment(record) {
		if p.resemblesRow(record) {
			p.tally.Commented.see(record)
		}
		return errNoRow
	}
	if l.shape.isList() {
		return p.list(record)
	}
	if len(record) > maxRow {
		return errTooLong(l.shape, maxRow)
	}
	weight := float32(1)
	var err error
	if l.attributes {
		var attributes []byte
		record, attributes = cutAttributes(record)
		if weight, err = l.attributeWeight(attributes); err != nil {
			return err
		}
	}
	p.fields, err = p.splitter.split(p.fields[:0], record)
	n := filled(p.fields)
	fits := l.fits(p.fields)
	switch {
	case l.isUnsure(record) && fits && err == nil:
		return errUnsure(record)
	case l.isUnsure(record), n == 0 && err == nil:
		return errNoRow
	case err != nil:
		return err
	case !fits:
		return p.errWidth(record, n)
	}
	return p.row(p.fields, l.columns, weight)
}

// fits reports whether a row has as many fields as it should.
func (l *layout) fits(fields [][]byte) bool {
	n := filled(fields)
	return len(fields) >= l.minFields && (n <= l.width || l.extras && (l.numericIDs || hasDigit(string(fields[n-1]))))
}

// resemblesRow reports whether a comment could be data. Blanks split any sentence, so with them a comment whose mark is
// set off counts only if it goes on with numbers.
func (p *parser) resemblesRow(comment []byte) bool {
	l := p.l
	comment = l.skipGap(comment)
	needsNumbers := l.sep == blank && l.setOff(comment)
	if needsNumbers && len(comment) > 1 && l.gap[comment[1]] {
		comment = comment[1:]
	}
	if l.attributes {
		comment, _ = cutAttributes(comment)
	}
	var err error
	p.fields, err = p.splitter.split(p.fields[:0], comment)
	return err == nil && filled(p.fields) >= 2 && (l.shape.isList() || l.fits(p.fields)) &&
		(!needsNumbers || isInteger(p.fields[1]))
}

// isInteger allows any number of digits, and a minus sign.
func isInteger[T string | []byte](name T) bool {
	for i := range len(name) {
		if name[i]-'0' > 9 && (i > 0 || name[i] != '-' || len(name) == 1) {
			return false
		}
	}
	return len(name) > 0
}

func errUnsure(record []byte) error {
	return fmt.Errorf("%s may be a comment or data; pass --comments '%c' to skip such lines, or --comments none to read them",
		show(record), bytes.TrimSpace(record)[0])
}

func (p *parser) errWidth(record []byte, n int) error {
	l := p.l
	switch {
	case n <= max(l.source, l.target):
		missing := l.roles()[0]
		if n > l.source {
			missing = l.roles()[1]
		}
		return fmt.Errorf("the %s is missing in %s (%v)", missing, show(record), &l.dialect)
	case n <= l.weight:
		return fmt.Errorf("the weight (%s) is missing in %s; --weight none ignores weights", l.column(l.weight), show(record))
	case l.names == nil && l.shape == edgeRows && l.matrix == nil:
		return fmt.Errorf("%d fields where other rows have %d, in %s (%v); --weight none reads the first two of every row, "+
			"--format adjlist an adjacency list, and --sessions click sequences", n, l.width, show(record), &l.dialect)
	}
	return fmt.Errorf("%d fields where %d are expected, in %s (%v)", n, l.width, show(record), &l.dialect)
}

// row takes the fields of one edge or click.
func (p *parser) row(fields [][]byte, at columns, weight float32) (err error) {
	l := p.l
	source, target := fields[at.source], fields[at.target]
	if err := p.checkName(source); err != nil {
		return fmt.Errorf("the %s %w", l.roles()[0], err)
	}
	if err := p.checkName(target); err != nil {
		return fmt.Errorf("the %s %w", l.roles()[1], err)
	}
	if l.shape == clickRows {
		id, isID := canonicalID(target)
		p.click(source, target, id, isID)
		return nil
	}
	if l.matrix != nil {
		if err := l.matrix.checkIndexes(source, target); err != nil {
			return err
		}
	}
	if at.weight != absent {
		if weight, err = l.decimal.weight(fields[at.weight]); err != nil {
			return err
		}
	}
	if weight == 0 {
		p.tally.ZeroWeight++
		return nil
	}
	switch {
	case !l.integerIDs:
	case !isInteger(source):
		p.tally.NotInteger.see(source)
	case !isInteger(target):
		p.tally.NotInteger.see(target)
	}
	undirected := l.undirected || at.direction != absent && at.direction < len(fields) && saysUndirected(fields[at.direction])
	p.add(source, target, weight, undirected)
	return nil
}

func saysUndirected(kind []byte) bool {
	return string(kind) == "Undirected" || len(kind) == len("undirected") && bytes.EqualFold(kind, []byte("undirected"))
}

// nullWords are how tools write a missing value. Among string names they may be real: NA is Namibia.
var nullWords = []string{"null", "na", "n/a", "<na>", "nan", "none", "nil", "-", "?"}

func isNullWord(text string) bool {
	return slices.ContainsFunc(nullWords, func(word string) bool { return strings.EqualFold(word, text) })
}

// checkName's errors complete a sentence such as "the source ...".
func (p *parser) checkName(name []byte) error {
	switch {
	case len(name) == 0:
		return errors.New("is missing")
	case string(name) == `\N` && !p.l.parquet, name[0] == '#' && sheetError(name) == len(name),
		p.l.numericIDs && len(name) <= 4 && name[0]-'0' > 9 && isNullWord(string(name)):
		return fmt.Errorf("is missing (%s)", name)
	case len(name) > maxName || p.suspect:
		return checkBytes(name)
	}
	return nil
}

func checkBytes(name []byte) error {
	if len(name) > maxName {
		return fmt.Errorf("%s is %d bytes long, over the limit of %d", show(name), len(name), maxName)
	}
	for _, c := range name {
		if c <= '\r' && (c == 0 || c == '\t' || c == '\n' || c == '\r') {
			return fmt.Errorf("%s holds a tab, a line break or a NUL, which no name may", show(name))
		}
	}
	return nil
}

// list takes a line of an adjacency list or a session.
func (p *parser) list(record []byte) error {
	if p.l.isUnsure(record) {
		return errUnsure(record)
	}
	if p.skipBad { // a skipped line must leave none of its edges
		if err := p.walkList(record, false); err != nil {
			return err
		}
	}
	return p.walkList(record, true)
}

func (p *parser) walkList(record []byte, keep bool) error {
	var from []byte
	alone, gap := true, false
	for p.splitter.reset(record); ; {
		name, ok := p.splitter.next()
		if !ok {
			break
		}
		if len(name) == 0 { // spreadsheets pad short rows
			gap = true
			continue
		}
		if gap {
			return errors.New("a name is missing between two separators")
		}
		if err := p.checkName(name); err != nil {
			return fmt.Errorf("a name %w", err)
		}
		if from != nil && keep {
			p.add(from, name, 1, p.l.undirected)
			p.flushIfFull()
			alone = false
		}
		if from == nil || p.l.shape == clickLines {
			from = name
		}
	}
	switch {
	case p.splitter.err != nil:
		return p.splitter.err
	case from == nil:
		return errNoRow
	case alone && keep:
		p.addNode(p.keep(p.sides[0], from))
	}
	return nil
}
