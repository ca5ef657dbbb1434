package edgelist

import (
	"context"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// checkInvariants reads any bytes, and fails if what is emitted breaks a promise of Batch or disagrees with the account.
func checkInvariants(t *testing.T, path string, data []byte, o Options) error {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	o.Threads, o.Memory = 1, 24<<20
	var edges, nodes uint64
	account, err := Read(context.Background(), path, o, func(_ int, b *Batch) error {
		for _, name := range slices.Concat(b.Sources, b.Targets, b.Nodes) {
			if len(name) == 0 || len(name) > maxName || strings.ContainsAny(string(name), "\t\r\n\x00") {
				t.Errorf("name %q", name)
			}
		}
		for _, w := range slices.Concat(b.Weights, b.IDWeights) {
			if !(w > 0 && w <= math.MaxFloat32) {
				t.Errorf("weight %v", w)
			}
		}
		if b.Weights != nil && len(b.Weights) != len(b.Sources) || b.IDWeights != nil && len(b.IDWeights) != len(b.SourceIDs) {
			t.Error("weights and edges differ in number")
		}
		edges += uint64(len(b.Sources) + len(b.SourceIDs))
		if nodes += uint64(len(b.Nodes)); nodes+edges > 100_000 {
			return errors.New(path + ": enough") // a size line or a compressor can ask for billions
		}
		return nil
	})
	if err == nil && account.Edges != edges {
		t.Errorf("%d edges emitted, %d in the account", edges, account.Edges)
	}
	if err != nil && !strings.Contains(err.Error(), path) {
		t.Errorf("the error does not name the file: %v", err)
	}
	return err
}

var fuzzOptions = []Options{
	{}, {SkipBadLines: true}, noWeight, sessions, {Sessions: "rows"}, {Format: "adjlist", SkipBadLines: true},
	{Source: "2", Target: "1", Weight: "3"}, {Header: "yes", Bipartite: true}, {NoQuotes: true, Comments: "none", Decimal: ","},
}

func addSeeds(f *testing.F) {
	for i, form := range slices.Concat(accepted, refused) {
		f.Add([]byte(form.text), uint8(0))
		f.Add([]byte(form.text), uint8(i))
	}
}

func FuzzRead(f *testing.F) {
	addSeeds(f)
	f.Add(parquetBytes(f, pair[int, string]{1, "a"}), uint8(0))
	path := writeFile(f, "edges", "")
	f.Fuzz(func(t *testing.T, data []byte, options uint8) {
		checkInvariants(t, path, data, fuzzOptions[int(options)%len(fuzzOptions)])
		if options == 0 {
			readNames(context.Background(), path, func(_ int, name []byte) error {
				if len(name) == 0 {
					t.Error("empty name")
				}
				return nil
			})
		}
	})
}

func FuzzFastPath(f *testing.F) {
	addSeeds(f)
	f.Fuzz(checkFastPath)
}

// checkFastPath holds the fast path to what the general one reads.
func checkFastPath(t *testing.T, data []byte, options uint8) {
	sniffNames(newSample(data, true, 0))
	l, err := sniff(data, true, "", fuzzOptions[int(options)%len(fuzzOptions)])
	if err != nil || l == nil {
		return
	}
	var graphs [2]graph
	var chunks [2]chunk
	for i := range graphs {
		p := newParser(l, true, func(b *Batch) error { return graphs[i].emit(0, b) })
		if i == 1 {
			p.plan = nil
		}
		chunks[i].data = slices.Grow(slices.Clone(data[l.first.Offset:]), padding)
		p.parse(&chunks[i])
	}
	if fast, general := &chunks[0], &chunks[1]; fast.tally != general.tally || fast.lines != general.lines ||
		!slices.Equal(fast.runs, general.runs) || graphs[0].String() != graphs[1].String() {
		t.Fatalf("%q, options %d:\nfast    %+v %v\ngeneral %+v %v", data, options, fast.tally, &graphs[0], general.tally, &graphs[1])
	}
}

// TestMutatedForms edits the small files with the pieces that matter to the reader, which blind fuzzing is slow to find.
func TestMutatedForms(t *testing.T) {
	pieces := []string{"", " ", "\t", ",", ";", "|", "\x01", "\n", "\r", "\"", "\\", "#", "%", "0", "7", "12345678", ".", "-", "e-07", "x",
		"{}", " {'weight': 2}", "'", "source", "\n1 2\n", "\n1,2,3\n", "NA", "\x00", "\ufeff", "sep="}
	forms, random := slices.Concat(accepted, refused), rand.New(rand.NewPCG(7, 8))
	for range *mutations {
		text := forms[random.IntN(len(forms))].text
		if text = text[:min(len(text), 200)]; random.IntN(8) == 0 {
			text = strings.Repeat(text, 30) + text // so that a few edits leave the layout as it is
		}
		for range 1 + random.IntN(4) {
			at := len(text) - random.IntN(min(len(text), 200)+1)
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(len(text), at+random.IntN(3)):]
		}
		checkFastPath(t, []byte(text), uint8(random.IntN(2)*random.IntN(len(fuzzOptions))))
	}
}

var mutations = flag.Int("mutations", 1500, "random files for each property test to try")
