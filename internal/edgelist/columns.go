package edgelist

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// columnNamed prefers the exact name to one in another case.
func columnNamed(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(strings.TrimSpace(n), strings.TrimSpace(name)) })
}

// pick resolves a flag that gives a column by name or number, and returns absent for one that is not set.
func (l *layout) pick(flag, value string) (int, error) {
	if value == "" {
		return absent, nil
	}
	if n, err := strconv.Atoi(value); err == nil && n >= 1 && n <= l.width {
		return n - 1, nil
	}
	if i := columnNamed(l.names, value); i >= 0 {
		return i, nil
	}
	if l.names == nil {
		return absent, fmt.Errorf("%s %s: no such column; the file has no header, and columns 1 to %d", flag, value, l.width)
	}
	return absent, fmt.Errorf("%s %s: no such column; the columns, numbered from 1, are %s", flag, value, l.listNames())
}

func (l *layout) listNames() string {
	const most = 20
	var shown []string
	for _, name := range l.names[:min(len(l.names), most)] {
		shown = append(shown, show(name))
	}
	if len(l.names) > most {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}

// chooseColumns settles which columns of a table matter, from the flags, then the header, then the order.
func (l *layout) chooseColumns(body []row, o Options) (err error) {
	l.columns = columns{absent, absent, absent, absent}
	if l.shape == clickRows {
		return l.chooseClickColumns(body, o)
	}
	if o.picksWeight() && !l.attributes {
		if l.weight, err = l.pick("--weight", o.Weight); err != nil {
			return err
		}
	}
	if err := l.chooseEnds(body, o); err != nil {
		return err
	}
	if i := slices.IndexFunc(l.names, func(n string) bool { return compact(n) == "type" }); i >= 0 && l.isFree(i) && !most(cells(body, i), hasDigit) {
		l.direction = i
	}
	if o.Weight == "" && !l.attributes {
		return l.chooseWeight(body, o)
	}
	return nil
}

func (l *layout) isFree(i int) bool {
	return i != l.source && i != l.target && i != l.weight && i != l.direction
}

func (l *layout) pickEnds(sourceFlag, source, targetFlag, target string) (err error) {
	if l.source, err = l.pick(sourceFlag, source); err != nil {
		return err
	}
	if l.target, err = l.pick(targetFlag, target); err != nil {
		return err
	}
	if l.source != absent && (l.source == l.target || l.source == l.weight) || l.target != absent && l.target == l.weight {
		return errors.New("two flags pick the same column")
	}
	return nil
}

// fillEnds gives the ends that are still open the first of the candidates that are free.
func (l *layout) fillEnds(sources, targets []int) bool {
	for _, end := range []struct {
		column     *int
		candidates []int
	}{{&l.source, sources}, {&l.target, targets}} {
		if i := slices.IndexFunc(end.candidates, l.isFree); *end.column == absent && i >= 0 {
			*end.column = end.candidates[i]
		}
	}
	return l.source != absent && l.target != absent
}

// nameColumns lists the columns that could hold names.
func (l *layout) nameColumns() []int {
	var list []int
	for i := range max(l.width, 2) {
		if l.names != nil {
			if i >= len(l.names) || i == 0 && l.width > 2 && isRowNumber(l.names[0]) {
				continue
			}
			if name := compact(l.names[i]); slices.Contains(weightWords, name) || slices.Contains(amountWords, name) ||
				slices.Contains(timeWords, name) || l.width > 2 && endsInWord(l.names[i], timeWords) || name == "type" {
				continue
			}
		}
		if i != l.weight {
			list = append(list, i)
		}
	}
	return list
}

func (l *layout) chooseEnds(body []row, o Options) error {
	if err := l.pickEnds("--source", o.Source, "--target", o.Target); err != nil {
		return err
	}
	if source, target, ok := namedEnds(l.names); ok && l.fillEnds([]int{source, target}, []int{target, source}) {
		return nil
	}
	candidates := l.nameColumns()
	if l.names != nil && len(candidates) >= 2 && (l.source == absent || l.target == absent) {
		first, second := l.names[candidates[0]], l.names[candidates[1]]
		twin := slices.IndexFunc(candidates, func(i int) bool { return areTwins(first, l.names[i]) })
		switch {
		case twin > 0 && precedesTwin(first, l.names[candidates[twin]]):
			candidates = []int{candidates[0], candidates[twin]}
		case twin > 0:
			candidates = []int{candidates[twin], candidates[0]}
		case len(candidates) > 2 && mayEndThird(first, second, l.names[candidates[2]], cells(body, candidates[0])):
			candidates = nil
		case hasWord(first, targetWords) && !hasWord(second, targetWords), hasWord(second, sourceWords) && !hasWord(first, sourceWords):
			candidates = []int{candidates[1], candidates[0]}
		}
	}
	dated := func(column int) bool { return len(body) > 0 && all(cells(body, column), isoDate.MatchString) }
	if l.names == nil && l.width > 2 && l.source == absent && dated(0) && !dated(1) {
		return lineErrorf(body[0].line(), "column 1 (%s) looks like a time; pick the columns with --source and --target", show(body[0].cell(0)))
	}
	if !l.fillEnds(candidates, candidates) {
		return fmt.Errorf("cannot tell the source and the target among the columns %s; pick them with --source and --target", l.listNames())
	}
	return nil
}

// mayEndThird reports whether, of three titles, the first two may not be the source and the target.
func mayEndThird(first, second, third string, firstCells []string) bool {
	isID := func(title string) bool { return endsInWord(title, []string{"id"}) }
	namesRow := compact(first) == "id" || isID(first) && (slices.Contains(eventWords, subject(first)) || isID(third) && countsUp(firstCells))
	isTriple := hasWord(second, []string{"relation", "predicate", "interaction", "label"})
	oneNode := compact(first) != compact(second) && subject(first) == subject(second) // user_id and user_name
	return namesRow || isTriple || oneNode
}

// countsUp reports whether cells are integers that rise with each row, as a table's own key does.
func countsUp(cells []string) bool {
	var previous uint64
	for i, cell := range cells {
		id, ok := canonicalID([]byte(cell))
		if !ok || i > 0 && id <= previous {
			return false
		}
		previous = id
	}
	return len(cells) >= fewRows
}

func (l *layout) chooseWeight(body []row, o Options) error {
	third, names := 2, l.names
	if len(names) > 0 && names[0] == "" { // row numbers
		third, names = 3, names[1:]
	}
	if all(names, placeholder.MatchString) {
		if l.width <= third || max(l.source, l.target) >= third {
			return nil
		}
		column := cells(body, third)
		if looksLikeTime(column) {
			if o.SkipTimes {
				return nil
			}
			return lineErrorf(body[0].line(), "column %d (%s) looks like a timestamp; "+
				"pass --weight none to ignore it, or --weight %[1]d if it is the weight", third+1, show(column[0]))
		}
		if len(column) > 0 && !slices.ContainsFunc(column, hasDigit) && !slices.ContainsFunc(column, isSpecialFloat) {
			return lineErrorf(body[0].line(), "column %d (%s) is not a number, so not a weight; pass --weight none to ignore it, "+
				"--source and --target to pick columns, or --format adjlist or --sessions for lists of names", third+1, show(column[0]))
		}
		l.weight = third
		return nil
	}
	if i := columnFor(l.names, weightWords); i != absent && l.isFree(i) {
		l.weight = i
		return nil
	}
	var amounts []int
	for i, name := range l.names {
		named := endsInWord(name, amountWords) || hasWord(name, []string{"weight"})
		ofNode := hasWord(name, sourceWords) || hasWord(name, targetWords)
		if named && !ofNode && l.isFree(i) && most(cells(body, i), isNumber) {
			amounts = append(amounts, i)
		}
	}
	if len(amounts) == 1 {
		l.weight = amounts[0]
	}
	return nil
}

func isSpecialFloat(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

func (l *layout) chooseClickColumns(body []row, o Options) error {
	if err := l.pickEnds("--session-column", o.SessionColumn, "--item-column", o.ItemColumn); err != nil {
		return err
	}
	if l.fillEnds([]int{columnFor(l.names, sessionWords)}, []int{columnFor(l.names, itemWords)}) {
		return nil
	}
	candidates := l.nameColumns()
	if len(candidates) > 2 {
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return i > 0 && l.isFree(i) && looksLikeTime(cells(body, i)) })
	}
	if len(candidates) != 2 && l.target == absent || !l.fillEnds(candidates, candidates) {
		return errors.New("cannot tell which columns hold the session and the item; pick them with --session-column and --item-column")
	}
	return nil
}
