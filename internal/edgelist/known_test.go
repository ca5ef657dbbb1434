package edgelist

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestExistingNamesAreNeverTakenForSyntax(t *testing.T) {
	exists := func(name []byte) bool {
		return slices.Contains([]string{"7", "8", "id", "user", "item", "#go", "a,b", `"q"`, "x y"}, string(name))
	}
	for _, c := range []struct {
		pairs      bool
		text, want string
	}{
		{false, "7\n#go\n# a remark\n8\n", "7|#go|8"},
		{false, "id\n7\n8\n", "id|7|8"},
		{false, "node\r\n7\r\n9\r\n", "7|9"},
		{false, "a,b\na,b\n", "a,b|a,b"},
		{false, "\"q\"\n\"x y\"\n", `"q"|x y`},
		{false, "label,id\nseven,7\neight,8\n", "7|8"},
		{true, "#go\t7\n7\t8\n8\t7\n", "#go|7|7|8|8|7"},
		{true, "a,b\tid\n", "a,b|id"},
		{true, "user,item\n7,8\n", "user|item|7|8"},
		{true, "# a remark\nTarget,Source\n7,\"a,b\"\n", "a,b|7"},
		{true, "dst,src\n7,8\n", "8|7"},
		{true, "To check\n\n,user_id,friend_id\n0,7,8\n1,8,7\n", "7|8|8|7"},
		{true, "7 8 0.5\n\n8 9 1\n", "7|8|8|9"},
	} {
		file := filepath.Join(t.TempDir(), "list")
		err := os.WriteFile(file, []byte(c.text), 0o644)
		var got []string
		if err == nil && c.pairs {
			err = KnownPairs(t.Context(), file, exists, func(_ int, source, target []byte) error {
				got = append(got, string(source), string(target))
				return nil
			})
		} else if err == nil {
			err = KnownNames(t.Context(), file, exists, func(_ int, name []byte) error {
				got = append(got, string(name))
				return nil
			})
		}
		if err != nil || strings.Join(got, "|") != c.want {
			t.Errorf("%q gave %q, %v, want %s", c.text, got, err, c.want)
		}
	}
}
