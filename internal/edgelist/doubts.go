package edgelist

import "slices"

// noteDoubts tells of what the first rows suggest, but do not prove, that the flags should have said.
func (l *layout) noteDoubts(body []row, o Options) {
	switch {
	case l.names == nil:
		if o.Header != "no" && l.mayBeHeader(body) {
			l.notef("the first row, %s, was read as data; if it is a header, pass --header", show(body[0].text))
		}
	case l.shape == clickRows:
		when := slices.IndexFunc(l.names, func(title string) bool { return endsInWord(title, timeWords) })
		if when != absent && l.isFree(when) && l.goesBackInTime(body, when) {
			l.notef("%s goes back within a session, but clicks are linked in the order of the rows; sort them by time first", l.column(when))
		}
	}
}

// goesBackInTime understands Unix times and ISO dates.
func (l *layout) goesBackInTime(body []row, column int) bool {
	last := map[string]string{}
	for _, r := range body {
		session, now := r.cell(l.source), r.cell(column)
		if (isDigits(now) || isoDate.MatchString(now)) && len(now) == len(last[session]) && now < last[session] {
			return true
		}
		last[session] = now
	}
	return false
}

// mayBeHeader reports whether the first row of a table could be a header that nothing gave away. Names with digits, above
// more of their kind, are no such doubt.
func (l *layout) mayBeHeader(body []row) bool {
	if l.weight != absent || l.attributes || len(body) < 2 {
		return false
	}
	return all([]int{l.source, l.target}, func(column int) bool {
		cell := body[0].cell(column)
		return !isNumber(cell) && !occurs(cell, body[1:]) && !(hasDigit(cell) && all(cells(body, column), hasDigit))
	})
}
