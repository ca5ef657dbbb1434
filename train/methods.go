package train

import (
	"cmp"
	"math"
	"strings"

	"appooc/internal/trainer"
	"appooc/sampler"
)

// method is what sets one way of training apart from the others.
type method struct {
	// Which groups of settings apply.
	restarts, windowed, biased bool
	// bothWays also walks the transposed graph.
	bothWays bool
	noise    trainer.Noise
	sampler  func(Settings) sampler.Sampler
}

func rooted(s Settings) sampler.Sampler { return sampler.Rooted{Restart: s.Restart} }

func rootedByDegree(s Settings) sampler.Sampler {
	return sampler.Rooted{Restart: s.Restart, ByDegree: true}
}

func node2vec(s Settings) sampler.Node2Vec {
	return sampler.Node2Vec{P: cmp.Or(s.P, 1), Q: cmp.Or(s.Q, 1), Length: s.WalkLength, Window: s.Window}
}

func windowed(s Settings) sampler.Sampler { return node2vec(s) }

var methods = map[string]method{
	APP:      {restarts: true, sampler: rooted},
	TwoWay:   {restarts: true, bothWays: true, noise: trainer.EvenNoise, sampler: rootedByDegree},
	DeepWalk: {windowed: true, noise: trainer.FrequencyNoise, sampler: windowed},
	Node2Vec: {windowed: true, biased: true, noise: trainer.FrequencyNoise, sampler: windowed},
	LINE:     {noise: trainer.FrequencyNoise, sampler: func(Settings) sampler.Sampler { return sampler.Edges() }},
}

func (o Options) method() (method, error) {
	m, builtIn := methods[cmp.Or(o.Method, APP)]
	switch {
	case o.Sampler != nil && builtIn:
		return m, &OptionError{"method", "must give a sampler of your own a name of its own"}
	case o.Sampler != nil:
		return method{sampler: func(Settings) sampler.Sampler { return o.Sampler }}, nil
	case !builtIn:
		return m, &OptionError{"method", "must be one of " + strings.Join(Methods(), ", ")}
	}
	return m, nil
}

// size is what the defaults and the plan need to know of a graph.
type size struct{ nodes, edges uint64 }

// withDefaults fills in s. Defaults depend on the graph but never on the
// machine, so a run can resume with other threads or memory.
func (m method) withDefaults(s Settings, graph size, updating bool) Settings {
	s.Method, s.Dim, s.Negatives = cmp.Or(s.Method, APP), cmp.Or(s.Dim, 128), cmp.Or(s.Negatives, 5)
	if m.restarts {
		s.Restart = cmp.Or(s.Restart, 0.5)
	}
	if m.biased {
		s.P, s.Q = cmp.Or(s.P, 1), cmp.Or(s.Q, 1)
	}
	// An update has little to learn, next to a first run.
	shorter := 1
	if updating {
		shorter = 6
	}
	if m.windowed {
		// The window is word2vec's. Distant pairs cost time, and mostly add noise.
		s.WalkLength, s.Window = cmp.Or(s.WalkLength, 80), cmp.Or(s.Window, 5)
		s.LearningRate = cmp.Or(s.LearningRate, 0.03)
	}
	s.LearningRate = cmp.Or(s.LearningRate, 0.02)
	switch {
	case s.Samples != 0:
	case m.windowed:
		s.Walks = cmp.Or(s.Walks, (10+shorter-1)/shorter)
	default:
		s.Samples = defaultSamples(graph) / shorter
	}
	s.Epochs = cmp.Or(s.Epochs, defaultEpochs(s.pairsPerNode(), graph))
	return s
}

// defaultSamples gives a small graph about a second's work, which brings it
// close to the optimum, and a large one enough for quality to level off.
func defaultSamples(graph size) int { return int(min(max(20e6/graph.nodes, 200), 20_000)) }

// defaultEpochs keeps a small graph's sweeps short, so that sources and targets
// take turns often. A large graph gets few, as each may move all the vectors.
func defaultEpochs(pairsPerNode float64, graph size) int {
	if graph.nodes < trainer.SmallGraph {
		return int(min(max(math.Round(pairsPerNode/50), 2), 200))
	}
	return int(min(max(math.Round(pairsPerNode/100), min(math.Ceil(pairsPerNode/20), 4)), 20))
}

// pairsPerNode returns the run's length; with Walks, as if there were no dead ends.
func (s Settings) pairsPerNode() float64 {
	if s.Samples != 0 {
		return float64(s.Samples)
	}
	return float64(s.Walks) * node2vec(s).PairsPerWalk()
}

func (s Settings) sweepPairs(graph size) uint64 {
	return uint64(math.Ceil(s.pairsPerNode() * float64(graph.nodes) / float64(s.Epochs)))
}
