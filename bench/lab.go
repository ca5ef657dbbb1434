package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"appooc/internal/disk"
	"appooc/internal/synth"
)

const (
	mib          = 1 << 20
	inputsFolder = "inputs"
)

type settings struct {
	appoocPath, work, verse, shared, python, peersFile, chartFile, beyondRAMFlags string

	scale float64
	seeds int
}

// A lab runs the steps of one suite. It keeps the first error, after which its
// methods do nothing and print nothing, so that a suite reads as a plain list.
type lab struct {
	settings
	ctx     context.Context
	out     io.Writer
	self    string // this program
	scratch string // removed when the suite ends
	err     error
}

func (l *lab) check(err error) { l.err = cmp.Or(l.err, err) }

func (l *lab) path(name string) string { return filepath.Join(l.scratch, name) }

// graph returns the benchmark graph of a given number of nodes, scaled.
func (l *lab) graph(nodes int) synth.Options {
	scaled := max(uint32(float64(nodes)*l.scale), synth.CommunitySize)
	return synth.Options{Nodes: scaled, Edges: edgesPerNode * uint64(scaled), Seed: 1}
}

// budget returns a value for --memory, scaled, but never too small to run in.
func (l *lab) budget(mebibytes int) string {
	const least = 64
	return fmt.Sprintf("%dMiB", max(int(float64(mebibytes)*l.scale), min(mebibytes, least)))
}

// input returns a generated edge list, which is made once and then cached.
func (l *lab) input(o synth.Options, extension string) string {
	name := fmt.Sprintf("%d-nodes-%d-edges-seed-%d", o.Nodes, o.Edges, o.Seed)
	if o.HubsFirst {
		name += "-hubs-first"
	}
	if o.Weighted {
		name += "-weighted"
	}
	if o.LongNames {
		name += "-long-names"
	}
	path := filepath.Join(l.work, inputsFolder, name+extension)
	if !exists(path) {
		l.run(l.self, "gen", path, graphArgs(o))
	}
	return path
}

// convertPiped converts what "bench gen" writes for genArgs, through a pipe.
func (l *lab) convertPiped(genArgs []string, graph string, flags ...any) process {
	read, write, err := os.Pipe()
	if l.check(err); l.err != nil {
		return process{}
	}
	gen := l.command(l.self, "gen", genArgs)
	gen.Stdout, gen.Stderr = write, os.Stderr
	l.check(gen.Start())
	l.check(write.Close())
	convert := l.command(l.appoocPath, "convert", "-", graph, flags)
	convert.Stdin = read
	p := l.measure(convert)
	l.check(read.Close()) // ends the generator, should convert have failed
	l.check(gen.Wait())
	return p
}

// csr converts a generated graph, and returns the graph file.
func (l *lab) csr(o synth.Options, name string) string {
	path := l.path(name + ".csr")
	l.convertPiped(graphArgs(o), path)
	return path
}

// graphInfo is what "appooc info --json" says about a graph.
type graphInfo struct{ Nodes, Edges uint64 }

func (l *lab) info(graph string) graphInfo {
	return decode[graphInfo](l, l.appooc("info", graph, "--json"))
}

// A plan is what "appooc plan --json" predicts.
type plan struct {
	Partitions   int
	GraphRanges  int `json:"graph_ranges"`
	Memory       uint64
	PeakDisk     uint64 `json:"peak_disk"`
	BytesRead    uint64 `json:"bytes_read"`
	BytesWritten uint64 `json:"bytes_written"`
	Seconds      float64
}

func (l *lab) plan(args ...any) plan { return decode[plan](l, l.appooc("plan", "--json", args)) }

// A training is a measured run of "appooc train".
type training struct {
	process
	Pairs         uint64
	CommitSeconds float64 `json:"commit_seconds"`
	SerialSeconds float64 `json:"serial_seconds"`
	Settings      struct{ Samples int }
}

// rate returns the whole process's positive pairs a second.
func (t training) rate() float64 { return float64(t.Pairs) / t.seconds }

// model is where train leaves its model, until the next call.
func (l *lab) model() string { return l.path("model.emb") }

// train trains afresh, with none of the graph in the page cache.
func (l *lab) train(graph string, flags ...any) training {
	l.check(os.RemoveAll(l.model()))
	l.evict(graph)
	p := l.appooc("train", graph, "--out", l.model(), "--json", flags)
	t := decode[training](l, p)
	t.process = p
	return t
}

// auc scores the last model, which is of the generated graph o.
func (l *lab) auc(o synth.Options, flags ...any) linkAUC {
	return decode[linkAUC](l, l.run(l.self, "auc", l.model(), graphArgs(o), flags))
}

func (l *lab) evict(path string) {
	mapping, err := disk.Map(path)
	if l.check(err); err == nil {
		mapping.Evict(0, len(mapping.Bytes()))
		l.check(mapping.Close())
	}
}

func (l *lab) fileSize(path string) uint64 {
	info, err := os.Stat(path)
	if l.check(err); err != nil {
		return 0
	}
	return uint64(info.Size())
}

// sameBytes fails the suite unless two files are equal.
func (l *lab) sameBytes(a, b string) { l.run("cmp", a, b) }

func (l *lab) appooc(args ...any) process { return l.run(l.appoocPath, args) }

func (l *lab) run(program string, args ...any) process { return l.measure(l.command(program, args)) }

func (l *lab) command(program string, args ...any) *exec.Cmd {
	return exec.CommandContext(l.ctx, program, words(args)...)
}

// words flattens values and lists of them into a command's arguments.
func words(args []any) []string {
	var list []string
	for _, arg := range args {
		switch arg := arg.(type) {
		case []any:
			list = append(list, words(arg)...)
		case []string:
			list = append(list, arg...)
		default:
			list = append(list, fmt.Sprint(arg))
		}
	}
	return list
}
