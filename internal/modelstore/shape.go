package modelstore

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	// BlockRows is the number of rows that one checksum covers.
	BlockRows = 64

	headerSize = 4096
	valueSize  = 4
	sumSize    = 8
)

// shape is the size of a matrix, and the arithmetic of its file.
type shape struct{ nodes, dim int }

func (s shape) check() error {
	if s.nodes < 1 || s.dim < 1 || s.dim > MaxDim {
		return fmt.Errorf("a model needs a node and a dimension from 1 to %d, not %d nodes of dimension %d", MaxDim, s.nodes, s.dim)
	}
	return nil
}

func (s shape) rowSize() int       { return s.dim * valueSize }
func (s shape) blockSize() int     { return BlockRows * s.rowSize() }
func (s shape) blocks() int        { return (s.nodes + BlockRows - 1) / BlockRows }
func (s shape) sumsSize() int      { return s.blocks() * sumSize }
func (s shape) offset(row int) int { return headerSize + row*s.rowSize() }
func (s shape) fileSize() int64    { return int64(s.offset(s.nodes)) }

// isBoundary tells whether a block starts or ends at row.
func (s shape) isBoundary(row int) bool { return row%BlockRows == 0 || row == s.nodes }

// header returns a NumPy 1.0 header, padded so that the rows start on a page.
func (s shape) header() []byte {
	header := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), headerSize-10)
	header = fmt.Appendf(header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", s.nodes, s.dim)
	return append(header, strings.Repeat(" ", headerSize-len(header)-1)+"\n"...)
}

// unsealed stands in a draft for the checksum of a block that is not final.
const unsealed = 0

func blockSum(block []byte) uint64 { return max(xxh3.Hash(block), unsealed+1) }

// firstNonFinite returns the index of the first NaN or infinity among the
// float32 values in raw, or -1.
func firstNonFinite(raw []byte) int {
	// Adding one to an exponent of all ones carries into the sign bit. This
	// tests two values in a word.
	const exponents, ones, signs = 0x7f800000_7f800000, 0x00800000_00800000, 0x80000000_80000000
	word := func(b []byte) uint64 { return binary.LittleEndian.Uint64(b) } // a method value would not be inlined
	rest := raw
	for len(rest) >= 64 {
		carries := (word(rest)&exponents + ones) | (word(rest[8:])&exponents + ones) |
			(word(rest[16:])&exponents + ones) | (word(rest[24:])&exponents + ones) |
			(word(rest[32:])&exponents + ones) | (word(rest[40:])&exponents + ones) |
			(word(rest[48:])&exponents + ones) | (word(rest[56:])&exponents + ones)
		if carries&signs != 0 {
			break
		}
		rest = rest[64:]
	}
	for ; len(rest) > 0; rest = rest[valueSize:] {
		if value := float64(math.Float32frombits(binary.LittleEndian.Uint32(rest))); math.IsNaN(value) || math.IsInf(value, 0) {
			return (len(raw) - len(rest)) / valueSize
		}
	}
	return -1
}
