package mmapemb

import (
	"fmt"
	"slices"

	"appooc/internal/modelstore"
)

// Row returns the row of a node, or an error that wraps ErrUnknownNode.
func (m *Model) Row(name string) (int, error) {
	row, err := m.commit.Row([]byte(name))
	if err == nil && row < 0 {
		err = fmt.Errorf("%w %q in %s", ErrUnknownNode, name, m.dir)
	}
	return row, err
}

// Rows is Row for many names, and leaves little resident. If some are unknown,
// their rows are -1 and the error, which names the first, wraps ErrUnknownNode.
func (m *Model) Rows(names []string) ([]int, error) { return m.rows(names, false) }

func (m *Model) rows(names []string, keep bool) ([]int, error) {
	// A search looks ahead of the name that it finds, so all names are released each time.
	window := m.Nodes()
	if size := int(m.commit.Files.Names.Size); !keep && size > smallBytes/2 {
		window /= size / windowBytes
		defer m.commit.ReleaseNames()
	}
	// Few nodes are found by their hints. Among many, the names are sought in file order.
	find, order := m.commit.Row, []uint32(nil)
	if m.Nodes() > modelstore.HintedNodes || window < m.Nodes() {
		find, order = m.commit.Finder().Row, nameOrder(names)
	}
	rows, limit := make([]int, len(names)), window
	var name []byte
	for i := range names {
		if order != nil {
			i = int(order[i])
		}
		var err error
		name = append(name[:0], names[i]...)
		if rows[i], err = find(name); err != nil {
			return nil, err
		}
		if rows[i] >= limit {
			m.commit.ReleaseNames()
			limit = rows[i] + window
		}
	}
	if i := slices.Index(rows, -1); i >= 0 {
		_, err := m.Row(names[i])
		return rows, err
	}
	return rows, nil
}

// nameOrder returns the indices of names in the order of csr.CompareNames.
func nameOrder(names []string) []uint32 {
	order, scratch := newRanking(len(names)), newRanking(len(names))
	for i, name := range names {
		order.Keys[i], order.Values[i] = uint64(len(name)), uint32(i)
	}
	sortNames(names, order, scratch, 0)
	return order.Values
}

// sortNames sorts by key, and breaks ties by the names' bytes from offset on, eight at a time.
func sortNames(names []string, order, scratch ranking, offset int) {
	sortRanking(order, scratch)
	for first, end := 0, 0; first < len(order.Keys); first = end {
		for end < len(order.Keys) && order.Keys[end] == order.Keys[first] {
			end++
		}
		tied := order.Slice(first, end)
		name := names[tied.Values[0]]
		if offset >= len(name) || !slices.ContainsFunc(tied.Values[1:], func(i uint32) bool { return names[i] != name }) {
			continue
		}
		for at, i := range tied.Values {
			tied.Keys[at] = leadingWord(names[i][offset:])
		}
		sortNames(names, tied, scratch.Slice(first, end), offset+8)
	}
}

// leadingWord returns up to eight bytes as a number that orders texts of one length.
func leadingWord(text string) (word uint64) {
	for i := range min(len(text), 8) {
		word = word<<8 | uint64(text[i])
	}
	return word
}
