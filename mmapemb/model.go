// Package mmapemb reads a model that appooc trained.
//
// A model gives each node a source vector and a target vector. The proximity
// from u to v is the dot product of u's source and v's target.
//
// The files are mapped, not loaded, so processes share one copy in the page
// cache. A Model is one commit: its vectors and names belong together and never
// change, even while training goes on in the same folder. Stale tells when a
// newer commit is there to be opened.
//
// All methods but Close are safe for concurrent use. The slices from SourceRows
// and TargetRows are read-only views of the files, valid until Close. Everything
// else that a method returns is the caller's to keep, unless it says otherwise.
package mmapemb

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"appooc/internal/disk"
	"appooc/internal/modelstore"
)

var (
	// ErrUnknownNode means that no row of the model has the given name.
	ErrUnknownNode = errors.New("unknown node")
	// ErrNoCommit means that training has begun in the folder but has published nothing yet.
	ErrNoCommit = modelstore.ErrNoCommit
)

// CorruptError reports a damaged, truncated, foreign or newer-format file.
type CorruptError = disk.CorruptError

// Model is one commit of a model folder.
type Model struct {
	dir     string
	commit  *modelstore.Commit
	nameErr atomic.Pointer[error]
}

// Open opens the newest commit in a model folder, or a plain copy of one. It
// verifies the checksums of the names at once, and of vectors on first use.
func Open(dir string) (*Model, error) {
	commit, err := modelstore.OpenCommit(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	return &Model{dir: dir, commit: commit}, nil
}

// Close unmaps the model. It must not run while other calls do. It also
// reports the error that Err would.
func (m *Model) Close() error { return errors.Join(m.Err(), m.commit.Close()) }

// Nodes returns the number of rows.
func (m *Model) Nodes() int { return int(m.commit.Nodes) }

// Dim returns the length of a vector.
func (m *Model) Dim() int { return m.commit.Dim }

// Name returns the name of a row. If there is no such row, or nodes.txt was cut
// short after Open, it returns "" and sets Err.
func (m *Model) Name(row int) string {
	name, err := m.commit.Name(row)
	if err != nil {
		m.failNames(err)
	}
	return name
}

// Names yields the names in row order. Each is valid until the next. If
// nodes.txt was cut short after Open, it stops early and sets Err.
func (m *Model) Names() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for name, err := range m.commit.Names() {
			if err != nil {
				m.failNames(err)
			} else if !yield(name) {
				return
			}
		}
	}
}

func (m *Model) failNames(err error) { m.nameErr.CompareAndSwap(nil, &err) }

// Err returns the first error that Name or Names met.
func (m *Model) Err() error {
	if err := m.nameErr.Load(); err != nil {
		return *err
	}
	return nil
}

// Source returns a copy of a node's source vector.
func (m *Model) Source(name string) ([]float32, error) { return m.copyVector(m.commit.Source, name) }

// Target returns a copy of a node's target vector.
func (m *Model) Target(name string) ([]float32, error) { return m.copyVector(m.commit.Target, name) }

func (m *Model) copyVector(matrix *modelstore.MatrixFile, name string) (vector []float32, err error) {
	row, err := m.Row(name)
	if err != nil {
		return nil, err
	}
	err = disk.Guard(matrix.Path(), func() error {
		mapped, err := matrix.MappedRows(row, 1)
		vector = slices.Clone(mapped)
		return err
	})
	return vector, err
}

// SourceRows returns count source vectors, one after another, from row first
// on. The slice is a view of the file: writing to it, or reading it after
// Close, crashes the program.
func (m *Model) SourceRows(first, count int) ([]float32, error) {
	return m.commit.Source.MappedRows(first, count)
}

// TargetRows is SourceRows for target vectors.
func (m *Model) TargetRows(first, count int) ([]float32, error) {
	return m.commit.Target.MappedRows(first, count)
}

// Release takes the vectors and names of some rows out of the process's
// resident set. They stay valid, and stay in the page cache. A scan that
// releases every few MiB behind itself stays small at any model size.
func (m *Model) Release(first, count int) { m.commit.Release(first, count) }

// Stale reports whether the folder now publishes another commit. To move to
// it, Open the folder again, and Close this Model once nothing uses it.
func (m *Model) Stale() (bool, error) {
	newest, err := modelstore.ReadManifest(context.Background(), m.dir)
	if errors.Is(err, ErrNoCommit) { // training has started afresh
		return false, nil
	}
	return err == nil && newest.ID != m.commit.ID, err
}

// Verify reads the whole model and checks it, with a few MiB resident.
func (m *Model) Verify(ctx context.Context) error { return m.commit.Verify(ctx) }
