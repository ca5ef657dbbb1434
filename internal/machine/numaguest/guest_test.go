//go:build numaguest && linux

// Package numaguest tests appooc inside the virtual machine of "make test-numa":
// CPUs 0-1 on node 0, CPUs 2-3 on node 1, and a cgroup tree of its own.
package numaguest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"appooc/internal/disk"
	"appooc/internal/machine"
	"appooc/internal/synth"
)

const dim = 128

func TestMain(m *testing.M) {
	if word(read("/proc/cmdline"), "appooc_guest=") != "yes" {
		fmt.Println("These tests change cgroups, and run only inside make test-numa.")
		os.Exit(1)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Memory lands on its worker's node even when a thread of the other node is the
// first to touch it, which is what decides by default.
func TestMemoryFollowsItsWorker(t *testing.T) {
	const kib = 8 << 10
	pool := machine.NewPool(2, machine.BriefPolling)
	defer pool.Close()
	var regions [2]*machine.Region[byte]
	for worker := range regions {
		region, err := machine.Alloc[byte](kib<<10, pool.Node(worker))
		must(t, err)
		defer region.Free()
		regions[worker] = region
	}
	must(t, pool.Each(func(worker int) error {
		cpus := word(read("/proc/thread-self/status"), "Cpus_allowed_list:")
		if want := []string{"0-1", "2-3"}[worker]; cpus != want || pool.Node(worker) != worker {
			return fmt.Errorf("worker %d is on node %d and CPUs %s", worker, pool.Node(worker), cpus)
		}
		clear(regions[1-worker].Data)
		return nil
	}))
	if got, want := readPlacement(os.Getpid()).wanted, [2]pages{{kib, 0}, {0, kib}}; got != want {
		t.Errorf("KiB by node asked for and node got: %v, want %v", got, want)
	}
}

func TestTrainPlacesWorkersAndVectors(t *testing.T) {
	const nodes = 4096
	graph := convertGraph(t, nodes, nil)
	var models [][]byte
	for _, c := range []struct {
		name, cpus string
		pinned     map[string]int // threads by their CPUs
		share      float64        // of the vectors, on node 0
	}{
		{"both nodes", "0-3", map[string]int{"0-1": 2, "2-3": 2}, 0.5},
		{"one CPU of each", "1-2", map[string]int{"1": 2, "2": 2}, 0.5},
		{"one node", "2-3", nil, 0},
	} {
		model := filepath.Join(t.TempDir(), "model.emb")
		p := watch(t, exec.Command("taskset", "-c", c.cpus, "appooc", "train", graph, "--out", model, "--threads", "4", "--samples", "4"))
		t.Logf("%s (CPUs %s): threads by CPUs %v; KiB for node 0 on nodes 0 and 1 %v, for node 1 %v", c.name, c.cpus, p.threads, p.wanted[0], p.wanted[1])

		delete(p.threads, c.cpus) // the threads that are not workers
		if !maps.Equal(p.threads, c.pinned) {
			t.Errorf("%s: pinned threads are %v, want %v", c.name, p.threads, c.pinned)
		}
		if p.wanted[0][1] > 0 || p.wanted[1][0] > 0 {
			t.Errorf("%s: pages lie on the wrong node", c.name)
		}
		if least := int(0.9 * c.share * float64(vectorKiB(nodes))); p.wanted[0][0] < least || p.wanted[1][1] < least || c.pinned == nil && p.total() > 0 {
			t.Errorf("%s: each node should hold %v of %d KiB of vectors by request", c.name, c.share, vectorKiB(nodes))
		}
		models = append(models, []byte(read(filepath.Join(model, "source.npy"))+read(filepath.Join(model, "target.npy"))))
	}
	for _, model := range models {
		if len(model) == 0 || !bytes.Equal(model, models[0]) {
			t.Error("placement changed the vectors")
		}
	}
}

func TestDefaultBudgetKeepsWithinCgroupLimit(t *testing.T) {
	const (
		nodes    = 70_000
		limitKiB = 64 << 10
		cgroup   = "/sys/fs/cgroup/limited"
	)
	must(t, os.WriteFile("/sys/fs/cgroup/cgroup.subtree_control", []byte("+memory"), 0))
	must(t, os.Mkdir(cgroup, 0o755))
	must(t, os.WriteFile(cgroup+"/memory.max", fmt.Append(nil, limitKiB<<10), 0))
	folder, err := os.Open(cgroup)
	must(t, err)
	defer folder.Close()
	limited := &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(folder.Fd())}

	graph := convertGraph(t, nodes, limited)
	var plan struct{ Budget int }
	must(t, json.Unmarshal(appooc(t, limited, "plan", graph, "--samples", "1", "--epochs", "1", "--json"), &plan))
	train := exec.Command("appooc", "train", graph, "--samples", "1", "--epochs", "1")
	train.SysProcAttr = limited
	p := watch(t, train)
	appooc(t, limited, "verify", strings.TrimSuffix(graph, ".csr")+".emb")

	kills := word(read(cgroup+"/memory.events"), "oom_kill ")
	t.Logf("limit %d KiB, vectors %d KiB: budget %d KiB, peak resident %d KiB, %s kills; KiB for node 0 on nodes 0 and 1 %v, for node 1 %v",
		limitKiB, vectorKiB(nodes), plan.Budget>>10, p.peakKiB, kills, p.wanted[0], p.wanted[1])
	if plan.Budget>>10 != limitKiB*3/4 || p.peakKiB > plan.Budget>>10 || kills != "0" {
		t.Error("the run did not keep to three quarters of the limit")
	}
	if p.total() == 0 || p.wanted[0][1] > 0 || p.wanted[1][0] > 0 {
		t.Error("partitions were not placed on their workers' nodes")
	}
}

func vectorKiB(nodes int) int { return nodes * 2 * dim * 4 >> 10 }

// convertGraph makes a graph with one edge a node, since emulated arithmetic is slow.
func convertGraph(t *testing.T, nodes uint32, attributes *syscall.SysProcAttr) string {
	g, err := synth.NewRing(nodes, 1, 1)
	must(t, err)
	folder := t.TempDir()
	edges, graph := filepath.Join(folder, "edges.tsv"), filepath.Join(folder, "graph.csr")
	must(t, disk.Publish(t.Context(), edges, g.WriteTSV))
	appooc(t, attributes, "convert", edges, graph)
	return graph
}

func appooc(t *testing.T, attributes *syscall.SysProcAttr, args ...string) []byte {
	cmd := exec.Command("appooc", append(args, "--quiet")...)
	cmd.SysProcAttr, cmd.Stderr = attributes, os.Stderr
	out, err := cmd.Output()
	must(t, err)
	return out
}

// watch runs cmd, and returns its placement when it held the most placed memory,
// or if it placed none, when it had the most threads. The peak is the last one seen.
func watch(t *testing.T, cmd *exec.Cmd) placement {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	must(t, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var fullest placement
	peakKiB := 0
	for {
		select {
		case err := <-ended:
			if err != nil {
				t.Fatalf("%s: %v\n%s", cmd, err, &output)
			}
			return fullest
		case <-time.After(100 * time.Millisecond):
			p := readPlacement(cmd.Process.Pid)
			if cmp.Or(p.total()-fullest.total(), p.threadCount()-fullest.threadCount()) > 0 {
				fullest = p
			}
			peakKiB = max(peakKiB, p.peakKiB)
			fullest.peakKiB = peakKiB
		}
	}
}
