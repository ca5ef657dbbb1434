package edgelist

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// titleRows is how far down a header is looked for.
const titleRows = 20

// findNamedHeader returns the first row that names a source and a target and is as wide as the rows below.
func findNamedHeader(rows []row) int {
	for i, r := range rows[:min(len(rows), titleRows)] {
		source, target, ok := namedEnds(r.fields)
		if !ok {
			continue
		}
		below := rows[i+1:]
		plain := isHeaderWord(r.fields[source]) && isHeaderWord(r.fields[target])
		if !plain && (occurs(r.fields[source], below) || occurs(r.fields[target], below) || i > 0 && !r.followsTitle(rows[:i])) {
			continue // names such as East End
		}
		width := usualWidth(below)
		if len(below) == 0 || width > max(source, target) && (width >= r.width() || !strings.Contains(r.text, " ") || all(r.fields, isHeaderWord) ||
			most(below, func(b row) bool { return len(b.fields) == len(r.fields) })) {
			return i
		}
	}
	return absent
}

// followsTitle reports whether the rows above r are set apart from it, by their width or by an empty row.
func (r row) followsTitle(above []row) bool {
	return above[len(above)-1].spaced || all(above, func(a row) bool { return a.width() != r.width() })
}

// table is a sample divided into its parts.
type table struct {
	title  []row
	header *row
	body   []row
}

// findTable finds where the data starts.
func findTable(rows []row, o Options) table {
	if o.Header == "no" {
		return table{body: rows}
	}
	if i := findNamedHeader(rows); i != absent {
		above, below := rows[:i], rows[i+1:]
		isData := func(r row) bool {
			return r.width() == rows[i].width() && (startsWithNumbers(r) || occurs(r.cell(0), below) || occurs(r.cell(1), below))
		}
		if !slices.ContainsFunc(above, isData) {
			return table{title: above, header: &rows[i], body: below}
		}
	}
	width := usualWidth(rows[len(rows)/3:])
	for i, r := range rows[:min(len(rows), titleRows)] {
		below := rows[i+1:]
		setApart := r.spaced && len(below) > 1 && !startsWithNumbers(r) && isHeader(below[0], below[1:])
		if r.width() < max(2, width) && r.cell(0) != "" || r.width() > width && !fitsHeader(r, below) || setApart {
			if startsWithNumbers(r) || r.width() > 1 && (occurs(r.cell(0), below) || occurs(r.cell(1), below)) {
				break
			}
			continue
		}
		if o.Header == "yes" || o.namesColumnIn(r) || r.text == o.sharedHeader || isHeader(r, below) {
			return table{title: rows[:i], header: &rows[i], body: below}
		}
		// Without a header, an odd first row is a title only if it cannot be a damaged edge.
		if i > 0 && !isNumber(rows[i-1].cell(0)) && (rows[i-1].spaced || most(rows[i:], startsWithNumbers) && !slices.ContainsFunc(rows[:i], startsWithNumberInSecond)) {
			return table{title: rows[:i], body: rows[i:]}
		}
		break
	}
	if o.Header == "yes" || o.namesColumnIn(rows[0]) {
		return table{header: &rows[0], body: rows[1:]}
	}
	return table{body: rows}
}

func startsWithNumberInSecond(r row) bool { return isNumber(r.cell(1)) }

// fitsHeader allows a header over columns that are empty in most rows.
func fitsHeader(r row, below []row) bool {
	return most(below, func(b row) bool { return len(b.fields) >= r.width() })
}

// namesColumnIn reports whether a flag picks a column by a name that the row has.
func (o Options) namesColumnIn(r row) bool {
	return slices.ContainsFunc([]string{o.Source, o.Target, o.Weight, o.SessionColumn, o.ItemColumn}, func(flag string) bool {
		return flag != "" && flag != none && !isDigits(flag) && columnNamed(r.fields, flag) != absent
	})
}

// isHeader judges a row that does not name a source and a target. Its cells must be neither numbers nor names that the
// rows below use, and something must set them apart from those rows.
func isHeader(r row, below []row) bool {
	if r.width() < 2 || count(r.fields, func(cell string) bool { return cell != "" }) < 2 {
		return false
	}
	if isPandasHeader(r, below) {
		return true
	}
	others := slices.DeleteFunc(slices.Clone(below), func(b row) bool { return b.text == r.text })
	for _, cell := range r.fields {
		if cell != "" && (isNumber(cell) || isNullWord(cell) || date.MatchString(cell)) {
			return false
		}
	}
	if r.cell(0) != "" && occurs(r.cell(0), others) || occurs(r.cell(1), others) && !isRowNumber(r.cell(0)) {
		return false
	}
	apart := 0 // of the first two columns, those in which this row's cell is the odd one out
	for i, name := range r.fields {
		column := cells(others, i)
		if name == "" || len(column) == 0 {
			continue
		}
		if i < 2 && (numeric(column) || all(column, isoDate.MatchString)) || i >= 2 && looksLikeLabel(name) && (most(column, isNumber) || most(column, date.MatchString)) {
			return true
		}
		if i < 2 && standsApart(name, column) {
			apart++
		}
	}
	return apart == 2 || hasHeaderWords(r, others) || hasTwinLabels(r, others)
}

// fewRows is the least from which the absence of a trait says something.
const fewRows = 8

// twinEnding is a mark such as those of hero1, partner_a and sideB. Its groups are what joins the mark to the name.
var twinEnding = regexp.MustCompile(`([ _.-]?)\d+$|([ _.-]\pL)$|(\p{Ll}\p{Lu})$`)

// hasTwinLabels recognises hero1,hero2 and partner_a,partner_b, where no name below is marked in that way. Names in
// capitals, such as BRCA1 and BRCA2, are left alone.
func hasTwinLabels(r row, below []row) bool {
	style := func(name string) string {
		switch m := twinEnding.FindStringSubmatch(name); {
		case m == nil:
			return ""
		case m[2] != "":
			return m[2][:1] + "a"
		case m[3] != "":
			return "A"
		default:
			return m[1] + "1"
		}
	}
	label := r.cell(0)
	own := style(label)
	return len(below) >= fewRows && own != "" && areTwins(label, r.cell(1)) && strings.ContainsFunc(label, unicode.IsLower) &&
		!anyName(below, func(name string) bool { return style(name) == own })
}

// anyName reports whether one of the first two cells of a row has a trait.
func anyName(rows []row, has func(string) bool) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return has(r.cell(0)) || has(r.cell(1)) })
}

// standsApart reports whether all names have a trait that a label lacks, such as digits or capitals.
func standsApart(label string, names []string) bool {
	if len(names) >= 3 && !hasDigit(label) && all(names, hasDigit) {
		return true
	}
	hasCapital := func(name string) bool { return strings.ContainsFunc(name, unicode.IsUpper) }
	traits := []func(string) bool{
		hasCapital,
		func(name string) bool { return !hasCapital(name) },
		func(name string) bool { return !strings.ContainsFunc(name, unicode.IsLower) },
		func(name string) bool { return strings.ContainsAny(name, " ./@") },
	}
	return len(names) >= fewRows && len(label) > 2 && slices.ContainsFunc(traits, func(has func(string) bool) bool {
		return !has(label) && all(names, has)
	})
}

// isPandasHeader recognises the 0,1,2 that pandas writes for unnamed columns, where that cannot be an edge.
func isPandasHeader(r row, below []row) bool {
	names := r.fields
	if names[0] == "" {
		names = names[1:]
	} else if len(below) < 3 || slices.ContainsFunc(below, func(b row) bool { return isNumber(b.cell(0)) || isNumber(b.cell(1)) }) {
		return false
	}
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// hasUntitledRowNumbers recognises R's write.table, which has no title for its first column.
func hasUntitledRowNumbers(header, first row) bool {
	return first.width() == header.width()+1 && strings.HasPrefix(header.text, `"`) && strings.HasPrefix(first.text, `"1"`) &&
		!isNumber(header.cell(0))
}

// looksLikeLabel tells "duration" from a damaged number such as "approx 3" or "#DIV/0!".
func looksLikeLabel(cell string) bool {
	first := cell[0]
	return first != '#' && first-'0' > 9 && !strings.EqualFold(cell, "inf") && !strings.EqualFold(cell, "infinity") &&
		first != '-' && first != '+' && (isHeaderWord(cell) || placeholder.MatchString(cell) || !slices.ContainsFunc(strings.Fields(cell), isNumber))
}

// hasHeaderWords reports whether the first two names read as a header, and the names below do not: user1 is a header
// over alice, and data over user7.
func hasHeaderWords(r row, below []row) bool {
	names := r.fields
	if isRowNumber(names[0]) && len(names) > 2 {
		names = names[1:]
	}
	names = names[:2]
	stem := func(name string) string { return strings.TrimRight(compact(name), "0123456789") }
	for _, name := range names {
		short := len(name) == 1 // u and v, or x and y, are common names in small graphs
		alike := func(cell string) bool { return stem(cell) == stem(name) || short && len(cell) == 1 }
		if !isHeaderWord(name) && !placeholder.MatchString(name) && !labelsIDs(name, below) ||
			len(below) == 0 && (short || hasDigit(name)) || anyName(below, alike) {
			return false
		}
	}
	return true
}

// labelsIDs recognises fan_handle and idolName, unless names below end in that word too. Morse Code and example.name
// are names.
func labelsIDs(label string, below []row) bool {
	ending, _ := strings.CutPrefix(compact(label), subject(label))
	return ending != "" && !strings.ContainsAny(label, " ./@") &&
		!anyName(below, func(name string) bool { return strings.HasSuffix(strings.ToLower(name), ending) })
}

// headerInComment returns the names in a line such as SNAP's "# FromNodeId ToNodeId", if it has one for each column.
func headerInComment(line string, d *dialect, width int) []string {
	line = strings.TrimLeft(line, "#% \t")
	for _, names := range [][]string{
		strings.Split(line, string(d.sep)),
		strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t,;|", c) }),
	} {
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
		source, target, named := namedEnds(names)
		if len(names) == width && (all(names, isHeaderWord) || named && min(source, target) == 0 && max(source, target) == 1) {
			return names
		}
	}
	return nil
}

// isRule reports whether a row only underlines the header.
func isRule(r row) bool { return strings.Trim(r.text, "-=+|,;:\t ") == "" }
