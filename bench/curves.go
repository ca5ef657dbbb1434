package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// budgetMultiples are the lengths of run, against the default, that make a curve.
var budgetMultiples = []float64{1.0 / 16, 1.0 / 4, 1, 4}

// An outsidePeer is an entry of the --peers file. Its command gets a budget, an edge list
// and a folder. It leaves there the three files that the judge reads, and prints the seconds
// that the peer itself took.
type outsidePeer struct {
	Name, Unit string
	Command    []string
	Budgets    map[string][]int // by graph
}

// curvesSuite sets quality against time, for appooc and the peers on one split.
func curvesSuite(l *lab) {
	if l.heading("Quality against time"); !l.hasJudge() {
		return
	}
	var peers []outsidePeer
	if l.peersFile != "" {
		text, err := os.ReadFile(l.peersFile)
		l.check(err)
		l.check(json.Unmarshal(text, &peers))
	}
	l.seeds = 1
	var panels []panel
	for _, d := range []dataset{cora, epinions} {
		l.table(d.name, "Budget", "AUC", "Reversed", "Seconds", "Against `app`")
		plain, reversed := panel{title: d.name + ": link AUC"}, panel{title: d.name + ": against reversed edges"}
		usual := l.judge(d, "link", nil)
		add := func(name, budget string, v verdict) {
			l.row(name, budget, score(v["auc"]), score(v["auc_reversed"]), seconds(v["seconds"]), ratio(v["seconds"], usual["seconds"]))
			plain.add(name, v["seconds"], v["auc"])
			reversed.add(name, v["seconds"], v["auc_reversed"])
		}
		for _, method := range []string{"app", "two-way"} {
			for _, multiple := range budgetMultiples {
				v := usual
				if method != "app" || multiple != 1 {
					v = l.judge(d, "link", nil, "--method", method, samplesFlag(usual, multiple))
				}
				add("appooc "+method, budgetName(multiple), v)
			}
		}
		split := l.split(d, "link", 1)
		for _, p := range peers {
			for _, budget := range p.Budgets[d.name] {
				took := decode[float64](l, l.run(p.Command[0], p.Command[1:], budget, filepath.Join(split, "train.tsv"), l.model()))
				if v := l.verdict(split); l.err == nil {
					v["seconds"] = took
					add(p.Name, fmt.Sprint(budget, " ", p.Unit), v)
				}
			}
		}
		panels = append(panels, plain, reversed)
	}
	if l.chartFile != "" && l.err == nil {
		l.check(os.RemoveAll(l.chartFile))
		l.check(create(l.ctx, l.chartFile, func(w io.Writer) error { return writeChart(w, panels) }))
	}
}

// budgetsSuite shows what a shorter or longer run than the default gives.
func budgetsSuite(l *lab) {
	if l.heading("The default budget"); !l.hasJudge() {
		return
	}
	l.seeds = 1
	columns := []string{"`app`, one split", "Default samples"}
	for _, multiple := range budgetMultiples {
		columns = append(columns, budgetName(multiple))
	}
	l.table(columns)
	for _, d := range []dataset{arxiv, blogCatalog, cora, epinions, dblp, cnr} {
		for _, task := range [][3]string{{"link", "auc", "AUC"}, {"rec", "r@10", "R@10"}} {
			if task[0] == "rec" && slices.Contains([]dataset{dblp, cnr}, d) {
				continue // the judge takes minutes to rank so many nodes
			}
			usual := l.judge(d, task[0], nil)
			var cells []string
			for _, multiple := range budgetMultiples {
				v := usual
				if multiple != 1 {
					v = l.judge(d, task[0], nil, samplesFlag(usual, multiple))
				}
				cells = append(cells, fmt.Sprintf("%.3f in %.1f s", v[task[1]], v["seconds"]))
			}
			l.row(d.name+" "+task[2], usual["samples"], cells)
		}
	}
}

func samplesFlag(usual verdict, multiple float64) []any {
	return args("--samples", int(multiple*usual["samples"]))
}

func budgetName(multiple float64) string {
	switch {
	case multiple < 1:
		return fmt.Sprintf("1/%g of the default", 1/multiple)
	case multiple > 1:
		return fmt.Sprintf("%g times the default", multiple)
	}
	return "default"
}
