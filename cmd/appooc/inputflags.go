package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"appooc/internal/edgelist"
)

// addInputFlags adds the flags that say how to read an edge list. The result's Validate finds wrong usage.
func addInputFlags(cmd *cobra.Command) *edgelist.Options {
	o := new(edgelist.Options)
	f := cmd.Flags()
	choice := func(value *string, name, usage string, values ...string) {
		f.StringVar(value, name, "", usage)
		completeWith(cmd, name, values)
	}
	choice(&o.Format, "format", "input `format`, if the file does not say: "+strings.Join(edgelist.Formats, ", "), edgelist.Formats...)
	choice(&o.Source, "source", "`column` of sources, by name or by number from 1")
	choice(&o.Target, "target", "`column` of targets")
	choice(&o.Weight, "weight", "`column` of weights, or none", "none")
	choice(&o.Separator, "separator", "field separator: one `character`, or tab, space, comma, semicolon, pipe, ctrl-a",
		"tab", "space", "comma", "semicolon", "pipe", "ctrl-a")
	choice(&o.Header, "header", "whether the first row names the columns: --header, or --header=no", "yes", "no")
	f.Lookup("header").NoOptDefVal = "yes"
	choice(&o.Comments, "comments", "`characters` that start a comment line, or none (default # and %, unless names start with them)", "none")
	choice(&o.Decimal, "decimal", "decimal `mark` of weights, . or , (the other then groups thousands)", ".", ",")
	f.BoolVar(&o.NoQuotes, "no-quotes", false, "treat double quotes as part of names")
	f.IntVar(&o.SkipLines, "skip-lines", 0, "pass over the first `N` lines of each file")
	f.BoolVar(&o.SkipBadLines, "skip-bad-lines", false, "count bad lines and go on, instead of stopping")
	f.BoolVar(&o.Bipartite, "bipartite", false, "keep sources and targets apart, as left:NAME and right:NAME")
	f.BoolVar(&o.SharedIDs, "shared-ids", false, "a number is one node on both sides, even under a header such as user,item")
	choice(&o.Sessions, "sessions", "link consecutive clicks: a session to a line (=lines), or (session, item) rows (=rows)", "lines", "rows")
	f.Lookup("sessions").NoOptDefVal = "auto"
	choice(&o.SessionColumn, "session-column", "with --sessions, the `column` of sessions")
	choice(&o.ItemColumn, "item-column", "with --sessions, the `column` of items")
	f.StringVar(&o.Nodes, "nodes", "", "`file` of names that get a row even without edges")
	return o
}

// checkDetachedValues catches "--header no", where the flag stands alone and its value would be taken for a file.
func checkDetachedValues(cmd *cobra.Command, args []string) error {
	for name, values := range map[string][]string{"header": {"yes", "no"}, "sessions": {"lines", "rows"}} {
		for _, arg := range args {
			if flag := cmd.Flag(name); flag.Value.String() != flag.NoOptDefVal || !slices.Contains(values, arg) {
				continue
			}
			if _, err := os.Stat(arg); err != nil {
				return usagef("write --%s=%s, with an equals sign", name, arg)
			}
		}
	}
	return nil
}
