package machine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// How long an idle worker polls before it sleeps. Waking a thread takes up to a
// fifth of a millisecond, more than a short call to Each.
const (
	// BriefPolling leaves the cores to goroutines that read and write.
	BriefPolling = 100 * time.Microsecond
	// LongPolling is for workers that have the cores to themselves.
	LongPolling = 2 * time.Millisecond
)

// A numaNode is a NUMA node and those of its CPUs that the process may use.
type numaNode struct {
	id   int
	cpus []int
}

// A Pool is a fixed set of long-lived workers. On a machine with several NUMA
// nodes, each is pinned to the CPUs of one node.
type Pool struct {
	homes   []numaNode // of each worker; nil on one node
	polling time.Duration

	mu      sync.Mutex // one Each at a time
	jobs    []chan func(worker int) error
	errs    []error
	pending atomic.Int32
	done    chan struct{}
	working time.Duration
}

// NewPool starts the given number of workers, or one per usable core if that is
// not positive. They are dealt to the NUMA nodes in proportion to the CPUs that
// the process may use there, with neighbours in index on the same node.
func NewPool(workers int, polling time.Duration) *Pool {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	if workers > runtime.GOMAXPROCS(0) {
		polling = 0 // it would hold up a worker with work
	}
	return newPool(workers, polling, topology())
}

func newPool(workers int, polling time.Duration, nodes []numaNode) *Pool {
	p := &Pool{
		homes:   deal(workers, nodes),
		polling: polling,
		errs:    make([]error, workers),
		done:    make(chan struct{}, 1),
	}
	for worker := range workers {
		if worker == 0 && p.callerWorks() {
			continue
		}
		jobs := make(chan func(int) error, 1)
		p.jobs = append(p.jobs, jobs)
		go p.work(worker, jobs)
	}
	return p
}

// deal returns each worker's node, or nil if there is no choice to make.
func deal(workers int, nodes []numaNode) []numaNode {
	if len(nodes) < 2 {
		return nil
	}
	var seats []numaNode // one for each CPU
	for _, node := range nodes {
		for range node.cpus {
			seats = append(seats, node)
		}
	}
	homes := make([]numaNode, workers)
	for worker := range homes {
		homes[worker] = seats[worker*len(seats)/workers]
	}
	return homes
}

// callerWorks reports whether the caller of Each stands in for worker 0, which
// saves a hand-over. It cannot when workers are pinned.
func (p *Pool) callerWorks() bool { return p.homes == nil }

func (p *Pool) work(worker int, jobs <-chan func(int) error) {
	if p.homes != nil {
		runtime.LockOSThread() // never unlocked, so the pinned thread ends with the worker
		pin(p.homes[worker].cpus)
	}
	for {
		job := Await(p, jobs)
		if job == nil {
			return
		}
		p.errs[worker] = job(worker)
		if p.pending.Add(-1) == 0 {
			p.done <- struct{}{}
		}
	}
}

// Await receives from c on a worker of p. It polls for a while before it sleeps.
func Await[T any](p *Pool, c <-chan T) T {
	const pollsPerYield = 256 // yielding takes a lock that all cores share
	for start, polls := time.Now(), 1; time.Since(start) < p.polling; polls++ {
		select {
		case value := <-c:
			return value
		default:
		}
		if polls%pollsPerYield == 1 {
			runtime.Gosched()
		}
	}
	return <-c
}

// Each runs job on every worker at once and waits for all of them. It returns
// the error of the lowest worker that failed. A job must not call Each.
func (p *Pool) Each(job func(worker int) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	began := time.Now()
	p.run(job)
	p.working += time.Since(began)
	for _, err := range p.errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Pool) run(job func(worker int) error) {
	p.pending.Store(int32(len(p.jobs)))
	for _, jobs := range p.jobs {
		jobs <- job
	}
	if len(p.jobs) > 0 {
		// Deferred, so that a panic in the caller's share does not go on to
		// free memory that the other workers still use.
		defer p.awaitWorkers()
	}
	if p.callerWorks() {
		p.errs[0] = job(0)
	}
}

func (p *Pool) awaitWorkers() {
	if p.callerWorks() {
		Await(p, p.done)
	} else {
		<-p.done // the caller has no core of its own to poll on
	}
}

// Working returns the time that calls to Each have taken. It must not be called during one.
func (p *Pool) Working() time.Duration { return p.working }

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.errs) }

// Node returns the NUMA node of a worker, for [Alloc]; -1 if the process runs on
// only one node.
func (p *Pool) Node(worker int) int {
	if p.homes == nil {
		return -1
	}
	return p.homes[worker].id
}

// Close ends the workers. Each must not be called after it.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, jobs := range p.jobs {
		close(jobs)
	}
	p.jobs = nil
}
