package main

import "runtime"

func headlineSuite(l *lab) {
	o := l.graph(benchmarkNodes)
	graph := l.csr(o, "benchmark")
	info := l.info(graph)
	l.heading("Training speed")
	l.note("The benchmark graph has %s nodes and %s distinct edges of %s drawn; dim %d.", count(info.Nodes), count(info.Edges), count(o.Edges), benchmarkDim)
	l.table("Run", "Pairs", "Pairs/s", "Against the peer", "Against its loop alone", aucColumns, "Commits", costColumns)
	peer := l.peer(graph)
	l.row(peer.name, count(peer.Pairs), count(peer.rate()), "", "", "", "", "", peer.costs())
	for _, flags := range [][]any{{"--samples", 40}, {"--samples", 150}, {"--samples", 400}, nil} {
		t := l.train(graph, flags)
		l.row(code("train", flags), count(t.Pairs), count(t.rate()), ratio(t.rate(), peer.rate()), ratio(t.rate(), peer.loopRate),
			l.auc(o).cells(), percent(t.CommitSeconds, t.seconds), t.costs())
	}
	l.note("The peer's training loop alone, without loading and saving, handles %s pairs/s.", count(peer.loopRate))
}

func threadsSuite(l *lab) {
	graph := l.csr(l.graph(benchmarkNodes), "benchmark")
	flags := []any{"--samples", 100}
	l.heading("Threads")
	l.note("%s on the benchmark graph.", code("train", flags))
	l.table("Threads", "Pairs/s", "Against one thread", "Commits", "Other serial work", costColumns)
	var single training
	for threads, cores := 1, runtime.GOMAXPROCS(0); ; threads = min(2*threads, cores) {
		t := l.train(graph, flags, "--threads", threads)
		if threads == 1 {
			single = t
		}
		l.row(threads, count(t.rate()), ratio(t.rate(), single.rate()),
			percent(t.CommitSeconds, t.seconds), percent(t.SerialSeconds, t.seconds), t.costs())
		if threads == cores {
			return
		}
	}
}
