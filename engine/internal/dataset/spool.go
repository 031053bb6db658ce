package dataset

import (
	"os"
	"slices"
)

// spoolMemory is how much a spool holds before it writes to disk.
const spoolMemory = 4 << 20

// spool keeps pieces of text for later, in a temporary file once they are many. The zero value is empty.
type spool struct {
	file    *os.File
	written int64
	recent  []byte
	buffer  []byte
}

// extent is where a spool keeps a piece.
type extent struct {
	offset int64
	length int
}

func (s *spool) put(piece []byte) (place extent, err error) {
	place = extent{s.written + int64(len(s.recent)), len(piece)}
	if s.recent = append(s.recent, piece...); len(s.recent) < spoolMemory {
		return place, nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "evalspec-data-"); err != nil {
			return place, err
		}
	}
	_, err = s.file.Write(s.recent)
	s.written, s.recent = s.written+int64(len(s.recent)), s.recent[:0]
	return place, err
}

// get returns a piece, which is valid until the next call.
func (s *spool) get(place extent) ([]byte, error) {
	if place.offset >= s.written {
		return s.recent[place.offset-s.written:][:place.length], nil
	}
	s.buffer = slices.Grow(s.buffer[:0], place.length)[:place.length]
	_, err := s.file.ReadAt(s.buffer, place.offset)
	return s.buffer, err
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}
