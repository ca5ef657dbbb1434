package train

import (
	"cmp"
	"math"
	"time"

	"appooc/internal/kernel"
	"appooc/internal/trainer"
	"appooc/partition"
)

// The rates behind the time estimate: one core of the AVX2 machine in
// docs/performance.md, and a modest NVMe disk.
const (
	secondsPerPair      = 70e-9   // walking, buffering and sorting
	secondsPerPairFloat = 0.45e-9 // training, for each float of a row
	startShare          = 0.4     // what a pair costs in a step of the start, against a trained one
	diskBytesPerSecond  = 1.5e9
)

// distinctShare is roughly what is left of short walks' pairs once repeats are merged.
const distinctShare = 0.6

// estimateCosts counts the traffic and the disk space that a plan leads to.
func estimateCosts(o Options, m method, graph shape, work partition.Job, plan partition.Plan) Estimate {
	buffered := o.sweepPairs(graph.size)
	if m.restarts {
		buffered = uint64(distinctShare * float64(buffered))
	}
	var (
		sweeps     = float64(o.Epochs)
		partitions = float64(plan.Partitions())
		matrix     = 4 * float64(graph.nodes) * float64(o.Dim)
		state      = 8 * float64(graph.nodes)
		lists      = float64(graph.listBytes)
		sweepPairs = float64(o.sweepPairs(graph.size))
		startPairs = float64(trainer.StartPairs(graph.nodes, graph.edges, graph.symmetric))
		steps      = float64(trainer.StartSteps(graph.nodes, uint64(startPairs), uint64(sweeps*sweepPairs)))
		sweepSpill = float64(plan.SpilledBytes(buffered))
		startSpill = float64(plan.SpilledBytes(uint64(startPairs)))
		ranges     = math.Ceil(lists / float64(plan.GraphWindow))
		legs       = 1.0
	)
	if m.bothWays {
		legs = 2
	}
	if ranges > 1 || m.bothWays || m.windowed {
		sweepSpill += float64(plan.HeaderBytes(buffered))
	}
	if o.Init != "" {
		// Each matrix is carried over once, and some new node is likely to have no old neighbour.
		steps, startSpill, startPairs = 2+trainer.FewestStartSteps, 0, 0
	}
	read, written := lists+steps*startSpill+sweeps*sweepSpill, startSpill+sweeps*sweepSpill+float64(graph.nameBytes)
	scratch := max(startSpill, sweepSpill) + float64(work.Graphs-1)*lists
	if !plan.InMemory {
		// The start's first step reads rows that are made up on the spot.
		read += ((steps-1)*partitions+sweeps*(partitions+1))*matrix + (1+(2+sweeps)*legs)*lists
		written += (steps + sweeps*(partitions+1)) * matrix
	}
	if ranges > 1 {
		walkers, steps, rounds := walkShape(o.Settings, m, sweepPairs)
		walkerBytes, away := 4*float64(m.sampler(o.Settings).Words()), 1-1/ranges
		read += sweeps * (steps*away*walkerBytes + legs*rounds(walkers/legs, lists, away)*lists)
		written += sweeps * steps * away * walkerBytes
		scratch += 2 * min(walkers, steps) / legs * away * walkerBytes
	}

	perPair := secondsPerPair + secondsPerPairFloat*float64(kernel.Stride(o.Dim))
	computing := (sweeps*sweepPairs + startShare*steps*startPairs) * perPair / float64(plan.Workers)
	seconds := max(computing, (read+written)/diskBytesPerSecond)
	commits := 1 + sweeps
	if every := cmp.Or(o.CheckpointEvery, time.Minute).Seconds(); every > 0 {
		commits = min(commits, math.Ceil(seconds/every))
	}
	if written += commits * state; plan.InMemory {
		written += commits * 2 * matrix
		seconds += commits * 2 * matrix / diskBytesPerSecond
	}
	model := 2*matrix + state + float64(graph.nameBytes)
	return Estimate{
		Settings: o.Settings, Nodes: graph.nodes, Edges: graph.edges, Pairs: uint64(sweeps * sweepPairs),
		Workers: plan.Workers, InMemory: plan.InMemory, Partitions: plan.Partitions(), GraphRanges: int(ranges),
		Budget: o.budget(), Memory: plan.PeakMemory, ModelBytes: uint64(model),
		PeakDisk:  uint64(model + min(commits-1, 1)*(2*matrix+state) + scratch),
		BytesRead: uint64(read), BytesWritten: uint64(written), Seconds: seconds, commits: uint64(commits),
	}
}

// walkShape returns a sweep's walks, their steps after the first, and how
// many more times they read a graph that is cut into ranges.
func walkShape(s Settings, m method, pairs float64) (walks, steps float64, rounds func(walks, graphBytes, away float64) float64) {
	switch {
	case m.windowed:
		hops := float64(s.WalkLength - 2)
		if s.Q != 0 && s.Q != 1 {
			hops *= 2 // there and back, to test proposals
		}
		walks = pairs / node2vec(s).PairsPerWalk()
		return walks, walks * hops, func(_, _, away float64) float64 { return hops * away }
	case m.restarts:
		walks = pairs * s.Restart
		return walks, pairs - walks, func(walks, graphBytes, away float64) float64 {
			// The graph is read whole until few walkers are left.
			survive := (1 - s.Restart) * away / (1 - (1-s.Restart)*(1-away))
			return max(0, math.Log(walks*partition.DenseBytes/graphBytes)/-math.Log(survive))
		}
	}
	return pairs, 0, func(_, _, _ float64) float64 { return 0 }
}
