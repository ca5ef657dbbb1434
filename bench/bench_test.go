package main

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"math"
	"os"
	"strings"
	"testing"

	"appooc/internal/graphtest"
	"appooc/internal/modeltest"
	"appooc/internal/synth"
	"appooc/mmapemb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAUCCountsTiesAsHalves(t *testing.T) {
	// Of the six pairs, the positive wins three and ties one.
	if got := auc([]float64{3, 1}, []float64{0, 1, 4}); math.Abs(got-3.5/6) > 1e-12 {
		t.Errorf("AUC %v, want %v", got, 3.5/6)
	}
}

func TestLinkAUCOfAModelThatKnowsOnlyTheCommunities(t *testing.T) {
	const communities = 20
	o := synth.Options{Nodes: communities * synth.CommunitySize, Edges: 40_000, Seed: 1}
	g, err := synth.New(o)
	must(t, err)
	names, vectors := make([]string, o.Nodes), make([]float32, o.Nodes*communities)
	for u := range o.Nodes {
		names[u] = g.Name(u)
		vectors[u*communities+g.Community(u)] = 1
	}
	model, err := mmapemb.Open(modeltest.Write(t, names, communities, vectors, vectors))
	must(t, err)
	defer model.Close()

	got, err := scoreLinks(model, g, 20_000)
	must(t, err)
	// Scores are 0 or 1, and edges are inside a community 0.8 + 0.2/20 of the time, against 1/20.
	if want := 0.5 + (0.81-0.05)/2; math.Abs(got.WithRepeats-want) > 0.005 || got.Unseen >= got.WithRepeats || got.Unseen < want-0.03 {
		t.Errorf("got %+v, want %v with repeats and a little less without", got, want)
	}
	g.LongNames = true
	if _, err := scoreLinks(model, g, 1000); err == nil {
		t.Error("a model of another graph was scored")
	}
}

func TestVerseInput(t *testing.T) {
	var got bytes.Buffer
	must(t, writeVerseInput(&got, graphtest.Build(t, "0 2\n0 1\n2 0\n")))
	want, _ := binary.Append([]byte("XGFS"), binary.LittleEndian, []uint32{3, 0, 3, 0 /* offsets: */, 0, 2, 2 /* targets: */, 1, 2, 0})
	if !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got % x, want % x", got.Bytes(), want)
	}
}

func TestCheckRingTellsRingsApart(t *testing.T) {
	o := synth.Options{Nodes: 300, Edges: 1500, Seed: 1}
	ring, err := newRing(o)
	must(t, err)
	var text strings.Builder
	must(t, ring.WriteTSV(&text))
	g := graphtest.Build(t, text.String())
	must(t, checkRing(g, o, 100))
	o.Seed++
	if checkRing(g, o, 100) == nil {
		t.Error("another ring passed")
	}
}

func TestLabMeasuresAndStopsAtTheFirstFailure(t *testing.T) {
	var out strings.Builder
	l := lab{ctx: t.Context(), out: &out, scratch: t.TempDir()}
	must(t, os.WriteFile(l.path("before"), make([]byte, mib), 0o666))
	p := l.run("sh", "-c", `cd "$0" && head -c 1048576 /dev/urandom >a && ln a b && echo '{"nodes": 7}'`, l.scratch)
	if nodes := decode[graphInfo](&l, p).Nodes; l.err != nil || nodes != 7 || p.peakDisk/mib != 1 || p.PeakResident == 0 {
		t.Errorf("measured %+v and %d nodes: %v", p, nodes, l.err)
	}
	l.table("Run", "Seconds")
	l.run("sh", "-c", "echo broken$0 >&2; exit 3", "!")
	l.run("touch", l.path("after"))
	l.row("a row of zeros", 0)
	if l.err == nil || !strings.Contains(l.err.Error(), "broken!") || exists(l.path("after")) || out.String() != "\n| Run | Seconds |\n|---|--:|\n" {
		t.Errorf("after a failure (%v) the report is %q", l.err, out.String())
	}
}

func TestChartPlacesPointsAndEscapesNames(t *testing.T) {
	p := panel{title: "a <graph>"}
	p.add("A & B", 1, 0.5)
	p.add("A & B", 10, 0.65)
	var svg bytes.Buffer
	must(t, writeChart(&svg, []panel{p}))
	var chart struct {
		Legend string `xml:"text>tspan"`
		Line   struct {
			Points string `xml:"points,attr"`
		} `xml:"g>polyline"`
	}
	must(t, xml.Unmarshal(svg.Bytes(), &chart))
	// The axes run from 1 to 100 seconds, and from 0.5 to 0.7.
	if chart.Legend != "● A & B" || chart.Line.Points != "44.0,246.0 232.0,81.0" {
		t.Errorf("got %+v", chart)
	}
}
