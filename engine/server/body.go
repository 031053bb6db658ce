package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/remote"
)

const (
	// workingBytes bounds the memory of the requests that are being worked on at once.
	workingBytes = 48 << 20
	// smallBytes is what a request may take without queueing, so that a heartbeat does not wait for uploads.
	smallBytes = 128 << 10
	// heldBytes is the most of a body that waits for its turn in memory. A longer one waits on disk.
	heldBytes = 2 << 20
	// objectBytes and valueBytes are about what an object and any other value take once they are decoded.
	objectBytes, valueBytes = 320, 32
)

func (s *Server) bodyLimit(r *http.Request) int {
	if strings.HasPrefix(r.URL.Path, remote.BasePath) {
		return max(s.limits[limits.RequestBytes], remote.MaxRequestBytes)
	}
	return s.limits[limits.RequestBytes]
}

// admit reads the body, and waits until there is memory to work on it. A slow client holds up no other.
func (c *call) admit() error {
	if c.r.ContentLength > int64(c.bodyLimit(c.r)) {
		return c.unreceived(new(http.MaxBytesError))
	}
	var head bytes.Buffer
	head.Grow(int(min(c.r.ContentLength, heldBytes)) + bytes.MinRead)
	if _, err := head.ReadFrom(io.LimitReader(c.r.Body, heldBytes)); err != nil {
		return c.unreceived(err)
	}
	if c.body = head.Bytes(); len(c.body) < heldBytes {
		return c.reserve(2*len(c.body) + decodedBound(c.body))
	}
	file, err := os.CreateTemp(c.folder, "request-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	c.body = nil
	size, err := io.Copy(file, io.MultiReader(&head, c.r.Body))
	if failure, ok := errors.AsType[*os.PathError](err); ok && failure.Path == file.Name() {
		return fmt.Errorf("%w: %w", store.ErrFull, err)
	} else if err != nil {
		return c.unreceived(err)
	}
	if err := c.reserve(workingBytes); err != nil {
		return err
	}
	c.body = make([]byte, size)
	if _, err := file.ReadAt(c.body, 0); err != nil {
		return err
	}
	c.release(c.reserved - 2*len(c.body) - decodedBound(c.body))
	return nil
}

func (c *call) reserve(size int) (err error) {
	if size <= smallBytes {
		return nil
	}
	if err = c.memory.Acquire(c.ctx, int64(min(size, workingBytes))); err == nil {
		c.reserved = min(size, workingBytes)
	}
	return err
}

func (c *call) release(size int) {
	if size > 0 {
		c.memory.Release(int64(size))
		c.reserved -= size
	}
}

// done gives back the body's memory, before an answer that the client may be slow to read.
func (c *call) done() {
	c.body = nil
	c.release(c.reserved)
}

func (c *call) unreceived(err error) error {
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		message := fmt.Sprintf("The request body exceeds the maximum allowed size of %d bytes", c.bodyLimit(c.r))
		return &refusal{http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", message, nil}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &refusal{http.StatusRequestTimeout, "REQUEST_TIMEOUT", "The request body arrived too slowly", nil}
	}
	return &refusal{http.StatusBadRequest, "BAD_REQUEST", "The request body was cut short", nil}
}

// decodedBound is a quick upper bound of decodedSize, which takes strings for JSON too.
func decodedBound(text []byte) int {
	count := func(s string) int { return bytes.Count(text, []byte(s)) }
	return objectBytes*(count("{")+count("null")) + valueBytes*(count(",")+count("["))
}

// decodedSize is about the memory that JSON takes once it is decoded, besides its strings.
func decodedSize(text []byte) (size int) {
	var previous byte
	for i, inString := 0, false; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			inString = !inString
		case b == '\\':
			i++
		case inString || b <= ' ':
			continue
		case b == '{', b == 'n' && previous != ':': // a null in a list may stand for a struct
			size += objectBytes
		case b == ',', b == '[':
			size += valueBytes
		}
		previous = text[min(i, len(text)-1)]
	}
	return size
}

// checkDensity refuses JSON that would fill the memory with tiny values. The allowance grows with record_bytes.
func (c *call) checkDensity(text []byte) error {
	most := max(workingBytes/valueBytes, c.limits[limits.RecordBytes]/3)
	if len(text) < most/10 || decodedBound(text)/valueBytes <= most || decodedSize(text)/valueBytes <= most {
		return nil
	}
	return invalid("", "JSON has more than the maximum of %d values, where an object counts as %d", most, objectBytes/valueBytes)
}
