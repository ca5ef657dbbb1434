package edgelist

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headSize is how much of a file settles its layout.
const headSize = 1 << 20

// input is an open file, decompressed and without its byte-order mark.
type input struct {
	path, name  string
	file        *os.File
	regular     bool  // not a pipe, so it can be read again
	size        int64 // of a regular file
	verbatim    bool  // offsets in the text are offsets in the file
	compression string
	window      uint64 // the most that the decompressor may take
	parquet     bool

	head  []byte    // the start of the text
	whole bool      // head is all of it
	rest  io.Reader // the text after head

	reported int64 // bytes that Options.Progress has counted
	cleanups []func()
}

func open(ctx context.Context, path string, o Options) (*input, error) {
	in := &input{path: path, name: DisplayName(path), file: os.Stdin, window: o.decoderMemory()}
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in.file = f
		in.onClose(func() { f.Close() })
		info, err := f.Stat()
		if in.regular = err == nil && info.Mode().IsRegular(); in.regular {
			in.size = info.Size()
		}
	}
	if err := in.readHead(ctx); err != nil {
		in.close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, in.wrap(err)
	}
	return in, nil
}

// advance returns how many bytes up to an offset in the file have not been reported yet.
func (in *input) advance(to int64) uint64 {
	n := max(0, min(to, in.size)-in.reported)
	in.reported += n
	return uint64(n)
}

func (in *input) onClose(f func()) { in.cleanups = append(in.cleanups, f) }

func (in *input) close() {
	for i := len(in.cleanups) - 1; i >= 0; i-- {
		in.cleanups[i]()
	}
}

func (in *input) readHead(ctx context.Context) error {
	var raw io.Reader = in.file
	if !in.regular {
		raw = in.interruptible(ctx)
	}
	buffered := bufio.NewReaderSize(raw, 64<<10)
	text, err := in.decompress(buffered)
	if err != nil {
		return in.explain(err)
	}
	in.rest = text
	in.head = make([]byte, headSize)
	n, err := readFull(in.rest, in.head[:len(parquetMagic)])
	in.verbatim = in.regular && in.compression == ""
	if n > 0 && in.head[0] >= 0xEF && err == nil {
		// Only such a byte can start a byte-order mark, and other files are spared the decoder's copying.
		start := bytes.NewReader(bytes.Clone(in.head[:n]))
		in.rest = transform.NewReader(io.MultiReader(start, text), unicode.BOMOverride(transform.Nop))
		in.verbatim, n = false, 0
	}
	if err == nil {
		var more int
		more, err = readFull(in.rest, in.head[n:])
		n += more
	}
	in.head, in.whole = in.head[:n], err == io.EOF
	if err != nil && !in.whole {
		return lineErrorf(countLines(in.head)+1, "%w", in.explain(err))
	}
	if in.parquet = bytes.HasPrefix(in.head, []byte(parquetMagic)) && !isText(in.head); in.parquet {
		return nil
	}
	return refuseForeign(in.head)
}

// interruptible reads a pipe on a goroutine of its own, so that a silent writer cannot hold up a cancelled run.
func (in *input) interruptible(ctx context.Context) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{in.file}, make([]byte, 64<<10))
		w.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	in.onClose(func() {
		stop()
		r.Close()
	})
	return r
}

func (in *input) decompress(r *bufio.Reader) (io.Reader, error) {
	peeked, err := r.Peek(10)
	if err != nil && err != io.EOF {
		return nil, err
	}
	has := func(at int, magic string) bool {
		return bytes.HasPrefix(peeked[min(at, len(peeked)):], []byte(magic))
	}
	switch {
	case has(0, "\x1f\x8b"):
		in.compression = "gzip"
		return gzip.NewReader(r)
	case has(0, "\x28\xb5\x2f\xfd"), has(1, "\x2a\x4d\x18") && peeked[0]>>4 == 5: // the second is a skippable frame
		in.compression = "zstd"
		window := max(in.window, zstd.MinWindowSize)
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window), zstd.WithDecoderMaxMemory(window))
		if err == nil {
			in.onClose(d.Close)
		}
		return d, err
	case has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17\x72\x45\x38\x50\x90")): // a block, or the end of an empty file
		in.compression = "bzip2"
		return bzip2.NewReader(r), nil
	case has(0, "\xfd7zXZ\x00"):
		in.compression = "xz"
		return newXZReader(r, in.window)
	}
	return r, nil
}

// explain puts a decompressor's error in a user's terms.
func (in *input) explain(err error) error {
	var dictionary *lzma.ErrDictSize
	var system *os.PathError
	switch {
	case in.compression == "", errors.As(err, &system), errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the %s stream is cut off (unexpected end of file)", in.compression)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.As(err, &dictionary):
		return fmt.Errorf("the %s window is larger than the %s that --memory leaves for it; "+
			"raise --memory, or pipe the file through %[1]s -dc", in.compression, humanize.IBytes(in.window))
	}
	return fmt.Errorf("the %s stream is damaged: %w", in.compression, err)
}

// from returns the text from an offset on. The head may not be used afterwards.
func (in *input) from(offset int64) (io.Reader, error) {
	head := in.head
	in.head = nil
	beyond := offset - int64(len(head))
	switch {
	case beyond <= 0 && in.whole:
		return bytes.NewReader(head[offset:]), nil
	case beyond <= 0:
		return io.MultiReader(bytes.NewReader(head[offset:]), in.rest), nil
	case in.verbatim:
		_, err := in.file.Seek(offset, io.SeekStart)
		return in.file, err
	}
	if _, err := io.CopyN(io.Discard, in.rest, beyond); err != nil {
		return nil, fmt.Errorf("going to the place to resume: %w", in.explain(err))
	}
	return in.rest, nil
}

// readFull is io.ReadFull, except that io.ErrUnexpectedEOF can only be the reader's own word for a cut-off stream.
func readFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// scratchFile makes a file without a name, so that no way of dying leaves it behind.
func scratchFile(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, ".appooc-input-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
