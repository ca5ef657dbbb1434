package mmapemb

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"appooc/internal/disk"
	"appooc/internal/machine"
	"appooc/internal/scan"
)

const (
	// pairBytes of source vectors are held while their targets are read.
	pairBytes = 32 << 20
	// pairThreads bounds the threads that score pairs, each of which keeps a window resident.
	pairThreads = 8
)

// Score returns the proximity from one node to another. It is not symmetric.
func (m *Model) Score(from, to string) (score float32, err error) {
	source, err := m.Row(from)
	if err != nil {
		return 0, err
	}
	target, err := m.Row(to)
	if err != nil {
		return 0, err
	}
	err = disk.Guard(m.dir, func() error {
		score, err = m.scoreMapped(source, target)
		return err
	})
	return score, err
}

// scoreMapped needs a disk.Guard.
func (m *Model) scoreMapped(from, to int) (float32, error) {
	source, err := m.commit.Source.MappedRows(from, 1)
	if err != nil {
		return 0, err
	}
	target, err := m.commit.Target.MappedRows(to, 1)
	if err != nil {
		return 0, err
	}
	return scan.Dot(source, target), nil
}

// ScoreRows returns the proximity from each from[i] to to[i], on several cores.
// It reads a large model in file order and leaves little of it resident, so it
// suits models larger than memory.
func (m *Model) ScoreRows(ctx context.Context, from, to []int) ([]float32, error) {
	if len(from) != len(to) {
		return nil, fmt.Errorf("%d sources do not pair with %d targets", len(from), len(to))
	}
	for _, rows := range [][]int{from, to} {
		if err := m.checkRows(rows); err != nil {
			return nil, err
		}
	}
	r := m.newReader(false)
	r.threads = min(runtime.GOMAXPROCS(0), pairThreads)
	score := r.scoreInFileOrder
	if r.keep {
		score = r.scoreInPlace
	}
	scores, size := make([]float32, len(from)), pairBytes/(4*m.Dim())
	for first := 0; first < len(from); first += size {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		end := min(first+size, len(from))
		if err := score(from[first:end], to[first:end], scores[first:end]); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

func (r reader) scoreInPlace(from, to []int, scores []float32) error {
	return r.share(r.model.dir, len(from), func(first, end int) (err error) {
		for i := first; i < end && err == nil; i++ {
			scores[i], err = r.model.scoreMapped(from[i], to[i])
		}
		return err
	})
}

func (r reader) scoreInFileOrder(from, to []int, scores []float32) error {
	dim := r.model.Dim()
	sources, err := machine.Alloc[float32](len(from)*dim, -1) // on the heap, garbage would double it
	if err != nil {
		return err
	}
	defer sources.Free()
	if err := r.gather(r.model.commit.Source, from, sources.Data); err != nil {
		return err
	}
	return r.eachVector(r.model.commit.Target, to, func(i int, target []float32) {
		scores[i] = scan.Dot(sources.Data[i*dim:][:dim], target)
	})
}

// ImpliedPageRank returns the function that turns the proximity from u to v
// into the model's estimate of the chance that a walk from u ends at v:
// negatives * exp(score) / nodes. Only the app method learns that chance.
func (m *Model) ImpliedPageRank() (func(score float32) float64, error) {
	info := m.Info()
	if info.Method != "app" {
		return nil, fmt.Errorf("%s was trained with method %q, and only the scores of app imply a rooted PageRank", m.dir, info.Method)
	}
	scale := float64(info.Negatives) / float64(info.Nodes)
	return func(score float32) float64 { return scale * math.Exp(float64(score)) }, nil
}
