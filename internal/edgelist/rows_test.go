package edgelist

import (
	"context"
	"strings"
	"testing"
)

func TestReadNodes(t *testing.T) {
	for text, want := range map[string]string{
		"1\n2\n":                          "1/2",
		"# all\nNew York\nSan Jose\n#go":  "New York/San Jose/#go",
		"Doe, J\n\"Roe, K\"\n":            "Doe, J/Roe, K",
		"id\nNew York\nb\n":               "New York/b",
		"item\n1\n2\n":                    "1/2",
		"node1\nnode2\n":                  "node1/node2",
		"Label,Id\n\"Doe, J\",7\nRoe,8\n": "7/8",
		"a b\tx\nc\ty\n":                  "a b/c",
		"1 Ann\n2 Bob\n":                  "1/2",
		"":                                "",
	} {
		g := new(graph)
		_, err := ReadNodes(context.Background(), Options{Nodes: writeFile(t, "nodes", text)}, g.emit)
		if got := strings.Join(g.nodes, "/"); err != nil || got != want {
			t.Errorf("%q: got %q, error %v", text, got, err)
		}
	}
	_, err := ReadNodes(context.Background(), Options{Nodes: writeFile(t, "nodes", "a\nb\x00\n")}, new(graph).emit)
	wantError(t, err, "nodes: line 2")
}

func TestReadNodesTellsWhatItSkips(t *testing.T) {
	for _, c := range []struct{ text, nodes, note string }{
		{"1\n#go\n2\n%c\n", "1/2", `comments skipped: 2, first "#go"`},
		{"#go\nid\n1\n2\n", "1/2", `comments skipped: 1, first "#go"`},
		{"id\n1\n2\n", "1/2", `header skipped: "id"`},
		{"name\nid\n1\n\"#go\"\n", "id/1/#go", `header skipped: "name"`},
		{"1\n\"#go\"\n2\n", "1/#go/2", ""},
	} {
		g := new(graph)
		account, err := ReadNodes(t.Context(), Options{Nodes: writeFile(t, "nodes", c.text)}, g.emit)
		notes := strings.Join(account.Notes, "\n")
		if err != nil || strings.Join(g.nodes, "/") != c.nodes || !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
			t.Errorf("%q: nodes %q, notes %q, error %v", c.text, g.nodes, notes, err)
		}
	}
}
