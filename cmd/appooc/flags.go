package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"appooc/internal/machine"
)

const (
	jsonFlagName   = "json"
	quietFlagName  = "quiet"
	memoryFlagName = "memory"
)

// wantsJSON reports whether --json was given.
func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool(jsonFlagName)
	return wanted
}

// printResult writes a verb's result to stdout: value as one JSON object under
// --json, and otherwise what text writes.
func printResult(cmd *cobra.Command, value any, text func(io.Writer)) error {
	if wantsJSON(cmd) {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	text(out)
	return out.Flush()
}

// completeWith offers choices, and no file names, for a flag.
func completeWith[T ~string](cmd *cobra.Command, flag string, choices []T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

type memoryFlag uint64

func (*memoryFlag) Type() string     { return "SIZE" }
func (f *memoryFlag) String() string { return strconv.FormatUint(uint64(*f), 10) }

func (f *memoryFlag) Set(text string) error {
	budget, err := machine.ParseBudget(text)
	*f = memoryFlag(budget)
	return err
}

// addMemoryFlag adds --memory. The budget is in bytes, and 0 if it is not given.
func addMemoryFlag(cmd *cobra.Command) *uint64 {
	budget := new(uint64)
	cmd.Flags().Var((*memoryFlag)(budget), memoryFlagName,
		"bound on peak resident memory, like 512MiB, 8GB or 50% (default 3/4 of RAM or of the cgroup limit)")
	return budget
}

// limitGoHeap makes the collector work harder as garbage nears the budget, if
// cmd has one.
func limitGoHeap(cmd *cobra.Command) {
	flag := cmd.Flags().Lookup(memoryFlagName)
	if flag == nil {
		return
	}
	if given, ok := flag.Value.(*memoryFlag); ok {
		budget := cmp.Or(uint64(*given), machine.DefaultBudget())
		debug.SetMemoryLimit(max(int64(budget)-machine.Overhead, machine.Overhead))
	}
}

type threadsFlag int

func (*threadsFlag) Type() string     { return "N" }
func (f *threadsFlag) String() string { return strconv.Itoa(int(*f)) }

func (f *threadsFlag) Set(text string) error {
	const most = 1024
	threads, err := strconv.Atoi(text)
	if err != nil || threads < 0 || threads > most {
		return fmt.Errorf("give a number from 1 to %d, or 0 for all cores", most)
	}
	*f = threadsFlag(cmp.Or(threads, runtime.GOMAXPROCS(0)))
	return nil
}

// addThreadsFlag adds --threads. The number is always positive.
func addThreadsFlag(cmd *cobra.Command) *int {
	threads := runtime.GOMAXPROCS(0)
	cmd.Flags().Var((*threadsFlag)(&threads), "threads", "worker threads; 0 means one for each usable core")
	return &threads
}
