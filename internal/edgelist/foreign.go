package edgelist

import (
	"errors"
	"fmt"
	"regexp"
)

const (
	unpack = "unpack it first"
	export = "export its edges as CSV or Parquet"
)

// binaryFormats are files that people may try, known by their first bytes.
var binaryFormats = []struct {
	offset              int
	magic, name, advice string
}{
	{0, "PK\x03\x04", "a zip archive or an Excel workbook", "unpack it, or save the sheet as CSV"},
	{0, "\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
	{257, "ustar", "a tar archive", unpack},
	{0, "7z\xbc\xaf", "a 7z archive", unpack},
	{0, "\x04\x22\x4d\x18", "an lz4 file", "pipe it through lz4 -dc"},
	{0, "\x1f\x8b", "compressed twice", unpack},
	{0, "ORC", "an ORC file", export},
	{0, "Obj\x01", "an Avro file", export},
	{0, "SEQ\x06", "a Hadoop sequence file", export},
	{0, "ARROW1", "an Arrow file", export},
	{0, "SQLite format", "an SQLite database", export},
	{0, "APPOOCSR", "an appooc graph", "`appooc edges` prints its edges"},
	{0, "\x93NUMPY", "a NumPy array", export},
}

// textFormats would otherwise pass for tables of odd names.
var textFormats = []struct {
	start *regexp.Regexp
	name  string
}{
	{regexp.MustCompile(`(?i)^\s*<(\?xml|!doctype|html|graphml|gexf)`), "XML or HTML"},
	{regexp.MustCompile(`^\s*(\{\s*"[^"\n]*"\s*:|\[\s*[\[{]|\[\s*["\d][^\]\n]*,[^\]\n]*\])`), "JSON"},
	{regexp.MustCompile(`^\s*(Creator\s.*\s+)?(Version\s.*\s+)?graph\s*\[`), "GML"},
	{regexp.MustCompile(`^\s*(strict\s+)?(di)?graph\s*("[^"]*"|\w+)?\s*\{\s`), "Graphviz DOT"},
	{regexp.MustCompile(`(?i)^\s*(%.*\s+)*\*(vertices\s+\d|network\s)`), "Pajek"},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer"},
}

// refuseForeign says what a file is, if it is not text that could hold edges.
func refuseForeign(head []byte) error {
	if isText(head) {
		for _, f := range textFormats {
			if f.start.Match(head[:min(len(head), 1024)]) {
				return fmt.Errorf("this is %s, not an edge list; give the edges as CSV or Parquet", f.name)
			}
		}
		return nil
	}
	for _, f := range binaryFormats {
		if end := f.offset + len(f.magic); end <= len(head) && string(head[f.offset:end]) == f.magic {
			return fmt.Errorf("this is %s; %s", f.name, f.advice)
		}
	}
	return errors.New("this is binary data, not an edge list (text must be UTF-8 or the like, or UTF-16 with a byte-order mark)")
}

// isText allows a few control bytes, so that a stray NUL is reported with its line.
func isText(head []byte) bool {
	head = head[:min(len(head), 4096)]
	control := 0
	for _, c := range head {
		// Hive separates with 1 to 3, and ASCII with 0x1c to 0x1f.
		if c == 0 || c > 3 && c < '\t' || c > '\r' && c < 0x1b {
			control++
		}
	}
	return control < 3 || control*50 < len(head)
}
