package partition

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"appooc/csr"
	"appooc/internal/disk"
	"appooc/internal/machine"
)

// Schedule carries out a plan. It owns the workers, the two matrices and the
// buffered pairs. One goroutine uses it at a time.
type Schedule struct {
	Plan
	Source, Target *Matrix

	pool          *machine.Pool
	memory        arena
	createScratch func(name string) (disk.File, error)
	transfers     chan []float32
	graphRanges   map[*csr.Graph][]csr.Range
	pairs         *runs
	pairCount     uint64
	counts        [][]uint32
	countLocks    [1021]sync.Mutex
}

// NewSchedule starts the workers and takes the memory that lasts the whole
// run. Buffers that spill go to files in the folder scratch.
func NewSchedule(ctx context.Context, plan Plan, scratch string) (*Schedule, error) {
	polling := machine.BriefPolling
	if plan.InMemory {
		polling = machine.LongPolling
	}
	s := &Schedule{Plan: plan, pool: machine.NewPool(plan.Workers, polling), transfers: make(chan []float32, plan.transferCount)}
	s.createScratch = func(name string) (disk.File, error) { return disk.From(ctx).Create(filepath.Join(scratch, name)) }
	s.graphRanges = map[*csr.Graph][]csr.Range{}
	s.Source, s.Target = s.newMatrix(), s.newMatrix()
	s.counts = allocateShards[uint32](&s.memory, s.pool, int(s.rows()))
	s.pairs = s.newRuns("pairs", s.Partitions()*s.chunks(), s.pairBytes(), s.loadPairs)
	s.pairs.ram = allocateShards[byte](&s.memory, s.pool, s.pairRAM/s.Workers)
	for range s.transferCount {
		s.transfers <- allocate[float32](&s.memory, s.transferRows*s.Dim, anyNode)
	}
	if err := s.memory.err; err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Each runs job on every worker at once.
func (s *Schedule) Each(job func(worker int)) {
	_ = s.pool.Each(func(worker int) error { job(worker); return nil })
}

// Working returns the time that the workers have had work.
func (s *Schedule) Working() time.Duration { return s.pool.Working() }

// Close ends the workers and frees the memory.
func (s *Schedule) Close() {
	s.pool.Close()
	s.pairs.close()
	s.memory.free()
}
