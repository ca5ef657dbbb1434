package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"appooc/csr"
	"appooc/internal/edgelist"
	"appooc/mmapemb"
)

func init() { register(newTopCommand) }

type topFlags struct {
	mmapemb.TopOptions
	queries, only, rank, known string // files
	all, mean, skipUnknown     bool
}

func newTopCommand() *cobra.Command {
	var f topFlags
	cmd := &cobra.Command{
		Use:   "top MODEL [NODE...]",
		Short: "Print the best targets of a source, or the reverse",
		Long: `Print the nodes with the highest proximity from each NODE, by exact search.
Each line is a query, a hit and its score, with tabs between, best first.

With --mean or --rank the nodes make one query together, such as the items that
a customer viewed lately, and each line is a hit and its mean score.

A FILE has a name on each line, and may be - for stdin. Put -- before a NODE
that starts with a dash.`,
		Example: `  appooc top graph.emb Valjean Javert -k 5
  appooc top graph.emb --all --exclude-edges graph.csr > recommendations.tsv
  appooc top graph.emb Valjean Marius --rank candidates.txt`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.IntVarP(&f.K, "count", "k", 10, "hits for each query")
	flags.BoolVar(&f.Reverse, "reverse", false, "find the best sources of a target")
	flags.BoolVar(&f.IncludeSelf, "include-self", false, "let a node be among its own hits")
	flags.StringVar(&f.known, "exclude-edges", "", "leave out the pairs that are edges of `GRAPH`")
	flags.StringVar(&f.only, "only", "", "take hits only from the nodes in `FILE`")
	flags.StringVar(&f.queries, "queries", "", "read query nodes from `FILE`")
	flags.BoolVar(&f.all, "all", false, "make every node a query")
	flags.BoolVar(&f.mean, "mean", false, "search by the mean proximity from all the query nodes")
	flags.StringVar(&f.rank, "rank", "", "order all the candidates in `FILE` by mean proximity from the query nodes")
	flags.BoolVar(&f.skipUnknown, "skip-unknown", false, "leave out names that the model lacks, and count them")
	threads := addThreadsFlag(cmd)
	for _, pair := range [][]string{{"all", "queries"}, {"all", "mean"}, {"all", "rank"}, {"only", "rank"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.Threads = *threads
		if err := f.check(cmd, args[1:]); err != nil {
			return err
		}
		model, err := mmapemb.Open(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		if f.known != "" {
			if f.Known, err = csr.Open(f.known); err != nil {
				return err
			}
			defer f.Known.Close()
		}
		return f.run(cmd, model, args[1:])
	}
	return cmd
}

func (f *topFlags) check(cmd *cobra.Command, nodes []string) error {
	// An unset shell variable must not quietly turn a filter off.
	for _, name := range []string{"queries", "only", "rank", "exclude-edges"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s needs a file", name)
		}
	}
	switch {
	case f.K < 1:
		return usagef("-k must be at least 1")
	case f.all && len(nodes) > 0:
		return usagef("--all takes no NODE")
	case !f.all && f.queries == "" && len(nodes) == 0:
		return usagef("name a NODE, or use --queries or --all")
	case f.queries == "-" && cmp.Or(f.only, f.rank) == "-":
		return usagef("only one list can come from stdin")
	}
	return nil
}

func (f *topFlags) run(cmd *cobra.Command, model *mmapemb.Model, nodes []string) error {
	ctx := cmd.Context()
	queries, err := f.readRows(cmd, model, nodes, f.queries, "queries")
	if err != nil {
		return err
	}
	if list := cmp.Or(f.only, f.rank); list != "" {
		if f.Only, err = f.readRows(cmd, model, nil, list, "candidates"); err != nil {
			return err
		}
	}
	if f.rank != "" {
		f.mean, f.IncludeSelf = true, true
		if !cmd.Flag("count").Changed {
			f.K = len(f.Only)
		}
	}
	if f.Known != nil {
		if err := f.Known.Verify(ctx); err != nil {
			return err
		}
	}
	if f.mean {
		return f.printMean(cmd, model, queries)
	}

	out := newResultStream(cmd, "results")
	emit := func(a mmapemb.Answer) (err error) {
		if out.json != nil {
			return out.item(a)
		}
		for i := 0; err == nil && i < len(a.Hits); i++ {
			err = out.endLine(out.scoreLine(a.Hits[i].Score, a.Name, a.Hits[i].Name))
		}
		return err
	}
	if f.all {
		return out.finish(model.TopAll(ctx, f.TopOptions, emit))
	}
	return out.finish(model.TopRows(ctx, queries, f.TopOptions, emit))
}

func (f *topFlags) printMean(cmd *cobra.Command, model *mmapemb.Model, queries []int) error {
	hits, err := model.TopMeanRows(cmd.Context(), queries, f.TopOptions)
	out := newResultStream(cmd, "hits")
	for i := 0; err == nil && i < len(hits); i++ {
		if out.json != nil {
			err = out.item(hits[i])
		} else {
			err = out.endLine(out.scoreLine(hits[i].Score, hits[i].Name))
		}
	}
	return out.finish(err)
}

// readRows returns the rows of the nodes, and then of those in the file, if one is named.
func (f *topFlags) readRows(cmd *cobra.Command, model *mmapemb.Model, nodes []string, file, what string) ([]int, error) {
	all := []int{} // not nil: an empty list allows nothing
	batch := nameBatch{model: model, names: nodes, skipUnknown: f.skipUnknown}
	flush := func() error {
		_, rows, err := batch.take()
		all = append(all, rows...)
		return err
	}
	err := flush()
	if err == nil && file != "" {
		batch.file = file
		err = edgelist.KnownNames(cmd.Context(), file, isNodeOf(model), func(line int, name []byte) error {
			if batch.add(line, name) {
				return flush()
			}
			return nil
		})
		err = cmp.Or(flush(), err)
	}
	listed := len(all)
	all = slices.DeleteFunc(all, func(row int) bool { return row < 0 })
	warnSkipped(cmd, listed-len(all), what)
	return all, err
}
