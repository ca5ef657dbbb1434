package edgelist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const parquetMagic = "PAR1"

// parquetSource decodes the columns that matter into chunks of cells.
type parquetSource struct {
	data    *os.File
	file    *parquet.File
	stored  int64 // bytes of the input, which data may hold decompressed
	memory  uint64
	columns []*parquetColumn // source, target, then weight and direction if present
	group   int              // the next row group
	left    int64            // rows in the open one
	row     int64
}

func openParquet(in *input, o Options) (_ *layout, _ source, err error) {
	defer func() { err = in.wrap(err) }()
	defer recoverDamage(&err)
	if o.Format != "" && o.Format != formatAuto && o.Format != formatParquet {
		return nil, nil, fmt.Errorf("this is Parquet, not --format %s", o.Format)
	}
	s := &parquetSource{data: in.file, stored: in.size, memory: o.decoderMemory()}
	if !in.verbatim {
		if s.data, err = spool(in, o.TempDir); err != nil {
			return nil, nil, err
		}
	}
	in.head = nil
	if err := s.readFooter(); err != nil {
		return nil, nil, err
	}
	l, err := s.chooseColumns(o)
	return l, s, err
}

// recoverDamage turns the library's panics on malformed files into errors.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = errDamaged(cause)
	}
}

func errDamaged(cause any) error {
	return fmt.Errorf("the Parquet file is damaged or cut off: %v", cause)
}

// spool copies a piped or compressed file to disk, since Parquet is read from its end.
func spool(in *input, dir string) (*os.File, error) {
	f, err := scratchFile(dir)
	if err != nil {
		return nil, err
	}
	in.onClose(func() { f.Close() })
	r, err := in.from(0)
	if err == nil {
		_, err = io.Copy(f, r)
	}
	if err != nil {
		return nil, in.explain(err)
	}
	return f, nil
}

func (s *parquetSource) readFooter() error {
	info, err := s.data.Stat()
	if err != nil {
		return err
	}
	var tail [8]byte
	if _, err := s.data.ReadAt(tail[:], info.Size()-int64(len(tail))); err != nil || string(tail[4:]) != parquetMagic {
		return errDamaged("it has no footer")
	}
	const swelling = 6 // of a footer when it is decoded
	need := swelling * uint64(binary.LittleEndian.Uint32(tail[:]))
	if err := s.afford("footer", need); err != nil {
		return err
	}
	s.memory -= need
	s.file, err = parquet.OpenFile(s.data, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return errDamaged(err)
	}
	return nil
}

func (s *parquetSource) afford(what string, need uint64) error {
	if need > s.memory {
		return fmt.Errorf("reading the Parquet %s takes %s, and --memory leaves %s for it; raise --memory",
			what, humanize.IBytes(need), humanize.IBytes(s.memory))
	}
	return nil
}

func (s *parquetSource) chooseColumns(o Options) (*layout, error) {
	l := &layout{format: "Parquet", parquet: true, decimal: findDecimalMark(nil, 0, o.Decimal)}
	if o.Sessions == sessionLines {
		return nil, errors.New("sessions in Parquet must have a row for each click")
	} else if o.Sessions != "" {
		l.shape, l.format = clickRows, "Parquet sessions"
	}
	if o.Bipartite {
		l.sides = BipartiteSides
	}
	var columns []*parquetColumn
	var example row // the types, as the rules for text see them
	for _, path := range s.file.Schema().Columns() {
		leaf, _ := s.file.Schema().Lookup(path...)
		c := newParquetColumn(leaf)
		columns, l.names = append(columns, c), append(l.names, strings.Join(path, "."))
		example.fields = append(example.fields, c.example())
	}
	if l.width = len(columns); l.width < 2 {
		return nil, errors.New("the Parquet file has fewer than two columns")
	}
	if err := l.chooseColumns([]row{example}, o); err != nil {
		return nil, err
	}
	for _, i := range []int{l.source, l.target, l.weight, l.direction} {
		if i == absent {
			continue
		}
		if columns[i].encode == nil {
			return nil, fmt.Errorf("%s holds lists, times or the like (%v), not names or numbers", l.column(i), columns[i].leaf.Node.Type())
		}
		s.columns = append(s.columns, columns[i])
	}
	return l, nil
}

func (s *parquetSource) start(at Position) (_ Position, err error) {
	defer recoverDamage(&err)
	groups := s.file.RowGroups()
	for s.group < len(groups) && s.row+groups[s.group].NumRows() <= at.Offset {
		s.row += groups[s.group].NumRows()
		s.group++
	}
	for c := new(chunk); s.row < at.Offset && err == nil; {
		err = s.read(c, at.Offset-s.row)
	}
	return at, err
}

func (s *parquetSource) fill(c *chunk, _ func() error) (err error) {
	defer recoverDamage(&err)
	return s.read(c, chunkSize)
}

// read fills a chunk with at most so many rows.
func (s *parquetSource) read(c *chunk, rows int64) error {
	for s.left <= 0 {
		if err := s.openGroup(); err != nil {
			return err
		}
	}
	if c.data == nil {
		c.data = make([]byte, 0, chunkSize+4*(maxName+16))
	}
	data := c.data[:0]
	for ; rows > 0 && s.left > 0 && len(data) < chunkSize; rows-- {
		for _, column := range s.columns {
			if column.next == len(column.values) {
				if err := column.refill(); err != nil {
					return errDamaged(err)
				}
			}
			if v := &column.values[column.next]; v.IsNull() {
				data = append(data, byte(nullCell))
			} else {
				data = column.encode(data, v)
			}
			column.next++
		}
		s.left--
		s.row++
	}
	c.data, c.end = data, s.row
	return nil
}

func (s *parquetSource) openGroup() error {
	s.close()
	if s.group == len(s.file.RowGroups()) {
		return io.EOF
	}
	group, meta := s.file.RowGroups()[s.group], &s.file.Metadata().RowGroups[s.group]
	s.group++
	if s.left = group.NumRows(); s.left == 0 {
		return nil
	}
	var held, passing uint64
	for _, c := range s.columns {
		column := &meta.Columns[c.leaf.ColumnIndex].MetaData
		if column.NumValues != s.left {
			return errDamaged("a column's length differs from its row group's")
		}
		decoded, raw, err := pageMemory(s.data, column)
		if err != nil {
			return errDamaged(err)
		}
		held, passing = held+decoded, max(passing, raw)
		c.pages = group.ColumnChunks()[c.leaf.ColumnIndex].Pages()
	}
	return s.afford("pages", held+passing)
}

// consumed goes by rows, since the unused columns are never read.
func (s *parquetSource) consumed() int64 {
	return int64(float64(s.stored) * float64(s.row) / float64(max(1, s.file.NumRows())))
}

func (s *parquetSource) close() {
	for _, c := range s.columns {
		c.close()
	}
}

// pageMemory reads the page headers of a column chunk. It returns what its dictionary and its largest page take once
// decoded, and what the largest takes on the way there.
func pageMemory(file io.ReaderAt, column *format.ColumnMetaData) (decoded, raw uint64, err error) {
	offset := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		offset = column.DictionaryPageOffset
	}
	var dictionary uint64
	for end := offset + column.TotalCompressedSize; offset < end; {
		header, length, err := readPageHeader(file, offset)
		if err != nil {
			return 0, 0, err
		}
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		if header.CompressedPageSize < 0 || header.UncompressedPageSize < 0 {
			return 0, 0, errors.New("a page has a negative size")
		}
		size := max(uint64(header.UncompressedPageSize), 8*uint64(values))
		if header.Type == format.DictionaryPage {
			dictionary = max(dictionary, size)
		} else {
			decoded = max(decoded, size)
		}
		raw = max(raw, uint64(header.CompressedPageSize)+uint64(header.UncompressedPageSize))
		offset += int64(length) + int64(header.CompressedPageSize)
	}
	return dictionary + decoded, raw, nil
}

func readPageHeader(file io.ReaderAt, offset int64) (header format.PageHeader, length int, err error) {
	for _, size := range []int{512, 256 << 10} { // statistics of long strings make a long header
		buffer := make([]byte, size)
		n, _ := file.ReadAt(buffer, offset) // a short read fails below
		r := new(thrift.CompactProtocol).NewReaderFromBytes(buffer[:n])
		if err = thrift.NewDecoder(r).Decode(&header); err == nil {
			return header, r.BytesRead(), nil
		}
	}
	return header, 0, err
}
