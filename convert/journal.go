package convert

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"appooc/internal/disk"
	"appooc/internal/edgelist"
)

const (
	journalName = "journal.json"
	// scratchFormat changes whenever the journal or the run files do.
	scratchFormat = 1
)

// A journal says which runs are finished, and which part of the input they hold: exactly
// the list of nodes, the first FilesDone files, and the next one up to Position.
type journal struct {
	Job       string
	Runs      []run
	FilesDone int
	Position  edgelist.Position
	Account   edgelist.Account // of the files that are done
	Balance   uint64           // see random.Imbalance
}

// describeJob sums up the inputs and every option that affects the output. It returns ""
// if an input cannot be read twice.
func describeJob(inputs []string, o Options) (string, error) {
	hash, repeatable := xxh3.New(), true
	if err := json.NewEncoder(hash).Encode([]any{scratchFormat, o.Undirected, o.Input}); err != nil {
		return "", err
	}
	for _, input := range inputs {
		info, err := statInput(input)
		if err != nil {
			return "", err
		}
		path, err := filepath.Abs(input)
		if err != nil {
			return "", err
		}
		repeatable = repeatable && input != "-" && info.Mode().IsRegular()
		fmt.Fprintf(hash, "%q %d %d\n", path, info.Size(), info.ModTime().UnixNano())
	}
	if !repeatable {
		return "", nil
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}

// A sealedJournal is the journal's form on disk.
type sealedJournal struct {
	Journal  json.RawMessage
	Checksum uint64
}

// loadJournal returns the journal that an earlier attempt at this job left, or a new one.
func (w *workspace) loadJournal(job string) journal {
	var sealed sealedJournal
	var old journal
	text, err := os.ReadFile(w.path(journalName))
	if err != nil || json.Unmarshal(text, &sealed) != nil || xxh3.Hash(sealed.Journal) != sealed.Checksum ||
		json.Unmarshal(sealed.Journal, &old) != nil || old.Job != job {
		return journal{Job: job}
	}
	for name := range old.files() {
		if _, err := os.Stat(w.path(name)); err != nil {
			return journal{Job: job}
		}
	}
	return old
}

// saveJournal makes j durable. Its runs must have been synced.
func (w *workspace) saveJournal(ctx context.Context, j journal) error {
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	for _, folder := range []string{filepath.Dir(w.scratch), w.scratch} {
		if err := w.fs.SyncDir(folder); err != nil {
			return err
		}
	}
	return disk.PublishFile(ctx, w.path(journalName), func(file disk.File) error {
		return json.NewEncoder(io.NewOffsetWriter(file, 0)).Encode(sealedJournal{text, xxh3.Hash(text)})
	})
}

// files returns the names of the scratch files that resuming needs.
func (j journal) files() map[string]bool {
	if len(j.Runs) == 0 {
		return nil
	}
	names := map[string]bool{journalName: true}
	for _, r := range j.Runs {
		names[r.Names], names[r.Edges] = true, true
	}
	return names
}
