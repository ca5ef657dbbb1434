package edgelist

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// In a log of (session, item) rows the sessions may be interleaved in any way. Parsers link the clicks within each run
// of rows of one session, and hand the first and last item of the run to the linker, which joins it to the session's
// run before. Sessions are known by a 128-bit hash.

// A run is stored as the hash, the lengths of its first and last item, and the two items.
const runHeader = 16 + 2 + 2

func appendRun(runs []byte, session xxh3.Uint128, first, last []byte) []byte {
	runs = binary.LittleEndian.AppendUint64(runs, session.Hi)
	runs = binary.LittleEndian.AppendUint64(runs, session.Lo)
	runs = binary.LittleEndian.AppendUint16(runs, uint16(len(first)))
	runs = binary.LittleEndian.AppendUint16(runs, uint16(len(last)))
	return append(append(runs, first...), last...)
}

func runLength(header []byte) int {
	return runHeader + int(binary.LittleEndian.Uint16(header[16:])) + int(binary.LittleEndian.Uint16(header[18:]))
}

func decodeRun(run []byte) (session xxh3.Uint128, first, last []byte) {
	session = xxh3.Uint128{Hi: binary.LittleEndian.Uint64(run), Lo: binary.LittleEndian.Uint64(run[8:])}
	split := runHeader + int(binary.LittleEndian.Uint16(run[16:]))
	return session, run[runHeader:split], run[split:]
}

// clickRun is the run that a parser is in.
type clickRun struct {
	session, first, last []byte // copies, since a flush may free the fields
	lastID               uint64
	lastIsID             bool
	runs                 []byte // that ended in this chunk
}

// click takes the item's id as well, if its name is a canonical one.
func (p *parser) click(session, item []byte, id uint64, isID bool) {
	r := &p.clicks
	switch {
	case !bytes.Equal(session, r.session):
		r.end()
		r.session, r.first = append(r.session, session...), append(r.first[:0], item...)
	case isID && r.lastIsID:
		p.addIDs(r.lastID, id, 1, false)
	default:
		p.add(p.keep("", r.last), item, 1, false)
	}
	r.last, r.lastID, r.lastIsID = append(r.last[:0], item...), id, isID
}

func (r *clickRun) end() {
	if len(r.session) > 0 {
		r.runs = appendRun(r.runs, xxh3.Hash128(r.session), r.first, r.last)
		r.session = r.session[:0]
	}
}

const (
	spillBits  = 5
	spillParts = 1 << spillBits
)

// linker remembers the last item of each session. When its table is full, it divides the sessions among scratch files,
// and later links each file on its own.
type linker struct {
	out    *collector
	memory uint64
	dir    string
	depth  int // of spills within spills

	table lastItems
	files []*os.File
	parts []*bufio.Writer
}

func (k *linker) addRuns(runs []byte) error {
	for len(runs) > 0 {
		n := runLength(runs)
		if err := k.addRun(runs[:n]); err != nil {
			return err
		}
		runs = runs[n:]
	}
	return k.out.failure
}

// addRun takes a run without a first item to be a memory from an earlier table.
func (k *linker) addRun(run []byte) error {
	session, first, last := decodeRun(run)
	if k.parts == nil && !k.table.makeRoom(len(last), k.memory) {
		if err := k.spill(); err != nil {
			return err
		}
	}
	if k.parts != nil {
		return k.write(session, run)
	}
	slot := k.table.find(session)
	if out := k.out; len(first) > 0 {
		if previous := k.table.item(slot); len(previous) > 0 {
			out.add(out.keep("", previous), out.keep("", first), 1, false)
		} else if bytes.Equal(first, last) {
			out.addNode(out.keep("", first)) // it may stay the session's only click
		}
		out.flushIfFull()
	}
	k.table.set(slot, session, last)
	return nil
}

func (k *linker) write(session xxh3.Uint128, run []byte) error {
	if _, err := k.parts[session.Hi>>(k.depth*spillBits)%spillParts].Write(run); err != nil {
		return fmt.Errorf("spilling sessions: %w", err)
	}
	return nil
}

func (k *linker) spill() error {
	for range spillParts {
		f, err := scratchFile(k.dir)
		if err != nil {
			return fmt.Errorf("spilling sessions: %w", err)
		}
		k.files, k.parts = append(k.files, f), append(k.parts, bufio.NewWriterSize(f, 16<<10))
	}
	var run []byte
	for i := range k.table.slots {
		if slot := &k.table.slots[i]; slot.length > 0 {
			run = appendRun(run[:0], slot.session, nil, k.table.item(slot))
			if err := k.write(slot.session, run); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *linker) finish(ctx context.Context) error {
	for _, part := range k.parts {
		if err := part.Flush(); err != nil {
			return fmt.Errorf("spilling sessions: %w", err)
		}
	}
	k.parts = nil
	for _, f := range k.files {
		if err := k.linkFile(ctx, f); err != nil {
			return err
		}
		f.Close()
	}
	k.out.flush()
	return k.out.failure
}

func (k *linker) linkFile(ctx context.Context, f *os.File) error {
	sub := &linker{out: k.out, memory: k.memory, dir: k.dir, depth: k.depth + 1, table: k.table.emptied()}
	defer sub.close()
	r := bufio.NewReaderSize(io.NewSectionReader(f, 0, 1<<62), 64<<10) // holds the longest run
	for n := 0; ; n++ {
		if n%batchSize == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		run, err := r.Peek(runHeader)
		if err == io.EOF && len(run) == 0 {
			err := sub.finish(ctx)
			k.table = sub.table
			return err
		}
		if err == nil {
			run, err = r.Peek(runLength(run))
		}
		if err != nil {
			return fmt.Errorf("reading spilled sessions: %w", err)
		}
		if err := sub.addRuns(run); err != nil {
			return err
		}
		if _, err := r.Discard(len(run)); err != nil {
			return err
		}
	}
}

func (k *linker) close() {
	for _, f := range k.files {
		f.Close()
	}
}

// lastItems is a hash table, with linear probing, from a session to its last item. Unlike a map, its size is known.
type lastItems struct {
	slots []lastItem
	used  int
	items []byte
}

type lastItem struct {
	session          xxh3.Uint128
	offset           uint32
	length, capacity uint16 // a length of 0 marks a free slot
}

// makeRoom grows the table for one more item, unless that takes too much memory.
func (t *lastItems) makeRoom(length int, memory uint64) bool {
	const slotBytes = 24
	// Slots take up to a half and items a quarter, which leaves room for the old copy of either while it grows.
	if 4*t.used >= 3*len(t.slots) {
		size := max(1024, 2*len(t.slots))
		if t.used > 0 && uint64(size)*slotBytes > memory/2 {
			return false
		}
		old := t.slots
		t.slots = make([]lastItem, size)
		for _, slot := range old {
			if slot.length > 0 {
				*t.find(slot.session) = slot
			}
		}
	}
	if len(t.items)+length+8 > cap(t.items) {
		size := max(4*maxName, 2*cap(t.items))
		if t.used > 0 && uint64(size) > min(memory/4, 1<<31) {
			return false
		}
		t.items = append(make([]byte, 0, size), t.items...)
	}
	return true
}

func (t *lastItems) find(session xxh3.Uint128) *lastItem {
	for i, mask := session.Lo, uint64(len(t.slots)-1); ; i++ {
		if slot := &t.slots[i&mask]; slot.length == 0 || slot.session == session {
			return slot
		}
	}
}

func (t *lastItems) item(slot *lastItem) []byte {
	return t.items[slot.offset:][:slot.length]
}

func (t *lastItems) set(slot *lastItem, session xxh3.Uint128, item []byte) {
	if slot.length == 0 {
		t.used++
	}
	if len(item) > int(slot.capacity) {
		slot.offset, slot.capacity = uint32(len(t.items)), uint16(len(item)+7)&^7
		t.items = t.items[:len(t.items)+int(slot.capacity)]
	}
	slot.session, slot.length = session, uint16(len(item))
	copy(t.item(slot), item)
}

// emptied returns an empty table in the same memory.
func (t *lastItems) emptied() lastItems {
	clear(t.slots)
	return lastItems{slots: t.slots, items: t.items[:0]}
}
