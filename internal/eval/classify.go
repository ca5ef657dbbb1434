package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"appooc/internal/features"
	"appooc/internal/labels"
)

// DefaultLabelledNodes keeps the classifier to seconds on any graph.
const DefaultLabelledNodes = 50_000

// Labelling says what to classify, and how. All fields must be set.
type Labelling struct {
	File          labels.File
	TrainFraction float64
	Repeats       int
	C             float64 // the inverse strength of the L2 penalty
	Vectors       features.Vectors
}

// ClassifyReport is the result of node classification.
type ClassifyReport struct {
	Nodes        int `json:"labelled_nodes"` // that were used
	TrainNodes   int `json:"train_nodes"`
	Classes      int `json:"classes"`
	Repeats      int `json:"repeats"`
	UnknownLines int `json:"unknown_lines"` // of the label file
	Table
}

// Classify follows the DeepWalk and node2vec papers: one-vs-rest logistic
// regression learns from the vectors of some labelled nodes, and each other node
// gets its best-scoring labels, as many as it really has. path is a graph to
// train on, or a model.
func Classify(ctx context.Context, path string, l Labelling, o Options) (ClassifyReport, error) {
	return evaluate(path, o, func(s *session) (ClassifyReport, error) { return s.classify(ctx, l) })
}

func (s *session) classify(ctx context.Context, l Labelling) (report ClassifyReport, err error) {
	set, err := s.labelledModel(ctx, l)
	if err != nil {
		return report, err
	}
	trained := min(max(int(l.TrainFraction*float64(len(set.Rows))), 1), len(set.Rows)-1)
	rng := rand.New(rand.NewPCG(s.seed, 3))
	folds := make([]fold, l.Repeats)
	for i := range folds {
		order := rng.Perm(len(set.Rows))
		slices.Sort(order[:trained])
		slices.Sort(order[trained:])
		folds[i] = fold{set, order[:trained], order[trained:]}
	}
	s.table.Metrics = []string{"micro_f1", "macro_f1"}
	predictions, err := s.predictByModel(ctx, folds, l)
	if err != nil {
		return report, err
	}
	s.table.add(s.method(), meanF1(folds, predictions))
	if !s.NoBaselines {
		if err := s.addLabelBaselines(ctx, folds); err != nil {
			return report, err
		}
	}
	return ClassifyReport{len(set.Rows), trained, len(set.Classes), l.Repeats, set.Unknown, s.table}, nil
}

// labelledModel reads the labels and then, as they are sound, trains a model if none is given.
func (s *session) labelledModel(ctx context.Context, l Labelling) (set *labels.Set, err error) {
	if info, statErr := os.Stat(s.input); statErr == nil && info.IsDir() && s.Model == "" {
		s.Model = s.input
	} else if s.graph, err = s.openGraph(ctx, s.input); err != nil {
		return nil, err
	}
	if s.Model == "" {
		if err := s.tryLabels(ctx, l.File); err != nil {
			return nil, err
		}
		err = s.trainModel(ctx, s.graph, "full-"+s.graph.Fingerprint())
	} else {
		err = s.openModel(s.Model)
	}
	if err != nil {
		return nil, err
	}
	const bookkeeping = 256 // bytes for each node
	fits := 2 * s.share() / uint64(8*l.Vectors.Width(s.model.Dim())+bookkeeping)
	return s.readLabels(ctx, l.File, min(cmp.Or(s.Sample, DefaultLabelledNodes), int(fits)), labels.InModel(s.model))
}

// tryLabels finds a mistake in the label file before training, unless the file can be read only once.
func (s *session) tryLabels(ctx context.Context, file labels.File) error {
	if info, err := os.Stat(file.Path); file.Path == "-" || err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return nil
	}
	_, err := s.readLabels(ctx, file, 1000, s.findInGraph)
	return err
}

func (s *session) findInGraph(name []byte) (int, error) {
	if u, ok := s.lookup(name); ok {
		return int(u), nil
	}
	return -1, nil
}

func (s *session) readLabels(ctx context.Context, file labels.File, limit int, find labels.Find) (*labels.Set, error) {
	set, err := file.Read(ctx, find, limit, s.seed)
	if err == nil && len(set.Rows) < 2 {
		err = fmt.Errorf("%s: one labelled node is too few to train on and test", file.Path)
	}
	return set, err
}

// A fold divides the labelled nodes; train and test index set.Rows, ascending.
type fold struct {
	set         *labels.Set
	train, test []int
}

// A prediction holds, for each test node of a fold, its best classes so far.
type prediction []shortlist

func (f fold) newPrediction() prediction {
	p := make(prediction, len(f.test))
	for i, node := range f.test {
		p[i].size = len(f.set.Of[node])
	}
	return p
}

func (p prediction) offer(test, class int, score float64) {
	p[test].offer(candidate{node: uint32(class), score: float32(score)})
}

func (s *session) predictByModel(ctx context.Context, folds []fold, l Labelling) ([]prediction, error) {
	set := folds[0].set
	x, err := features.Gather(s.model, set.Rows, l.Vectors, false)
	if err != nil {
		return nil, err
	}
	// Neither the shift nor the rotation changes what the classifier predicts.
	variance, err := features.Decorrelate(x)
	if err != nil {
		return nil, err
	}
	predictions := make([]prediction, len(folds))
	for i, f := range folds {
		predictions[i] = f.newPrediction()
	}
	var mu sync.Mutex
	return predictions, s.each(ctx, s.threads, len(folds)*len(set.Classes), "classifying", "fits", func() func(int) error {
		rows, positive := make([][]float64, len(folds[0].train)), make([]bool, len(folds[0].train))
		return func(job int) error {
			f, p, class := folds[job/len(set.Classes)], predictions[job/len(set.Classes)], job%len(set.Classes)
			for i, node := range f.train {
				rows[i], positive[i] = x.RawRowView(node), slices.Contains(set.Of[node], class)
			}
			plane := make(hyperplane, len(variance)+1)
			switch {
			case !slices.Contains(positive, true):
				plane[len(variance)] = math.Inf(-1)
			case !slices.Contains(positive, false):
				plane[len(variance)] = math.Inf(1)
			default:
				plane = fitLogistic(rows, positive, variance, l.C)
			}
			mu.Lock()
			defer mu.Unlock()
			for i, node := range f.test {
				p.offer(i, class, plane.at(x.RawRowView(node)))
			}
			return nil
		}
	})
}

// meanF1 returns micro- and macro-F1, averaged over the folds. Macro-F1 is the
// mean over the classes that a test node has or is given.
func meanF1(folds []fold, predictions []prediction) []float64 {
	var micro, macro float64
	for i, f := range folds {
		right, claims := make([]float64, len(f.set.Classes)), make([]float64, len(f.set.Classes))
		for j, node := range f.test {
			for _, class := range f.set.Of[node] {
				claims[class]++
			}
			for _, c := range predictions[i][j].best() {
				claims[c.node]++
				if slices.Contains(f.set.Of[node], int(c.node)) {
					right[c.node]++
				}
			}
		}
		var allRight, allClaims, sumF1, classes float64
		for class, claimed := range claims {
			if claimed > 0 {
				allRight, allClaims = allRight+right[class], allClaims+claimed
				sumF1, classes = sumF1+2*right[class]/claimed, classes+1
			}
		}
		micro, macro = micro+2*allRight/allClaims, macro+sumF1/classes
	}
	return []float64{micro / float64(len(folds)), macro / float64(len(folds))}
}
