package machine

import (
	"math"
	"reflect"
	"testing"
	"testing/fstest"
	"unsafe"

	"golang.org/x/sys/unix"
)

func files(texts map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range texts {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func TestCgroupLimit(t *testing.T) {
	const mountV2 = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"
	for name, c := range map[string]struct {
		files map[string]string
		want  uint64
	}{
		"no cgroups": {nil, math.MaxUint64},
		"v2, limit on an ancestor": {map[string]string{
			"proc/self/cgroup":                "0::/jobs/a",
			"proc/self/mountinfo":             mountV2,
			"sys/fs/cgroup/jobs/memory.max":   "1000",
			"sys/fs/cgroup/jobs/a/memory.max": "max",
			"sys/fs/cgroup/jobs/b/memory.max": "5",
		}, 1000},
		"v2 in a container, throttled first": {map[string]string{
			"proc/self/cgroup":          "0::/",
			"proc/self/mountinfo":       mountV2,
			"sys/fs/cgroup/memory.max":  "1000",
			"sys/fs/cgroup/memory.high": "800",
		}, 800},
		"v1 beside v2": {map[string]string{
			"proc/self/cgroup":                             "5:cpu:/other\n4:memory:/a\n0::/",
			"proc/self/mountinfo":                          "40 36 0:36 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n" + mountV2,
			"sys/fs/cgroup/memory/memory.limit_in_bytes":   "9223372036854771712",
			"sys/fs/cgroup/memory/a/memory.limit_in_bytes": "2000",
		}, 2000},
		"v1 in a container, limit on a hidden ancestor": {map[string]string{
			"proc/self/cgroup":                           "4:cpu,memory:/pod/box",
			"proc/self/mountinfo":                        "40 36 0:36 /pod/box /sys/fs/cgroup/memory ro - cgroup cgroup rw,cpu,memory",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
			"sys/fs/cgroup/memory/memory.stat":           "cache 7\nhierarchical_memory_limit 3000",
		}, 3000},
		"a mount of another group": {map[string]string{
			"proc/self/cgroup":    "0::/jobs2",
			"proc/self/mountinfo": "30 24 0:26 /jobs /mnt rw - cgroup2 cgroup2 rw",
			"mnt/memory.max":      "5",
		}, math.MaxUint64},
	} {
		if got := cgroupLimit(files(c.files)); got != c.want {
			t.Errorf("%s: limit %d, want %d", name, got, c.want)
		}
	}
}

func TestTopologyRespectsAffinity(t *testing.T) {
	root := files(map[string]string{
		"sys/devices/system/node/online":         "0-2,10",
		"sys/devices/system/node/node0/cpulist":  "0-1,8-9",
		"sys/devices/system/node/node1/cpulist":  "", // memory only
		"sys/devices/system/node/node2/cpulist":  "3",
		"sys/devices/system/node/node10/cpulist": "4-6",
	})
	got := readTopology(root, func(cpu int) bool { return cpu%2 == 0 })
	if want := []numaNode{{0, []int{0, 8}}, {10, []int{4, 6}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("nodes %v, want %v", got, want)
	}
}

func TestWorkersArePinnedAndTheCallerIsNot(t *testing.T) {
	before := topology()
	if len(before) == 0 || len(before[0].cpus) < 2 {
		t.Skip("needs a NUMA node with two CPUs, to pass them off as two nodes")
	}
	cpus := before[0].cpus
	pool := newPool(2, BriefPolling, []numaNode{{0, cpus[:1]}, {1, cpus[1:2]}})
	defer pool.Close()
	var sets [2]unix.CPUSet
	if err := pool.Each(func(worker int) error { return unix.SchedGetaffinity(0, &sets[worker]) }); err != nil {
		t.Fatal(err)
	}
	for worker, set := range sets {
		if set.Count() != 1 || !set.IsSet(cpus[worker]) {
			t.Errorf("worker %d may run on %d CPUs, want only CPU %d", worker, set.Count(), cpus[worker])
		}
	}
	if after := topology(); !reflect.DeepEqual(before, after) {
		t.Errorf("the caller's CPUs went from %v to %v", before, after)
	}
}

func TestRegionIsNotResidentBeyondItsSize(t *testing.T) {
	const size = 2*hugePage + 3<<16
	region, err := Alloc[byte](size, -1)
	if err != nil {
		t.Fatal(err)
	}
	defer region.Free()
	for i := 0; i < size; i += 4096 {
		region.Data[i] = 1
	}
	pages := make([]byte, len(region.mapping)/unix.Getpagesize())
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, address(region.mapping), uintptr(len(region.mapping)), uintptr(unsafe.Pointer(&pages[0]))); errno != 0 {
		t.Fatal(errno)
	}
	resident := 0
	for _, state := range pages {
		resident += int(state&1) * unix.Getpagesize()
	}
	if resident != size {
		t.Errorf("%d bytes are resident, want %d", resident, size)
	}
}
