package eval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"appooc/internal/edgelist"
	"appooc/internal/machine"
	"appooc/mmapemb"
)

// readTestFile lists the edges of a file, or of a folder's files, as p's test.
func (s *session) readTestFile(ctx context.Context, p *split, path string) error {
	files, err := edgelist.Expand([]string{path})
	if err != nil {
		return err
	}
	var lines uint64
	find := s.sideFinder()
	add := func(source, target []byte, bothWays bool) {
		lines++
		u, knownU := find(0, source)
		v, knownV := find(1, target)
		switch {
		case !knownU || !knownV:
			p.UnknownEdges++
		case u == v:
		case s.Model != "" && p.full.hasEdge(u, v):
			p.SeenEdges++
		case bothWays && !(s.Model != "" && p.full.hasEdge(v, u)):
			p.listed = append(p.listed, newEdge(u, v), newEdge(v, u))
		default:
			p.listed = append(p.listed, newEdge(u, v))
		}
	}
	var source, target []byte
	for _, file := range files {
		_, err := edgelist.Read(ctx, file, edgelist.Options{SharedIDs: true, SkipTimes: true, Threads: 1, Memory: s.share()}, func(_ int, b *edgelist.Batch) error {
			for i, id := range b.SourceIDs {
				source, target = strconv.AppendUint(source[:0], id, 10), strconv.AppendUint(target[:0], b.TargetIDs[i], 10)
				add(source, target, b.Undirected || p.Undirected)
			}
			for i, name := range b.Sources {
				add(name, b.Targets[i], b.Undirected || p.Undirected)
			}
			if 8*uint64(len(p.listed)) > s.share() {
				return fmt.Errorf("%s: its edges take more than a quarter of the memory budget; raise --memory, or give a sample of them", path)
			}
			return nil
		})
		if errors.As(err, new(*edgelist.LineError)) {
			return fmt.Errorf("%w (a test file that needs flags can go through `appooc convert` and `appooc edges`)", err)
		} else if err != nil {
			return err
		}
	}
	if len(p.listed) == 0 {
		return fmt.Errorf("%s: nothing to test: of its %d edges, %d name a node that is not in the graph, and %d were trained on",
			path, lines, p.UnknownEdges, p.SeenEdges)
	}
	slices.Sort(p.listed)
	p.listed = slices.Clone(slices.Compact(p.listed))
	s.memory -= min(uint64(len(machine.Bytes(p.listed))), s.memory/4) // it stays resident during training
	return nil
}

// sideFinder looks up a source (side 0) or a target. In a graph converted with --bipartite, the prefix may be left out.
func (s *session) sideFinder() func(side int, name []byte) (uint32, bool) {
	sides := edgelist.BipartiteSides
	twoSided := bytes.HasPrefix(s.graph.AppendName(nil, 0), []byte(sides[0]))
	return func(side int, name []byte) (uint32, bool) {
		node, known := s.lookup(name)
		if !known && twoSided {
			return s.lookup(append([]byte(sides[side]), name...))
		}
		return node, known
	}
}

// refuseLeak fails if the model to start from was trained on the graph, and so on test edges that the graph holds.
func (s *session) refuseLeak(p *split) error {
	old, err := mmapemb.Open(s.Train.Init)
	if err != nil {
		return err
	}
	defer old.Close()
	if old.Info().Graph == s.graph.Fingerprint() && slices.ContainsFunc(p.listed, func(e edge) bool { return p.full.hasEdge(e.ends()) }) {
		return fmt.Errorf("%s was trained on %s, which holds some of the test edges; start from a model that has not seen them", s.Train.Init, s.input)
	}
	return nil
}
