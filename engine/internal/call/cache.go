package call

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/evalspec/evalspec/spec/value"
)

// Cache keeps answers under the hash of their request. Cached returns nil for a miss.
type Cache interface {
	Cached(ctx context.Context, key string) ([]byte, error)
	PutCached(ctx context.Context, key string, answer []byte) error
}

// cacheFormat is part of every key, so that a change to Answer never misreads an old entry.
const cacheFormat = 1

func (r *Request) key() string {
	hash := sha256.New()
	frame := make([]byte, 0, sha256.Size)
	for _, n := range [...]int{cacheFormat, r.Repeat.Generation, r.Repeat.Index} {
		hash.Write(binary.AppendVarint(frame, int64(n)))
	}
	for _, part := range r.Identity {
		hash.Write(binary.AppendVarint(frame, int64(len(part))))
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(frame))
}

// flight is a request that is being answered. Its fields are set when done is closed.
type flight struct {
	done      chan struct{}
	answer    Answer
	err       error
	abandoned bool // its caller left, which says nothing about the request
}

// once answers from the cache, or shares the answer to an identical request in flight, or calls.
func (c *Caller) once(ctx context.Context, request *Request) (Answer, error) {
	key := request.key()
	for {
		flight, isFirst := c.board(key)
		if isFirst {
			return c.lead(ctx, key, flight, request)
		}
		select {
		case <-flight.done:
		case <-ctx.Done():
			return Answer{}, context.Cause(ctx)
		}
		if flight.abandoned {
			continue
		}
		if flight.err != nil {
			return Answer{Output: flight.answer.Output}, flight.err
		}
		if got, ok := c.replay(request, flight.answer); ok {
			return got.accepted(), nil
		}
	}
}

func (c *Caller) board(key string) (_ *flight, isFirst bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if other, ok := c.flights[key]; ok {
		return other, false
	}
	first := &flight{done: make(chan struct{}), abandoned: true}
	c.flights[key] = first
	return first, true
}

func (c *Caller) lead(ctx context.Context, key string, flight *flight, request *Request) (Answer, error) {
	defer func() {
		c.mu.Lock()
		delete(c.flights, key)
		c.mu.Unlock()
		close(flight.done)
	}()
	got, err := c.readOrCall(ctx, key, request)
	flight.answer, flight.err, flight.abandoned = got.raw, err, err != nil && ctx.Err() != nil
	return got.accepted(), err
}

func (c *Caller) readOrCall(ctx context.Context, key string, request *Request) (outcome, error) {
	if !c.options.Refresh {
		stored, err := c.options.Cache.Cached(ctx, key)
		if err != nil {
			return outcome{}, c.fail(ctx, Stopf("cannot read the cache: %v", err))
		}
		if answer := new(Answer); stored != nil && value.Unmarshal(stored, answer) == nil {
			if got, ok := c.replay(request, c.Secrets().answer(*answer)); ok {
				return got, nil
			}
		}
	}
	got, err := c.retry(ctx, request)
	if err != nil {
		return got, err
	}
	stored, err := value.Marshal(got.raw)
	if err == nil {
		err = c.options.Cache.PutCached(context.WithoutCancel(ctx), key, stored)
	}
	if err != nil {
		// This answer is paid for, so it is handed on; no other is bought only to be lost.
		c.halt(&Stop{Reason: "cannot write to the cache: " + err.Error()})
	}
	return got, nil
}

// replay offers an earlier answer to a request, which may since have become stricter.
func (c *Caller) replay(request *Request, answer Answer) (outcome, bool) {
	answer.Call.Cached = true
	got, err := c.accept(request, answer)
	return got, err == nil
}
