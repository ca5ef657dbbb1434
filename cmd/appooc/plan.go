package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"appooc/train"
)

func init() { register(newPlanCommand) }

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [GRAPH]",
		Short: "Show the memory, disk and time that training would take",
		Example: `  appooc plan graph.csr --memory 8GiB
  appooc plan --nodes 290M --edges 18B --dim 200 --memory 256GiB --threads 64`,
		Args: cobra.MaximumNArgs(1),
	}
	options := addRunFlags(cmd)
	var nodes, edges countFlag
	cmd.Flags().Var(&nodes, "nodes", "plan for so many nodes, like 290M, in place of a graph")
	cmd.Flags().Var(&edges, "edges", "plan for so many edges, like 18B, in place of a graph")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := options()
		var estimate train.Estimate
		switch {
		case err != nil:
		case len(args) == 1 && nodes == 0 && edges == 0:
			estimate, err = train.Plan(cmd.Context(), args[0], o)
		case len(args) == 0 && nodes > 0 && edges > 0:
			estimate, err = train.PlanFor(uint64(nodes), uint64(edges), o)
		default:
			err = usagef("give either a graph, or both --nodes and --edges")
		}
		if err != nil {
			return asUsage(err)
		}
		return printResult(cmd, estimate, func(w io.Writer) { printPlan(w, estimate) })
	}
	return cmd
}

func printPlan(w io.Writer, e train.Estimate) {
	count, size := func(n uint64) string { return humanize.Comma(int64(n)) }, humanize.IBytes
	where := "out of core"
	if e.InMemory {
		where = "in memory"
	}
	fmt.Fprintf(w, "graph       %s nodes, %s edges\n", count(e.Nodes), count(e.Edges))
	fmt.Fprintf(w, "training    %s, dim %d, %s pairs in %d sweeps, threads %d\n", e.Settings.Method, e.Settings.Dim, count(e.Pairs), e.Settings.Epochs, e.Workers)
	fmt.Fprintf(w, "partitions  %d of the vectors, %d of the graph (%s)\n", e.Partitions, e.GraphRanges, where)
	fmt.Fprintf(w, "memory      %s of a budget of %s\n", size(e.Memory), size(e.Budget))
	fmt.Fprintf(w, "model       %s\n", size(e.ModelBytes))
	fmt.Fprintf(w, "peak disk   %s, and %s more for each old commit that a reader still maps\n", size(e.PeakDisk), size(e.ModelBytes))
	fmt.Fprintf(w, "disk I/O    %s read, %s written\n", size(e.BytesRead), size(e.BytesWritten))
	fmt.Fprintf(w, "time        about %s (a projection from fixed rates, not a measurement)\n", time.Duration(math.Ceil(min(e.Seconds, 9e9)))*time.Second)
}

// countFlag is a count such as 290M or 18B.
type countFlag uint64

func (*countFlag) Type() string     { return "COUNT" }
func (c *countFlag) String() string { return strconv.FormatUint(uint64(*c), 10) }

func (c *countFlag) Set(text string) error {
	exponents := strings.NewReplacer("K", "e3", "M", "e6", "B", "e9", "G", "e9", "T", "e12")
	value, err := strconv.ParseFloat(exponents.Replace(strings.ToUpper(text)), 64)
	if err != nil || !(value >= 1 && value <= 1e15) {
		return errors.New("give a count such as 5000, 290M or 18B")
	}
	*c = countFlag(math.Round(value))
	return nil
}
