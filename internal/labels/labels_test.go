package labels

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// read labels the nodes named 1 to 9999, whose rows are their names, and id and #go in rows 10000 and 10001.
func read(t *testing.T, text, column string, limit int) (*Set, error) {
	path := filepath.Join(t.TempDir(), "labels")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return File{path, column}.Read(t.Context(), func(name []byte) (int, error) {
		if row, err := strconv.Atoi(string(name)); err == nil && row > 0 && row < 10_000 {
			return row, nil
		}
		if i := slices.Index([]string{"id", "#go"}, string(name)); i >= 0 {
			return 10_000 + i, nil
		}
		return -1, nil
	}, limit, 1)
}

func TestForms(t *testing.T) {
	single := Set{Classes: []string{"b", "a"}, Rows: []int{1, 2, 3}, Of: [][]int{{1}, {0}, {0}}}
	multiple := Set{Classes: []string{"b", "a"}, Rows: []int{1, 2}, Of: [][]int{{0, 1}, {0}}}
	renamed := func(classes ...string) Set { return Set{Classes: classes, Rows: single.Rows, Of: single.Of} }
	unknown := single
	unknown.Unknown = 1
	for _, c := range []struct {
		text, column string
		want         Set
	}{
		{"1\ta\n2\tb\n3\tb\n", "", single},
		{"node,label\r\n1,a\r\n2,b\r\n3,b\r\n4,\r\n", "", single},
		{"a\nb\nb\n", "", single},
		{"label\na\nb\nb\n", "", single},
		{"Id,Label,Kind\n1,x,a\n2,y,b\n3,z,b\n", "kind", single},
		{"1,x,a\n2,y,b\n3,z,b\n4,w\n", "3", single},
		{"1\ta\n2\tb\n3\tb\n77777\tc\n", "", unknown},
		{"1 a b\n2 b\n", "", multiple},
		{"1\ta\n2\tb\n1\tb\n1\tb\n", "", multiple},
		{"node,label1,label2\n1,a,b\n2,b,\n", "", multiple},
		{"1,b\n# a, remark\n2,b\n#go,a\n", "", Set{Classes: single.Classes, Rows: []int{1, 2, 10_001}, Of: [][]int{{0}, {0}, {1}}}},
		{"id,a\n1,b\n2,b\n", "", Set{Classes: single.Classes, Rows: []int{1, 2, 10_000}, Of: [][]int{{0}, {0}, {1}}}},
		{"id,name,kind\n1,x,a\n2,y,b\n3,z,b\n", "kind", single},
		{"Report,\n,\nnode,label\n1,a\n2,b\n3,b\n", "", single},
		{"Node classes\n\nwer klasse\n1 a\n2 b\n3 b\n", "", single},
		{"\ufeff# made today\r\nlabel;node\r\n\r\n\"a\"; 1\r\nb;2\r\nb;3", "", single},
		{",node,label\n7,1,a\n8,2,b\n9,3,b\n", "", single},
		{",paper_id,year,kind\n7,1,9,a\n8,2,9,b\n9,3,9,b\n", "kind", single},
		{",label\n1,a\n2,b\n3,b\n", "", single},
		{"\"node\" \"label\"\n\"1\" 3 \"b\"\n\"2\" 2 \"b\"\n\"3\" 1 \"a\"\n", "", single},
		{"Id,Label,modularity_class\n1,x,a\n2,y,b\n3,z,b\n", "", single},
		{"title,number,kind\nx,1,a\ny,2,b\nz,3,b\n", "kind", single},
		{"1,a\n2,b\n3,b\n4,\\N\n5,#N/A\n", "", single},
		{"% classes\na\nb\n% more\nb\n", "", single},
		{"community\na\nb\nb\n", "", single},
		{"1,8\n2,7\n3,7\n4,NA\n", "", renamed("7", "8")},
		{"klasse\n8\n7\n7\n", "", renamed("7", "8")},
		{"Art\nData Mining\nData Mining\n", "", renamed("Data Mining", "Art")},
		{"1\tArts, Crafts\n2\tb\n3\tb\n", "", renamed("b", "Arts, Crafts")},
		{"movieId,title,genres\n1,\"X, The\",a|b\n2,Y,b\n", "genres", multiple},
		{"1\ta, b\n2\tb\n", "", multiple},
		{"1,\"['a', 'b']\"\n2,['b']\n3,[]\n", "", multiple},
	} {
		got, err := read(t, c.text, c.column, 100)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if diff := cmp.Diff(c.want, *got); diff != "" {
			t.Errorf("%q:\n%s", c.text, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, column, want string }{
		{"x\ta\ny\tb\n", "", "no line labels a known node"},
		{"node,name,kind\n1,x,a\n", "", "--label-column"},
		{"id,kind\n1,a\n", "class", "--label-column class: no such column"},
		{"author\npaper\nauthor\n", "", "may be one too"},
		{"wer,name,klasse\n1,x,a\n2,y,b\n", "", "--label-column"},
		{",age,kind\n1,30,a\n2,40,b\n", "kind", "could hold the names"},
		{"label\n\n" + strings.Repeat("5\n", 9999), "", "an empty line"},
		{"0\n" + strings.Repeat("5\n", 9999), "", "if the first line is a header"},
	} {
		if _, err := read(t, c.text, c.column, 100); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestOneColumnCountsFromTheFirstNode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "labels")
	if err := os.WriteFile(path, []byte("a\nb\n\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	fromZero := func(name []byte) (int, error) { return slices.Index([]string{"0", "1", "2", "3"}, string(name)), nil }
	set, err := File{Path: path}.Read(t.Context(), fromZero, 10, 1)
	if err != nil || !slices.Equal(set.Rows, []int{0, 1, 3}) {
		t.Errorf("all: got %+v, %v", set, err)
	}
	set, err = File{Path: path}.ReadRows(t.Context(), fromZero, []int{1, 2})
	if err != nil || !slices.Equal(set.Rows, []int{1}) || !slices.Equal(set.Classes, []string{"b"}) {
		t.Errorf("some: got %+v, %v", set, err)
	}
}

func TestSampleKeepsNodesWhole(t *testing.T) {
	var text strings.Builder
	for _, label := range []string{"a", "b"} {
		for node := range 4000 {
			fmt.Fprintf(&text, "%d\t%s\n", node, label)
		}
	}
	set, err := read(t, text.String(), "", 200)
	if err != nil {
		t.Fatal(err)
	}
	if len(set.Rows) != 200 || set.Rows[100] < 1500 || set.Rows[100] > 2500 {
		t.Fatalf("not a uniform sample of 200: %v", set.Rows)
	}
	for i, classes := range set.Of {
		if len(classes) != 2 {
			t.Errorf("node %d has classes %v", set.Rows[i], classes)
		}
	}
}
