package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// A dataset is a real graph in the shared folder.
type dataset struct {
	name, file string
	undirected bool
}

var (
	arxiv       = dataset{"arxiv", "ca-GrQc.txt", true}
	cora        = dataset{"cora", "out.subelj_cora_cora", false}
	epinions    = dataset{"epinions", "soc-Epinions1.txt.gz", false}
	dblp        = dataset{"dblp", "com-dblp.csv.gz", true}
	cnr         = dataset{"cnr-2000", "cnr-2000.tsv.gz", false}
	blogCatalog = dataset{"BlogCatalog", "blogcatalog.edges.tsv.gz", true}
)

// A verdict holds the judge's figures by name, and "seconds", "samples" and "memory".
type verdict map[string]float64

func qualitySuite(l *lab) {
	if l.heading("Quality"); !l.hasJudge() {
		return
	}
	l.note("Default settings; the mean of %d splits. Seconds are those of `convert` and `train` together, for link prediction.", l.seeds)
	l.table("Method", "arxiv AUC", "cora AUC / reversed", "epinions AUC / reversed",
		"arxiv R@10", "cora R@10", "epinions R@10", "Seconds, cora / epinions")
	both := func(v verdict) string { return score(v["auc"]) + " / " + score(v["auc_reversed"]) }
	for _, method := range []string{"app", "two-way"} {
		judge := func(d dataset, task string) verdict { return l.judge(d, task, nil, "--method", method) }
		a, c, e := judge(arxiv, "link"), judge(cora, "link"), judge(epinions, "link")
		l.row(code(method), score(a["auc"]), both(c), both(e),
			score(judge(arxiv, "rec")["r@10"]), score(judge(cora, "rec")["r@10"]), score(judge(epinions, "rec")["r@10"]),
			seconds(c["seconds"])+" / "+seconds(e["seconds"]))
	}
	mirror := []string{"--undirected"}
	c := l.judge(cora, "link", mirror)
	l.row("`app` after `convert --undirected`", "", both(c), "", "", score(l.judge(cora, "rec", mirror)["r@10"]), "", seconds(c["seconds"])+" /")

	l.table("dblp", "AUC", "Seconds", "Peak memory of `train`")
	for _, flags := range [][]any{nil, {"--memory", "96MiB"}} {
		v := l.judge(dblp, "link", nil, flags)
		l.row(code("train", flags), score(v["auc"]), seconds(v["seconds"]), size(uint64(v["memory"])))
	}
}

func (l *lab) judgeScript() string { return filepath.Join(l.shared, "judge", "judge.py") }

func (l *lab) hasJudge() bool {
	found := exists(l.judgeScript())
	if !found {
		l.note("Skipped: there is no judge at %s.", l.judgeScript())
	}
	return found
}

// verdict scores the last model.
func (l *lab) verdict(split string) verdict {
	return decode[verdict](l, l.run(l.python, l.judgeScript(), "score", split, l.model()))
}

// judge trains on each of the judge's splits, and returns the mean verdict.
func (l *lab) judge(d dataset, task string, convertFlags []string, trainFlags ...any) verdict {
	mean := verdict{}
	for seed := 1; seed <= l.seeds; seed++ {
		split, graph := l.split(d, task, seed), l.path("split.csr")
		l.check(os.RemoveAll(graph))
		convert := l.appooc("convert", filepath.Join(split, "train.tsv"), graph, convertFlags)
		t := l.train(graph, trainFlags)
		for name, figure := range l.verdict(split) {
			mean[name] += figure / float64(l.seeds)
		}
		mean["seconds"] += (convert.seconds + t.seconds) / float64(l.seeds)
		mean["samples"] = float64(t.Settings.Samples)
		mean["memory"] = max(mean["memory"], float64(t.PeakResident))
	}
	return mean
}

// split returns the folder of one of the judge's splits, which is made once and
// then cached.
func (l *lab) split(d dataset, task string, seed int) string {
	folder := filepath.Join(l.work, inputsFolder, fmt.Sprintf("%s-%s-seed-%d", d.name, task, seed))
	if exists(folder) || l.err != nil {
		return folder
	}
	args := []any{l.judgeScript(), "split", l.sharedGraph(d.file), l.path("split"), "--task", task, "--seed", seed}
	if d.undirected {
		args = append(args, "--undirected")
	}
	if l.run(l.python, args); l.err == nil {
		l.check(os.Rename(l.path("split"), folder))
	}
	return folder
}
