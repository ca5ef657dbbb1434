package train_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"appooc/convert"
	"appooc/csr"
	"appooc/mmapemb"
	"appooc/sampler"
	"appooc/train"
)

// twoHops pairs each node with the nodes exactly two steps away. A walker is
// the node that it stands on, the node that it began at, and its steps so far.
type twoHops struct{}

func (twoHops) Words() int                       { return 3 }
func (twoHops) Share(*csr.Graph, uint32) float64 { return 1 }

func (twoHops) Start(b *sampler.Batch, node uint32, walks int) { b.AddWalkers(walks, node, node, 0) }

func (twoHops) Step(b *sampler.Batch) {
	going := b.Walkers[:0]
	for i, to := range b.Draw() {
		root, steps := b.Walkers[3*i+1], b.Walkers[3*i+2]
		switch {
		case to == csr.NoNode:
		case steps == 0:
			going = append(going, to, root, 1)
		default:
			b.Pairs = append(b.Pairs, sampler.Pair{Source: root, Target: to})
		}
	}
	b.Walkers = going
}

func Example_ownSampler() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	edges, graph, folder := filepath.Join(dir, "ring.tsv"), filepath.Join(dir, "ring.csr"), filepath.Join(dir, "ring.emb")
	check(os.WriteFile(edges, []byte("n1\tn2\nn2\tn3\nn3\tn4\nn4\tn5\nn5\tn1\n"), 0o644))

	_, err = convert.Files(ctx, []string{edges}, graph, convert.Options{})
	check(err)
	_, err = train.Run(ctx, graph, folder, train.Options{Settings: train.Settings{Method: "two-hops", Dim: 16}, Sampler: twoHops{}})
	check(err)

	model, err := mmapemb.Open(folder)
	check(err)
	defer model.Close()
	oneHop, err := model.Score("n1", "n2")
	check(err)
	twoHops, err := model.Score("n1", "n3")
	check(err)
	fmt.Println(twoHops > oneHop)
	// Output: true
}
