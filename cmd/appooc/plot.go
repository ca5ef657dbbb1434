package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"appooc/internal/features"
	"appooc/internal/labels"
	"appooc/internal/plot"
	"appooc/mmapemb"
)

func init() { register(newPlotCommand) }

func newPlotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot MODEL OUT.png|OUT.svg",
		Short: "Draw a model's nodes in two dimensions, or its loss curve",
		Long: `Draw a model's nodes, or a sample of them, so that nodes with similar vectors lie
together. Colours come from a label file, or else from k-means clusters.
With --json, the result holds each node's place and group.`,
		Example: `  appooc plot graph.emb picture.png
  appooc plot graph.emb picture.svg --labels labels.tsv --graph graph.csr
  appooc plot graph.emb loss.png --loss`,
		Args: cobra.ExactArgs(2),
	}
	o := plot.Options{Vectors: features.Both}
	flags := cmd.Flags()
	addLabelFlags(cmd, &o.Labels)
	flags.IntVar(&o.Clusters, "clusters", 8, "colour by this many k-means clusters, when there are no --labels")
	flags.IntVar(&o.Sample, "sample", 3000, "draw at most this many nodes, chosen at random")
	flags.StringVar(&o.NodesFile, "nodes", "", "draw the nodes named in `FILE`, one a line")
	flags.StringVar(&o.GraphPath, "graph", "", "draw the edges of this `GRAPH` too, and name the best-connected nodes first")
	flags.IntVar(&o.Names, "names", 0, "write at most this many names (default: all that fit in a small picture, else 40)")
	flags.Var(&o.Vectors, "vectors", "the vectors that place a node")
	layout := flags.String("layout", "tsne", "tsne shows clusters; pca is a plain projection")
	flags.Float64Var(&o.Perplexity, "perplexity", 0, "about how many neighbours t-SNE keeps near a node (default 30, less for few nodes)")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed of the sample, the clusters and the layout")
	flags.StringVar(&o.Title, "title", "", "text above the picture")
	loss := flags.Bool("loss", false, "draw the loss of each sweep instead")
	overwrite := flags.Bool("overwrite", false, "replace OUT even if appooc did not draw it")
	threads := addThreadsFlag(cmd)
	completeWith(cmd, "layout", []string{"tsne", "pca"})
	cmd.MarkFlagsMutuallyExclusive("labels", "clusters")
	cmd.MarkFlagsMutuallyExclusive("nodes", "sample")
	for _, name := range []string{"labels", "clusters", "sample", "nodes", "graph", "names", "vectors", "layout", "perplexity"} {
		cmd.MarkFlagsMutuallyExclusive("loss", name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkPlotFlags(o, *layout); err != nil {
			return err
		}
		o.PCA, o.Threads = *layout == "pca", *threads
		if !flags.Changed("names") {
			o.Names = plot.AutoNames
		}
		out, err := plot.NewOutput(args[1], *overwrite)
		if errors.Is(err, plot.ErrFormat) {
			return usagef("%w", err)
		} else if err != nil {
			return err
		}
		model, err := mmapemb.Open(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		if *loss {
			return plotLoss(cmd, model, out, cmp.Or(o.Title, args[0]), args[1])
		}
		picture, err := plot.Nodes(cmd.Context(), model, out, o)
		if err != nil {
			return err
		}
		if picture.UnknownLines > 0 {
			cmd.PrintErrf("appooc: lines of the label file that name no known node: %d\n", picture.UnknownLines)
		}
		return printResult(cmd, picture, func(w io.Writer) {
			fmt.Fprintf(w, "%s: %d of %d nodes, %d edges\n", args[1], len(picture.Nodes), model.Nodes(), picture.Edges)
		})
	}
	return cmd
}

func addLabelFlags(cmd *cobra.Command, file *labels.File) {
	cmd.Flags().StringVar(&file.Path, "labels", "", "`FILE` with a node's name and its labels on each line")
	cmd.Flags().StringVar(&file.Column, "label-column", "", "read only this `COLUMN` of the label file, by name or number")
}

func checkPlotFlags(o plot.Options, layout string) error {
	switch {
	case layout != "tsne" && layout != "pca":
		return usagef("--layout must be tsne or pca")
	case o.Sample < 1 || o.Sample > plot.MaxNodes:
		return usagef("--sample must be from 1 to %d", plot.MaxNodes)
	case o.Clusters < 1 || o.Clusters > plot.MaxColours:
		return usagef("--clusters must be from 1 to %d", plot.MaxColours)
	case o.Labels.Column != "" && o.Labels.Path == "":
		return usagef("--label-column needs --labels")
	case o.Names < 0:
		return usagef("--names must not be negative")
	case o.Perplexity != 0 && !(o.Perplexity >= 1 && o.Perplexity <= 200):
		return usagef("--perplexity must be from 1 to 200")
	}
	return nil
}

func plotLoss(cmd *cobra.Command, model *mmapemb.Model, out plot.Output, title, path string) error {
	loss := model.Info().Loss
	if err := plot.Loss(cmd.Context(), loss, title, out); err != nil {
		return err
	}
	return printResult(cmd, map[string][]float64{"loss": loss}, func(w io.Writer) {
		fmt.Fprintf(w, "%s: loss from %.4f to %.4f over %d sweeps\n", path, loss[0], loss[len(loss)-1], len(loss))
	})
}
