// Package plot draws a model's nodes in two dimensions, and a run's loss curve.
package plot

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"appooc/internal/disk"
	"appooc/internal/features"
	"appooc/internal/labels"
	"appooc/internal/machine"
	"appooc/mmapemb"
)

// MaxNodes is the most nodes in one picture: finding neighbours takes quadratic time.
const MaxNodes = 50_000

// AutoNames, as Options.Names, suits the number of names to the picture.
const AutoNames = -1

// keptAxes is how many principal axes the layout and the clusters look at.
const keptAxes = 50

// Options says what a picture shows. Sample, Clusters and Vectors must be set.
type Options struct {
	Title      string
	Sample     int         // the most nodes to draw
	NodesFile  string      // names to draw, in place of a random sample
	Labels     labels.File // colours by label; without it, by k-means cluster
	Clusters   int
	GraphPath  string // draws this graph's edges among the nodes
	Names      int    // the most names to write
	Vectors    features.Vectors
	PCA        bool    // stop at the first two principal axes
	Perplexity float64 // 0 follows the number of nodes
	Seed       uint64
	Threads    int
}

// Node is where a node was drawn, and in which group.
type Node struct {
	Name  string  `json:"name"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Group string  `json:"group"`
}

// Picture tells what was drawn.
type Picture struct {
	Nodes []Node `json:"nodes"`
	Edges int    `json:"edges"`
	// UnknownLines are those of the label file that were looked up and name no node.
	UnknownLines int `json:"unknown_lines,omitempty"`
}

// Nodes draws the model's nodes, or a sample of them, so that nodes with
// similar vectors lie together.
func Nodes(ctx context.Context, model *mmapemb.Model, out Output, o Options) (Picture, error) {
	rng := rand.New(rand.NewPCG(o.Seed, 0))
	rows, labelled, err := chooseRows(ctx, model, o, rng)
	if err != nil {
		return Picture{}, err
	}
	figure := scatter{names: o.Names, marks: make([]mark, len(rows))}
	if o.Names == AutoNames {
		figure.names = 40
		if len(rows) <= sparseMarks {
			figure.names = len(rows)
		}
	}
	for i, row := range rows {
		figure.marks[i] = mark{name: model.Name(row), rank: rng.Float64()}
		model.Release(0, model.Nodes())
	}
	if err := model.Err(); err != nil {
		return Picture{}, err
	}
	if o.GraphPath != "" {
		if err := disk.Guard(o.GraphPath, func() error { return figure.addEdges(ctx, o.GraphPath) }); err != nil {
			return Picture{}, err
		}
	}
	vectors, err := reduce(model, rows, o.Vectors)
	if err != nil {
		return Picture{}, err
	}
	var groups []string
	picture := Picture{Edges: len(figure.edges)}
	if labelled != nil {
		picture.UnknownLines = labelled.Unknown
		groups = figure.colourByLabel(rows, labelled)
	} else {
		groups = figure.colourByCluster(kMeans(vectors, min(o.Clusters, len(rows)), rng))
	}
	at := make([]point, len(rows))
	for i, row := range vectors.rows {
		at[i] = point{x: row[0]}
		if len(row) > 1 {
			at[i].y = row[1]
		}
	}
	layout := "PCA"
	if !o.PCA && len(rows) > 3 { // three points lie in a plane already
		layout = "t-SNE"
		pool := machine.NewPool(o.Threads, machine.LongPolling)
		defer pool.Close()
		// Small graphs have small communities, which a wide neighbourhood would merge.
		perplexity := cmp.Or(o.Perplexity, min(30, max(5, float64(len(rows))/4)))
		if err := tSNE(ctx, vectors, at, perplexity, rng, pool); err != nil {
			return Picture{}, err
		}
	}
	figure.title = cmp.Or(o.Title, fmt.Sprintf("%s of %d of %d nodes", layout, len(rows), model.Nodes()))
	for i, p := range at {
		figure.marks[i].at = p
		picture.Nodes = append(picture.Nodes, Node{figure.marks[i].name, p.x, p.y, groups[i]})
	}
	return picture, out.draw(ctx, scatterWidth, scatterHeight, figure.draw)
}

// reduce returns the rows' directions on their leading principal axes. Lengths
// are dropped because they mostly tell degree, and would hide communities.
func reduce(model *mmapemb.Model, rows []int, vectors features.Vectors) (space, error) {
	x, err := features.Gather(model, rows, vectors, true)
	if err != nil {
		return space{}, err
	}
	reduced, err := features.Leading(x, keptAxes)
	return newSpace(reduced), err
}
