// Package blockio writes a stream in aligned blocks, behind the back of the code that produces it.
package blockio

import "io"

// Page is the alignment of every write, which lets it bypass the page cache.
const Page = 4096

// A Writer fills one block while the one before is on its way to the disk.
// Its first error sticks.
type Writer struct {
	dst           io.WriterAt
	offset        int64
	blockSize     int
	observe       func(block []byte)
	filling, busy []byte
	done          chan error // non-nil while busy is being written
	err           error
}

// NewWriter writes to dst from offset. Offset and blockSize are multiples of Page.
// Observe, unless nil, sees each block in turn, on another goroutine, before Close returns.
func NewWriter(dst io.WriterAt, offset int64, blockSize int, observe func(block []byte)) *Writer {
	return &Writer{dst: dst, offset: offset, blockSize: blockSize, observe: observe}
}

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && w.err == nil {
		if w.filling == nil {
			w.filling = make([]byte, 0, w.blockSize)
		}
		n := min(len(p)-written, w.blockSize-len(w.filling))
		w.filling = append(w.filling, p[written:written+n]...)
		written += n
		if len(w.filling) == w.blockSize {
			w.send()
		}
	}
	return written, w.err
}

func (w *Writer) send() {
	if w.Wait() != nil {
		return
	}
	block, offset, done := w.filling, w.offset, make(chan error, 1)
	w.filling, w.busy, w.done = w.busy[:0], block, done
	w.offset += int64(len(block))
	go func() {
		if w.observe != nil {
			w.observe(block)
		}
		_, err := w.dst.WriteAt(block, offset)
		done <- err
	}()
}

// Wait returns once no write is under way. Call it before closing the file of an abandoned Writer.
func (w *Writer) Wait() error {
	if w.done != nil {
		w.err, w.done = <-w.done, nil
	}
	return w.err
}

// Close pads the stream with zeros to a whole Page and writes the rest of it.
func (w *Writer) Close() error {
	if len(w.filling) > 0 {
		w.filling = append(w.filling, make([]byte, -len(w.filling)&(Page-1))...)
		w.send()
	}
	err := w.Wait()
	w.filling, w.busy = nil, nil
	return err
}
