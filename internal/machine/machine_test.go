package machine

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestParseBudget(t *testing.T) {
	const limit = 16 << 30
	for text, want := range map[string]uint64{
		"512MiB": 512 << 20, "8GB": 8e9, "1.5 gib": 3 << 29, "50%": 8 << 30, "100%": limit, "4096": 4096,
	} {
		if got, err := parseBudget(text, limit); got != want || err != nil {
			t.Errorf("%q: %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "-1GB", "lots", "1,5GB", "0%", "101%", "NaN%", "%", "15EiB", "8 GBs"} {
		if got, err := parseBudget(text, limit); err == nil {
			t.Errorf("%q was read as %d", text, got)
		}
	}
}

func TestDefaultBudgetIgnoresSmallChangesInRAM(t *testing.T) {
	const ram = 24_681_234 << 10
	budget := defaultBudget(ram)
	if budget > ram*3/4 || budget < ram*7/10 || budget != defaultBudget(ram-3*mib) {
		t.Errorf("budget %d for %d bytes, and %d for a little less", budget, uint64(ram), defaultBudget(ram-3*mib))
	}
	if DefaultBudget() == 0 {
		t.Error("this machine has no default budget")
	}
}

func TestBudgetErrorNamesABudgetThatDoes(t *testing.T) {
	err := &BudgetError{Have: 32 * mib, Need: 70*mib + 1}
	_, advice, _ := strings.Cut(err.Error(), "--memory ")
	if got, _ := ParseBudget(advice); got != 71*mib {
		t.Errorf("%q advises %d bytes", err, got)
	}
}

func TestAlloc(t *testing.T) {
	for _, n := range []int{0, 1, 1000, hugePage/4 + 3} {
		region, err := Alloc[float32](n, 0)
		if err != nil {
			t.Fatal(err)
		}
		start := address(Bytes(region.Data))
		if len(region.Data) != n || cap(region.Data) != n || start%uintptr(os.Getpagesize()) != 0 || n*4 >= hugePage && start%hugePage != 0 {
			t.Errorf("%d values: got %d at %#x", n, len(region.Data), start)
		}
		for i := range region.Data {
			if region.Data[i]++; region.Data[i] != 1 {
				t.Fatalf("value %d of %d was not zero", i, n)
			}
		}
		region.Free()
		region.Free()
		if region.Data != nil {
			t.Error("freed memory is still reachable")
		}
	}
	for _, n := range []int{-1, math.MaxInt / 4, 1 << 57} {
		if _, err := Alloc[uint64](n, -1); err == nil {
			t.Errorf("%d values were allocated", n)
		}
	}
}

func TestViewsShareMemory(t *testing.T) {
	words := []uint32{1, 2, 3}
	view := Cast[uint32](Bytes(words)[4:11])
	view[0] = 7
	if len(view) != 1 || words[1] != 7 {
		t.Errorf("view %v of %v", view, words)
	}
	defer func() {
		if recover() == nil {
			t.Error("misaligned bytes were cast")
		}
	}()
	Cast[uint32](Bytes(words)[1:])
}

func TestPoolRunsAllWorkersAtOnce(t *testing.T) {
	twoNodes := []numaNode{{0, []int{0}}, {1, []int{1}}}
	for _, nodes := range [][]numaNode{nil, twoNodes} {
		for _, size := range []int{1, 2, 7} {
			pool := newPool(size, BriefPolling, nodes)
			calls := make([]int, pool.Size())
			const rounds = 50
			for round := range rounds {
				var arrived sync.WaitGroup
				arrived.Add(size)
				failing := round % (size + 1)
				err := pool.Each(func(worker int) error {
					arrived.Done()
					arrived.Wait() // hangs unless the workers really overlap
					calls[worker]++
					if worker >= failing {
						return errors.New(fmt.Sprint(worker))
					}
					return nil
				})
				if (err == nil) != (failing == size) || err != nil && err.Error() != fmt.Sprint(failing) {
					t.Fatalf("workers from %d of %d failed, and Each returned %v", failing, size, err)
				}
			}
			pool.Close()
			if !slices.Equal(calls, slices.Repeat([]int{rounds}, size)) {
				t.Errorf("calls for each worker: %v", calls)
			}
		}
	}
}

func TestWorkersAreDealtByCPUs(t *testing.T) {
	uneven := []numaNode{{0, []int{0, 1, 2}}, {2, []int{8}}}
	for _, c := range []struct {
		nodes []numaNode
		want  []int
	}{
		{uneven, []int{0, 0, 0, 2}},
		{uneven, []int{0, 0, 0, 0, 0, 0, 2, 2}},
		{uneven, []int{0}},
		{uneven[1:], []int{-1, -1}},
	} {
		pool := Pool{homes: deal(len(c.want), c.nodes)}
		for worker, want := range c.want {
			if got := pool.Node(worker); got != want {
				t.Errorf("worker %d of %d is on node %d, want %d", worker, len(c.want), got, want)
			}
		}
	}
}

func TestUsageSeesTouchedMemory(t *testing.T) {
	size := Usage().PeakResident + 8*mib
	region, err := Alloc[byte](int(size), -1)
	if err != nil {
		t.Fatal(err)
	}
	defer region.Free()
	for i := 0; i < len(region.Data); i += 4096 {
		region.Data[i] = 1
	}
	if peak := Usage().PeakResident; peak < size || peak > 3*size {
		t.Errorf("peak %d after touching %d bytes", peak, size)
	}
}

func BenchmarkPoolEach(b *testing.B) {
	pool := NewPool(0, BriefPolling)
	defer pool.Close()
	for b.Loop() {
		_ = pool.Each(func(int) error { return nil })
	}
}
