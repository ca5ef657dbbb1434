package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"appooc/internal/export"
	"appooc/mmapemb"
)

func init() { register(newExportCommand) }

func newExportCommand() *cobra.Command {
	var o export.Options
	cmd := &cobra.Command{
		Use:   "export MODEL OUT --format FORMAT",
		Short: "Write the vectors in another program's format",
		Long: `Write a model's vectors in another program's format. OUT may be - for stdout.

  word2vec, word2vec-bin   gensim and the word2vec tools
  tsv                      the TensorBoard projector; names go to NAME.metadata.tsv
  parquet                  pyarrow, Spark, DuckDB
  fvecs                    FAISS; names go to NAME.names.txt
  pgvector                 PostgreSQL's COPY

To search elsewhere, index the targets and query with sources, by inner product.
With --vectors both, parquet and pgvector get two columns, and the other formats
one vector of twice the length: the source, then the target.`,
		Example: `  appooc export graph.emb vectors.parquet --format parquet
  appooc export graph.emb sources.fvecs --format fvecs --vectors source
  appooc export graph.emb - --format pgvector | psql -c '\copy nodes FROM pstdin'`,
		Args: cobra.ExactArgs(2),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&o.Format), "format", "", "one of the formats above")
	flags.StringVar((*string)(&o.Vectors), "vectors", "", "source, target or both (default both for parquet and pgvector, else target)")
	flags.BoolVar(&o.EscapeNames, "escape-names", false, "percent-encode names that are not UTF-8, in parquet, pgvector and fvecs too")
	flags.BoolVar(&o.Overwrite, "overwrite", false, "replace output files that exist")
	threads := addThreadsFlag(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("format"))
	completeWith(cmd, "format", export.Formats)
	completeWith(cmd, "vectors", export.VectorChoices)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Threads = *threads
		return runExport(cmd, args[0], args[1], o)
	}
	return cmd
}

func runExport(cmd *cobra.Command, modelDir, out string, o export.Options) error {
	if err := o.Validate(); err != nil {
		return usagef("%w", err)
	}
	switch {
	case out != "-":
	case !o.Format.Streams():
		return usagef("%s is two files, so it cannot go to stdout", o.Format)
	case wantsJSON(cmd):
		return usagef("--json and the export cannot both go to stdout")
	}
	model, err := mmapemb.Open(modelDir)
	if err != nil {
		return err
	}
	defer model.Close()

	var report export.Report
	if out == "-" {
		report, err = export.Stream(cmd.Context(), model, cmd.OutOrStdout(), o)
	} else {
		report, err = export.Files(cmd.Context(), model, out, o)
	}
	if err != nil {
		return err
	}
	if report.Escaped > 0 {
		cmd.PrintErrf("appooc: percent-encoded names: %d (a URL decoder restores them)\n", report.Escaped)
	}
	if out == "-" {
		return nil
	}
	return printResult(cmd, report, func(w io.Writer) {
		fmt.Fprintf(w, "wrote %s: %d nodes, %s vectors, dim %d\n", strings.Join(report.Files, " and "), report.Nodes, report.Vectors, report.Dim)
	})
}
