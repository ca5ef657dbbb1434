package main

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"appooc/internal/edgelist"
	"appooc/mmapemb"
)

func init() { register(newScoreCommand) }

func newScoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score MODEL [PAIRS | SOURCE TARGET]",
		Short: "Print the proximity of pairs of nodes",
		Long: `Print source, target and proximity for each pair, in order, with tabs between.

PAIRS is a text table, plain or compressed, whose header and columns are found
as by convert. Without it, pairs come from stdin.`,
		Example: `  appooc score graph.emb Valjean Cosette --pagerank
  appooc edges graph.csr | appooc score graph.emb`,
		Args: cobra.RangeArgs(1, 3),
	}
	pageRank := cmd.Flags().Bool("pagerank", false, "add the rooted PageRank that the score implies (method app only)")
	skipUnknown := cmd.Flags().Bool("skip-unknown", false, "leave out pairs with a node that the model lacks, and count them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		model, err := mmapemb.Open(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		p := scorePrinter{model: model, out: newResultStream(cmd, "scores"), pairs: nameBatch{model: model, skipUnknown: *skipUnknown}}
		if *pageRank {
			if p.pageRank, err = model.ImpliedPageRank(); err != nil {
				return usagef("--pagerank: %w", err)
			}
		}
		switch len(args) {
		case 1:
			err = p.read(cmd.Context(), "-")
		case 2:
			err = p.read(cmd.Context(), args[1])
		default:
			p.pairs.add(0, []byte(args[1]), []byte(args[2]))
		}
		// The pairs before a bad line are still printed.
		err = cmp.Or(p.flush(cmd.Context()), err)
		err = p.out.finish(cmp.Or(p.answering.Wait(), err))
		warnSkipped(cmd, p.skipped, "pairs")
		return err
	}
	return cmd
}

type scorePrinter struct {
	model     *mmapemb.Model
	pageRank  func(float32) float64 // nil if not wanted
	out       *resultStream
	pairs     nameBatch      // sources and targets in turn
	answering errgroup.Group // one batch is answered while the next is read
	skipped   int
}

func (p *scorePrinter) read(ctx context.Context, file string) error {
	p.pairs.file = file
	return edgelist.KnownPairs(ctx, file, isNodeOf(p.model), func(line int, source, target []byte) error {
		if p.pairs.add(line, source, target) {
			return p.flush(ctx)
		}
		return nil
	})
}

func (p *scorePrinter) flush(ctx context.Context) error {
	names, rows, unknown := p.pairs.take()
	if err := p.answering.Wait(); err != nil {
		return err
	}
	p.answering.Go(func() error { return p.answer(ctx, names, rows) })
	return unknown
}

// answer prints the pairs whose names both have rows.
func (p *scorePrinter) answer(ctx context.Context, names []string, rows []int) error {
	from, to, known := make([]int, 0, len(rows)/2), make([]int, 0, len(rows)/2), names[:0]
	for i := 0; i+1 < len(rows); i += 2 {
		if rows[i] < 0 || rows[i+1] < 0 {
			p.skipped++
			continue
		}
		from, to, known = append(from, rows[i]), append(to, rows[i+1]), append(known, names[i], names[i+1])
	}
	scores, err := p.model.ScoreRows(ctx, from, to)
	for i := 0; err == nil && i < len(scores); i++ {
		err = p.print(known[2*i], known[2*i+1], scores[i])
	}
	return err
}

func (p *scorePrinter) print(source, target string, score float32) error {
	var pageRank *float64
	if p.pageRank != nil {
		pageRank = new(p.pageRank(score))
	}
	if p.out.json != nil {
		return p.out.item(struct {
			Source   string   `json:"source"`
			Target   string   `json:"target"`
			Score    float32  `json:"score"`
			PageRank *float64 `json:"pagerank,omitempty"`
		}{source, target, score, pageRank})
	}
	line := p.out.scoreLine(score, source, target)
	if pageRank != nil {
		line = strconv.AppendFloat(append(line, '\t'), *pageRank, 'g', 7, 64)
	}
	return p.out.endLine(line)
}
