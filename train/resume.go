package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"appooc/internal/disk"
	"appooc/internal/modelstore"
	"appooc/internal/trainer"
)

// record is what a model says of the run that made it.
type record struct {
	Settings
	// Init is the checksum of the model that the run started from.
	Init string `json:"init,omitempty"`
}

func (j *job) record() record {
	if j.init == nil {
		return record{Settings: j.Settings}
	}
	return record{j.Settings, j.init.ID}
}

func (r record) encode() json.RawMessage {
	encoded, _ := json.Marshal(r) // validated numbers and strings cannot fail
	return encoded
}

// resumePoint returns the commit to go on from, or nil to start from nothing.
func (j *job) resumePoint(ctx context.Context, store *modelstore.Store, dir string, estimate Estimate) (*modelstore.Commit, error) {
	last, err := store.Last()
	if last == nil && err == nil {
		return nil, nil
	}
	if err == nil {
		if err = j.continues(ctx, last, dir); err == nil {
			return last, nil
		}
		_ = last.Close() // read-only
	}
	// A disk that fails to read says nothing about the model on it.
	if !errors.As(err, new(otherRunError)) && !errors.As(err, new(*disk.CorruptError)) {
		return nil, err
	}
	if j.Overwrite {
		// Keep the old model if the new one could not be trained anyway.
		if err := checkDisk(dir, estimate, true); err != nil {
			return nil, err
		}
		return nil, store.Reset()
	}
	return nil, fmt.Errorf("%w\nTo start afresh, add --overwrite; to keep this model, name another folder with --out", err)
}

type otherRunError struct{ error }

// continues returns nil if last is a sound commit of this very run.
func (j *job) continues(ctx context.Context, last *modelstore.Commit, dir string) error {
	differences, err := differences(last.Settings, j.record().encode())
	switch {
	case err != nil:
		return disk.Corruptf(dir, disk.NoOffset, "the settings in model.json: %v", err)
	case last.Graph != j.graph.Fingerprint():
		return otherRunError{fmt.Errorf("%s was trained on another graph than %s", dir, j.graph.Path())}
	case len(differences) > 0:
		return otherRunError{fmt.Errorf("%s was trained with %s", dir, strings.Join(differences, "; "))}
	case last.Nodes != j.graph.Nodes() || last.Dim != j.Dim || last.Progress.Stages != 1+j.Epochs:
		return disk.Corruptf(dir, disk.NoOffset, "model.json contradicts its own settings")
	}
	return last.Verify(ctx)
}

// differences names each setting that is not as it was.
func differences(stored, wanted json.RawMessage) (found []string, err error) {
	var was, now map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(stored, &was), json.Unmarshal(wanted, &now)); err != nil {
		return nil, err
	}
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if a, b := cmp.Or(string(was[name]), "unset"), cmp.Or(string(now[name]), "unset"); a != b {
			found = append(found, fmt.Sprintf("--%s %s, not %s", name, a, b))
		}
	}
	return found, nil
}

// openInit opens the model to start from. Its settings become the defaults,
// since vectors trained towards another objective would not stay where they are.
func (j *job) openInit(ctx context.Context) (err error) {
	if j.init, err = modelstore.OpenCommit(ctx, j.Init); err != nil {
		return err
	}
	if shares, err := trainer.SharesAName(ctx, j.graph, j.init); err != nil {
		return err
	} else if !shares {
		return fmt.Errorf("%s has none of the nodes of %s, so there is nothing to start from; train without --init", j.Init, j.graph.Path())
	}
	var old Settings
	if err := json.Unmarshal(j.init.Settings, &old); err != nil {
		return fmt.Errorf("%s: the settings in model.json: %w", j.Init, err)
	}
	if j.Dim = cmp.Or(j.Dim, j.init.Dim); j.Dim != j.init.Dim {
		return &OptionError{"dim", fmt.Sprintf("must be %d, as in %s", j.init.Dim, j.Init)}
	}
	if j.Method = cmp.Or(j.Method, old.Method); j.Method == old.Method {
		j.Negatives, j.Restart = cmp.Or(j.Negatives, old.Negatives), cmp.Or(j.Restart, old.Restart)
		j.P, j.Q = cmp.Or(j.P, old.P), cmp.Or(j.Q, old.Q)
		j.WalkLength, j.Window = cmp.Or(j.WalkLength, old.WalkLength), cmp.Or(j.Window, old.Window)
	}
	if err := j.Validate(); err != nil {
		return err
	}
	j.method, err = j.Options.method()
	return err
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
