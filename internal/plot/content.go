package plot

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"appooc/csr"
	"appooc/internal/edgelist"
	"appooc/internal/labels"
	"appooc/mmapemb"
)

// maxEdges is well past where edges turn a picture into a grey sheet.
const maxEdges = 200_000

// chooseRows returns the rows to draw, ascending, and their labels if asked for.
// A sample is taken from the labelled nodes, which may be few.
func chooseRows(ctx context.Context, model *mmapemb.Model, o Options, rng *rand.Rand) (rows []int, labelled *labels.Set, err error) {
	find := labels.InModel(model)
	switch {
	case o.NodesFile != "":
		rows, err = listedRows(ctx, o.NodesFile, find)
	case o.Labels.Path == "" || model.Nodes() <= o.Sample:
		rows = sampleRows(model.Nodes(), o.Sample, rng)
	}
	switch {
	case err != nil || o.Labels.Path == "":
	case o.NodesFile != "":
		labelled, err = o.Labels.ReadRows(ctx, find, rows)
	default:
		if labelled, err = o.Labels.Read(ctx, find, o.Sample, o.Seed); err == nil && rows == nil {
			rows = labelled.Rows
		}
	}
	return rows, labelled, err
}

// listedRows returns the distinct rows of the names in a file, ascending.
func listedRows(ctx context.Context, file string, find labels.Find) ([]int, error) {
	listed := map[int]bool{}
	exists := func(name []byte) bool { row, err := find(name); return err == nil && row >= 0 }
	err := edgelist.KnownNames(ctx, file, exists, func(line int, name []byte) error {
		row, err := find(name)
		listed[row] = true
		switch {
		case err != nil:
		case row < 0:
			err = fmt.Errorf("%w %q", mmapemb.ErrUnknownNode, name)
		case len(listed) > MaxNodes:
			err = fmt.Errorf("a picture holds at most %d nodes", MaxNodes)
		default:
			return nil
		}
		return &edgelist.LineError{File: edgelist.DisplayName(file), Unit: "line", Line: line, Cause: err}
	})
	if err == nil && len(listed) == 0 {
		err = fmt.Errorf("%s names no node", file)
	}
	return slices.Sorted(maps.Keys(listed)), err
}

// sampleRows draws up to size of the first n rows, by Floyd's algorithm.
func sampleRows(n, size int, rng *rand.Rand) []int {
	chosen := map[int]bool{}
	for last := max(n-size, 0); last < n; last++ {
		row := rng.IntN(last + 1)
		if chosen[row] {
			row = last
		}
		chosen[row] = true
	}
	return slices.Sorted(maps.Keys(chosen))
}

// addEdges joins the marks that the graph joins, and has the names of the nodes
// with the most edges written first.
func (s *scatter) addEdges(ctx context.Context, graphPath string) error {
	g, err := csr.Open(graphPath)
	if err != nil {
		return err
	}
	defer g.Close()
	if err := g.Verify(ctx); err != nil {
		return err
	}
	markOf := map[uint32]int{}
	for i, m := range s.marks {
		if u, ok := g.Lookup([]byte(m.name)); ok {
			markOf[u] = i
		}
		g.ReleaseNames()
	}
	if len(markOf) == 0 {
		return fmt.Errorf("%s has none of the nodes to draw", graphPath)
	}
	for _, u := range slices.Sorted(maps.Keys(markOf)) {
		s.marks[markOf[u]].rank += float64(g.Degree(u))
		for v := range g.Neighbors(u) {
			if to, drawn := markOf[v]; drawn && (u < v || !g.HasEdge(v, u)) {
				s.edges = append(s.edges, [2]int{markOf[u], to})
			}
		}
		if len(s.edges) > maxEdges {
			return fmt.Errorf("%s has more than %d edges among the nodes to draw; lower --sample, or leave out --graph", graphPath, maxEdges)
		}
		g.Release(csr.Range{End: g.Nodes()})
	}
	return nil
}

// colourByLabel gives the most frequent labels a colour each, and a node with
// several labels that of its most frequent. It returns that label for each node.
func (s *scatter) colourByLabel(rows []int, labelled *labels.Set) []string {
	groups := make([]string, len(rows))
	var used []int
	for _, classes := range labelled.Of {
		used = append(used, classes[0])
	}
	slices.Sort(used)
	used = slices.Compact(used)
	coloured := used[:min(len(used), MaxColours)]
	for i, row := range rows {
		s.marks[i].class = noClass
		if at, ok := slices.BinarySearch(labelled.Rows, row); ok {
			class := labelled.Of[at][0]
			groups[i], s.marks[i].class = labelled.Classes[class], slices.Index(coloured, class)
		}
	}
	for i, class := range coloured {
		s.addLegend(i, labelled.Classes[class])
	}
	switch others := len(used) - len(coloured); {
	case others == 0:
		s.addLegend(noClass, "no label")
	case len(labelled.Rows) == len(rows):
		s.addLegend(noClass, fmt.Sprintf("%d other labels", others))
	default:
		s.addLegend(noClass, fmt.Sprintf("%d other labels, or none", others))
	}
	return groups
}

// colourByCluster returns the name of each node's cluster.
func (s *scatter) colourByCluster(cluster []int) []string {
	name := func(c int) string { return fmt.Sprintf("cluster %d", c+1) }
	groups := make([]string, len(cluster))
	for i, c := range cluster {
		groups[i], s.marks[i].class = name(c), c
	}
	for c := range slices.Max(cluster) + 1 {
		s.addLegend(c, name(c))
	}
	return groups
}

// addLegend lists a class with its size, if any mark has it.
func (s *scatter) addLegend(class int, name string) {
	size := 0
	for _, m := range s.marks {
		if m.class == class {
			size++
		}
	}
	if size > 0 {
		s.legend = append(s.legend, legendEntry{class, fmt.Sprintf("%s (%d)", name, size)})
	}
}
