package edgelist

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// ordinaryFile writes a random graph in a random mix of the habits that people and their tools have.
func ordinaryFile(random *rand.Rand) (text string, edges []string) {
	sep := oneOf(random, "\t", ",", ", ", ";", "|", " ", "  ", "\x01")
	style := oneOf(random, "%d", "%03d", "u%d", "Ann No%d", "%d Main St", "Doe, J%d", "http://x.org/?a=%d;b", "名%d", "9606.ENSP%d", "a|%d", "5\" no%d")
	end := oneOf(random, "\n", "\r\n", "\r")
	quoteAll, weighted := random.IntN(4) == 0, random.IntN(2) == 0
	line := func(cells ...string) string {
		if !weighted {
			cells = cells[:2]
		}
		for i, cell := range cells {
			if sep != "\x01" && (quoteAll || strings.Contains(cell, sep[:1]) || strings.Contains(cell, `"`)) {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		return strings.Join(cells, sep) + end
	}
	text = oneOf(random, "", "", "\ufeff") + oneOf(random, "", "", end, "# made today, by me"+end)
	if header := oneOf(random, nil, []string{"Source", "Target", "Weight"}, []string{"user_id", "friend_id", "count"}, []string{"FROM", "TO", "w"}); header != nil {
		text += oneOf(random, "", "", "Report"+end, "All links, March 2020"+end+end) + line(header...)
	}
	target := fmt.Sprintf(style, 0)
	for range oneOf(random, 2, 5, 40) {
		source := target
		target = fmt.Sprintf(style, random.IntN(20))
		weight, edge := oneOf(random, "2", "0.25", "12.5"), source+">"+target
		if weighted {
			edge += "=" + weight
		}
		if sep == ";" {
			weight = strings.Replace(weight, ".", ",", 1)
		}
		text, edges = text+line(source, target, weight)+oneOf(random, "", "", "", "", "", end), append(edges, edge)
	}
	return text, edges
}

func TestOrdinaryVariations(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range *mutations {
		text, want := ordinaryFile(random)
		g, data := new(graph), []byte(strings.TrimPrefix(text, byteOrderMark))
		l, err := sniff(data, true, "", Options{})
		if err == nil {
			c := chunk{data: append(make([]byte, 0, len(data)+padding), data[l.first.Offset:]...)}
			newParser(l, false, func(b *Batch) error { return g.emit(0, b) }).parse(&c)
			err = c.bad
		}
		if err != nil || g.String() != (&graph{edges: want}).String() {
			t.Errorf("%.100q: error %.50v, edges %.40s", text, err, g)
		}
	}
}
