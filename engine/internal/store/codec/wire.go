// Package codec is the binary form of inputs and records, on disk and between a store and its clients.
package codec

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrCorrupt is returned for bytes that the encoder did not write.
var ErrCorrupt = errors.New("the stored data is damaged")

func appendInt(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendString(dst []byte, text string) []byte { return append(appendInt(dst, len(text)), text...) }

func appendFloat(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

// AppendFrame appends data behind its length.
func AppendFrame(dst, data []byte) []byte { return append(appendInt(dst, len(data)), data...) }

// CutFrame returns the first frame's content and what follows it.
func CutFrame[T string | []byte](data T) (frame, rest T, err error) {
	size, width := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	if width <= 0 || size > uint64(len(data)-width) {
		return frame, rest, ErrCorrupt
	}
	end := width + int(size)
	return data[width:end], data[end:], nil
}

// AppendNumber appends a number.
func AppendNumber(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

// CutNumber returns the first number and what follows it.
func CutNumber(data []byte) (n int64, rest []byte, err error) {
	n, width := binary.Varint(data)
	if width <= 0 {
		return 0, nil, ErrCorrupt
	}
	return n, data[width:], nil
}

// reader reads from a string, so that the strings it returns cost no copy.
// After a failure it returns zeros, and the caller checks once, at the end.
type reader struct {
	data   string
	at     int
	failed bool
}

func (r *reader) fail() { r.at, r.failed = len(r.data), true }

func (r *reader) done() bool { return !r.failed && r.at == len(r.data) }

func (r *reader) byte() byte {
	if r.at >= len(r.data) {
		r.failed = true
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

func (r *reader) uint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := r.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
	r.fail()
	return 0
}

func (r *reader) int() int { return int(r.uint()) }

// count reads a number of things that take a byte or more each.
func (r *reader) count() int {
	n := r.uint()
	if n > uint64(len(r.data)-r.at) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) string() string {
	size := r.count()
	r.at += size
	return r.data[r.at-size : r.at]
}

func (r *reader) fixed() uint64 {
	if len(r.data)-r.at < 8 {
		r.fail()
		return 0
	}
	r.at += 8
	return binary.LittleEndian.Uint64([]byte(r.data[r.at-8 : r.at]))
}

func (r *reader) float() float64 { return math.Float64frombits(r.fixed()) }

// room is the capacity to reserve for a claimed count, which damaged data can inflate.
func room(count int) int { return min(count, 512) }

func flag(mask byte, set bool) byte {
	if set {
		return mask
	}
	return 0
}
