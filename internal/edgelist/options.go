package edgelist

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"appooc/progress"
)

// Limits on input.
const (
	maxName     = 16 << 10  // bytes in a name
	maxRow      = 1 << 20   // bytes in a row of a table
	maxListLine = 256 << 20 // bytes in a line of an adjacency list or a session, memory allowing
	maxColumns  = 4096
)

const (
	formatAuto      = "auto"
	formatTable     = "edgelist"
	formatAdjacency = "adjlist"
	formatMatrix    = "mtx"
	formatKonect    = "konect"
	formatParquet   = "parquet"

	sessionLines = "lines"
	sessionRows  = "rows"

	none = "none"
)

// Formats lists the values of Options.Format.
var Formats = []string{formatAuto, "csv", "tsv", formatTable, "snap", "gephi", "networkx", formatKonect, formatMatrix,
	formatAdjacency, formatParquet}

// Options says how to read a file. The zero value lets the file speak for itself.
// Its JSON form holds exactly the settings that can change the edges.
type Options struct {
	Format    string `json:"format,omitempty"`    // one of Formats
	Separator string `json:"separator,omitempty"` // one character, or tab, space, comma, semicolon, pipe, ctrl-a
	Header    string `json:"header,omitempty"`    // yes or no
	Comments  string `json:"comments,omitempty"`  // the characters that start a comment line, or none
	Decimal   string `json:"decimal,omitempty"`   // the decimal mark of weights: . or ,
	NoQuotes  bool   `json:"no_quotes,omitempty"` // quotes are part of names
	SkipLines int    `json:"skip_lines,omitempty"`

	// Columns are given by name or by number from 1.
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
	Weight string `json:"weight,omitempty"` // may be none

	Bipartite     bool   `json:"bipartite,omitempty"`  // sources and targets are different nodes even if named alike
	SharedIDs     bool   `json:"shared_ids,omitempty"` // they are one node, even under a header such as user,item
	Sessions      string `json:"sessions,omitempty"`   // auto, lines or rows; empty if the file holds edges
	SessionColumn string `json:"session_column,omitempty"`
	ItemColumn    string `json:"item_column,omitempty"`
	Nodes         string `json:"nodes,omitempty"` // a file for ReadNodes
	SkipBadLines  bool   `json:"skip_bad_lines,omitempty"`

	// SkipTimes passes over a third column of timestamps, for a reader that has no use for weights.
	SkipTimes bool `json:"-"`

	Threads int    `json:"-"` // 0 means all cores
	Memory  uint64 `json:"-"` // bound on the reader's buffers; 0 means 256 MiB, and 12 MiB does for text and gzip
	TempDir string `json:"-"` // for sessions beyond Memory and for piped Parquet; empty means the system's

	// Progress counts the bytes that were read of regular files, as they are stored. It may be nil.
	Progress *progress.Task `json:"-"`

	// Resume is where to go on, as given to Checkpoint by a Read of the same file with the same settings.
	Resume Position `json:"-"`
	// Checkpoint is called when CheckpointDue says so, with no emit in flight, all edges before the position emitted
	// and none after it. It is not called for pipes, nor for (session, item) rows.
	Checkpoint    func(Position) error `json:"-"`
	CheckpointDue func() bool          `json:"-"`

	// Found by Survey.
	sharedHeader string   // the first row of several files
	clickLog     []string // files of (session, item) rows that are read as one
}

// Validate reports options that are wrong whatever the file holds.
func (o Options) Validate() error {
	choices := []struct {
		flag, value string
		allowed     []string
	}{
		{"--format", o.Format, Formats},
		{"--header", o.Header, []string{"auto", "yes", "no"}},
		{"--decimal", o.Decimal, []string{".", ","}},
		{"--sessions", o.Sessions, []string{"auto", sessionLines, sessionRows}},
	}
	for _, c := range choices {
		if c.value != "" && !slices.Contains(c.allowed, c.value) {
			return fmt.Errorf("%s takes one of %q, not %q", c.flag, c.allowed, c.value)
		}
	}
	if strings.ContainsAny(o.Comments, "0123456789") {
		return errors.New("--comments takes characters other than digits")
	}
	if _, err := o.separator(); err != nil {
		return err
	}
	sessions, adjacency := o.Sessions != "", o.Format == formatAdjacency
	picksEdgeColumns := o.Source != "" || o.Target != "" || o.picksWeight()
	switch {
	case o.Bipartite && o.SharedIDs:
		return errors.New("--bipartite and --shared-ids contradict each other")
	case o.SkipLines < 0:
		return errors.New("--skip-lines cannot be negative")
	case (o.SessionColumn != "" || o.ItemColumn != "") && (!sessions || o.Sessions == sessionLines):
		return errors.New("--session-column and --item-column need --sessions with one click to a row")
	case sessions && (picksEdgeColumns || o.Bipartite):
		return errors.New("--source, --target, --weight and --bipartite do not apply to --sessions; " +
			"--session-column and --item-column pick its columns")
	case sessions && (adjacency || o.Format == formatMatrix || o.Format == formatKonect):
		return fmt.Errorf("--sessions does not apply to --format %s", o.Format)
	case adjacency && picksEdgeColumns:
		return errors.New("--source, --target and --weight do not apply to --format adjlist")
	}
	return nil
}

func (o Options) picksWeight() bool { return o.Weight != "" && !o.ignoresWeight() }

func (o Options) ignoresWeight() bool { return strings.EqualFold(o.Weight, none) }

// separator returns the separator that the options fix, or 0.
func (o Options) separator() (byte, error) {
	switch s := o.Separator; {
	case s == "" && o.Format == "tsv", s == `\t`:
		return '\t', nil
	case s == "":
		return 0, nil
	case len(s) == 1 && !strings.Contains("\"\r\n\x000123456789", s):
		return s[0], nil
	}
	for sep, name := range separatorNames {
		if strings.EqualFold(o.Separator, name) {
			return sep, nil
		}
	}
	return 0, fmt.Errorf("--separator takes one character, or tab, space, comma, semicolon, pipe or ctrl-a, not %q", o.Separator)
}

// bufferMemory is the third of the memory that goes to chunks and batches.
func (o Options) bufferMemory() uint64 { return cmp.Or(o.Memory, 256<<20) / 3 }

// decoderMemory is what a decompressor's window or Parquet's pages may take. Sessions take half of it for their table.
func (o Options) decoderMemory() uint64 {
	if o.Sessions != "" {
		return o.bufferMemory()
	}
	return 2 * o.bufferMemory()
}

// workers is the number of parsers that the threads and the memory allow.
func (o Options) workers() int {
	const perWorker = chunksPerWorker*chunkSize + 512<<10 // the rest is for batches
	threads := o.Threads
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	spare := o.bufferMemory() - min(o.bufferMemory(), headSize)
	return int(max(1, min(uint64(threads), spare/perWorker)))
}
