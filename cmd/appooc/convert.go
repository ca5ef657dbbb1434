package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"appooc/convert"
)

func init() { register(newConvertCommand) }

func newConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert INPUT... GRAPH",
		Short: "Turn edge lists into a graph file",
		Long: `Convert reads edge lists and writes the graph file that the other commands use.
An INPUT is a file, a folder of files, or - for standard input. Format and
compression are told from the content, and the account at the end says how the
input was read.

Edges are directed unless the file or --undirected says otherwise. The weights
of repeated edges add up. What does not fit in --memory is sorted on disk, and
the same command resumes an interrupted conversion of files.`,
		Example: `  appooc convert edges.tsv.gz graph.csr
  appooc convert --undirected --weight count friends.csv graph.csr
  appooc convert --memory 8GiB --tmp /scratch spark-output/ graph.csr
  zcat clicks.gz | appooc convert --sessions - graph.csr`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return usagef("convert needs at least one input, and then the graph file to write")
			}
			return checkDetachedValues(cmd, args)
		},
	}
	var o convert.Options
	cmd.Flags().BoolVar(&o.Undirected, "undirected", false, "add each edge both ways")
	cmd.Flags().StringVar(&o.TempDir, "tmp", "", "`folder` for scratch files (default: that of GRAPH)")
	input, memory, threads := addInputFlags(cmd), addMemoryFlag(cmd), addThreadsFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := input.Validate(); err != nil {
			return usagef("%v", err)
		}
		o.Input, o.Memory, o.Threads = *input, *memory, *threads
		inputs, output := args[:len(args)-1], args[len(args)-1]
		report, err := convert.Files(cmd.Context(), inputs, output, o)
		if slices.Contains(inputs, "-") && err != nil {
			return err
		}
		if err != nil {
			return resumable(err)
		}
		return printResult(cmd, report, func(w io.Writer) { printConversion(w, output, report) })
	}
	return cmd
}

func printConversion(w io.Writer, output string, r convert.Report) {
	direction, repeats := r.Direction, fmt.Sprint(r.Repeats)
	switch {
	case r.ListedBothWays:
		direction += "; the input lists every edge both ways already"
	case r.Direction == "undirected":
		direction += "; edges are stored, and counted, both ways"
	}
	if r.Repeats > 0 {
		repeats += ", added to the weights of their edges"
	}
	wrote := fmt.Sprintf("%s, %s, in %.1f s", output, humanize.IBytes(r.Bytes), r.Seconds)
	if r.Resumed {
		wrote += " after resuming"
	}
	for _, line := range append(r.Input.Lines(), [][2]string{
		{"direction", direction},
		{"nodes", fmt.Sprint(r.Nodes)},
		{"edges", fmt.Sprint(r.Edges)},
		{"repeats", repeats},
		{"self-loops", fmt.Sprint(r.SelfLoops)},
		{"sinks", fmt.Sprint(r.Sinks)},
		{"wrote", wrote},
	}...) {
		fmt.Fprintf(w, "%-11s %s\n", line[0], line[1])
	}
}
