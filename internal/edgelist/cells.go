package edgelist

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// cellKind starts each Parquet value in a chunk. Eight bytes follow for a number, and a length and bytes for text.
type cellKind byte

const (
	nullCell cellKind = iota
	unsignedCell
	floatCell
	textCell
)

func appendUnsigned(data []byte, n uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(data, byte(unsignedCell)), n)
}

func appendSigned(data []byte, n int64) []byte {
	if n >= 0 {
		return appendUnsigned(data, uint64(n))
	}
	var digits [20]byte
	return appendText(data, strconv.AppendInt(digits[:0], n, 10))
}

// appendFloat stores whole numbers as integers, since pandas turns ids into floats when one is missing.
func appendFloat(data []byte, x float64) []byte {
	if x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		return appendSigned(data, int64(x))
	}
	return binary.LittleEndian.AppendUint64(append(data, byte(floatCell)), math.Float64bits(x))
}

// appendText keeps just enough of a text that is too long for it to be refused.
func appendText(data, text []byte) []byte {
	text = text[:min(len(text), maxName+1)]
	return append(binary.LittleEndian.AppendUint16(append(data, byte(textCell)), uint16(len(text))), text...)
}

// parquetColumn reads the values of one column.
type parquetColumn struct {
	leaf    parquet.LeafColumn
	encode  func(data []byte, v *parquet.Value) []byte // nil for a type that cannot be a name or a weight
	numeric bool

	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	values []parquet.Value
	next   int
}

func newParquetColumn(leaf parquet.LeafColumn) *parquetColumn {
	c := &parquetColumn{leaf: leaf, numeric: true}
	if leaf.MaxRepetitionLevel > 0 {
		return c
	}
	kind, unsigned := leaf.Node.Type().Kind(), false
	if logical := leaf.Node.Type().LogicalType(); logical != nil {
		switch t := logical.Value.(type) {
		case *format.IntType:
			unsigned = !t.IsSigned
		case *format.DecimalType:
			c.encode = decimalEncoder(kind, int(t.Scale))
			return c
		case *format.UUIDType:
			c.numeric = false
			c.encode = func(data []byte, v *parquet.Value) []byte {
				return appendText(data, []byte(uuid.UUID(v.ByteArray()).String()))
			}
			return c
		case *format.TimestampType, *format.DateType, *format.TimeType, *format.Float16Type:
			return c
		}
	}
	switch {
	case kind == parquet.Int32 && unsigned:
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendUnsigned(data, uint64(v.Uint32())) }
	case kind == parquet.Int32:
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendSigned(data, int64(v.Int32())) }
	case kind == parquet.Int64 && unsigned:
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendUnsigned(data, v.Uint64()) }
	case kind == parquet.Int64:
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendSigned(data, v.Int64()) }
	case kind == parquet.Float:
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendFloat(data, float64(v.Float())) }
	case kind == parquet.Double:
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendFloat(data, v.Double()) }
	case kind == parquet.ByteArray, kind == parquet.FixedLenByteArray:
		c.numeric = false
		c.encode = func(data []byte, v *parquet.Value) []byte { return appendText(data, v.ByteArray()) }
	}
	return c
}

// decimalEncoder takes SQL's DECIMAL: with no places it may be an id of any length, and otherwise it is a weight.
func decimalEncoder(kind parquet.Kind, places int) func([]byte, *parquet.Value) []byte {
	var n, wrap big.Int
	var digits []byte
	return func(data []byte, v *parquet.Value) []byte {
		switch kind {
		case parquet.Int32:
			n.SetInt64(int64(v.Int32()))
		case parquet.Int64:
			n.SetInt64(v.Int64())
		default: // big-endian two's complement
			b := v.ByteArray()
			if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
				n.Sub(&n, wrap.Lsh(wrap.SetInt64(1), uint(8*len(b))))
			}
		}
		if places == 0 {
			digits = n.Append(digits[:0], 10)
			return appendText(data, digits)
		}
		x, _ := n.Float64()
		return appendFloat(data, x/math.Pow10(places))
	}
}

// example is a cell that a text file would have in a column of this type.
func (c *parquetColumn) example() string {
	switch {
	case c.encode == nil:
		return "2000-01-01"
	case c.numeric:
		return "1"
	}
	return "text"
}

// refill reads more values. They point into the page, so it is kept until they are used up.
func (c *parquetColumn) refill() (err error) {
	if c.values == nil {
		c.values = make([]parquet.Value, 512)
	}
	for {
		if c.reader != nil {
			n, err := c.reader.ReadValues(c.values[:cap(c.values)])
			if err != nil && err != io.EOF {
				return err
			}
			if c.values, c.next = c.values[:n], 0; n > 0 {
				return nil
			}
		}
		c.releasePage()
		if c.page, err = c.pages.ReadPage(); err != nil {
			return err
		}
		c.reader = c.page.Values()
	}
}

func (c *parquetColumn) releasePage() {
	if c.page != nil {
		parquet.Release(c.page)
	}
	c.page, c.reader, c.values, c.next = nil, nil, c.values[:0], 0
}

func (c *parquetColumn) close() {
	c.releasePage()
	if c.pages != nil {
		c.pages.Close()
		c.pages = nil
	}
}

// cell is a decoded value.
type cell struct {
	kind cellKind
	bits uint64
	text []byte
}

func (c *cell) decode(data []byte) (rest []byte) {
	switch c.kind = cellKind(data[0]); c.kind {
	case nullCell:
		return data[1:]
	case textCell:
		end := 3 + int(binary.LittleEndian.Uint16(data[1:]))
		c.text = data[3:end]
		return data[end:]
	}
	c.bits = binary.LittleEndian.Uint64(data[1:])
	return data[9:]
}

// name returns nil for a null, and for a float that is no whole number and so cannot be an id.
func (c *cell) name(out *collector) []byte {
	switch c.kind {
	case textCell:
		return c.text
	case unsignedCell:
		var digits [20]byte
		return out.keep("", strconv.AppendUint(digits[:0], c.bits, 10))
	}
	return nil
}

func (c *cell) weight(m decimalMark) (float32, error) {
	switch c.kind {
	case unsignedCell:
		return float32(c.bits), nil
	case floatCell:
		return checkWeight(math.Float64frombits(c.bits))
	}
	return m.weight(c.name(nil))
}

func (p *parser) parseCells(c *chunk) {
	p.suspect = true
	c.lines = 0
	var source, target, weight, direction cell
	for data := c.data; len(data) > 0 && p.failure == nil; p.flushIfFull() {
		data = target.decode(source.decode(data))
		w, err := float32(1), error(nil)
		if p.l.weight != absent {
			data = weight.decode(data)
			w, err = weight.weight(p.l.decimal)
		}
		if p.l.direction != absent {
			data = direction.decode(data)
		}
		c.lines++
		p.tally.Rows++
		if err == nil {
			err = p.cellRow(&source, &target, &direction, w)
		}
		if err != nil && !p.reject(c, c.lines, err) {
			return
		}
	}
}

func (p *parser) cellRow(source, target, direction *cell, weight float32) error {
	if source.kind == unsignedCell && target.kind == unsignedCell && max(source.bits, target.bits) < 1e19 &&
		weight > 0 && p.l.shape == edgeRows && p.sides[0] == "" {
		p.addIDs(source.bits, target.bits, weight, direction.kind == textCell && saysUndirected(direction.text))
		return nil
	}
	for _, end := range []*cell{source, target} {
		if x := math.Float64frombits(end.bits); end.kind == floatCell && !math.IsNaN(x) {
			return fmt.Errorf("%g is not an exact id; store ids as integers or strings", x)
		}
	}
	p.fields = append(p.fields[:0], source.name(&p.collector), target.name(&p.collector), direction.name(&p.collector))
	return p.row(p.fields, columns{source: 0, target: 1, weight: absent, direction: 2}, weight)
}
