package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Endpoint serves one method of a store at BasePath plus its name.
type Endpoint struct {
	Name   string
	Writes bool
	answer func(*call) ([]byte, error)
}

type call struct {
	arguments
	ctx   context.Context
	store store.Store
	data  []byte
	w     http.ResponseWriter
}

var errMalformed = fmt.Errorf("%w request: it is not in the store's encoding; use the same version of evalspec on both sides", store.ErrInvalid)

// Serve answers a call. On an error it has written nothing. A lock is held until ctx ends.
func (e Endpoint) Serve(ctx context.Context, s store.Store, w http.ResponseWriter, body []byte) error {
	c := &call{ctx: ctx, store: s, w: w}
	header, data, err := codec.CutFrame(body)
	if err != nil || value.Unmarshal(header, &c.arguments) != nil {
		return errMalformed
	}
	c.ctx, c.data = store.Guarded(ctx, c.Guards...), data
	w.Header().Set("Content-Type", "application/octet-stream")
	answer, err := e.answer(c)
	if err == nil {
		_, _ = w.Write(answer) // a client that has left will ask again
	}
	return err
}

// Endpoints lists them all.
func Endpoints() []Endpoint {
	return []Endpoint{
		{"put-run", true, (*call).putRun},
		{"run", false, func(c *call) ([]byte, error) {
			run, err := c.store.Run(c.ctx, c.Owner)
			return marshal(run, withoutID(err))
		}},
		{"runs", false, func(c *call) ([]byte, error) { return marshal(c.store.Runs(c.ctx, c.Runs)) }},
		{"put-inputs", true, (*call).putInputs},
		{"inputs", false, (*call).inputs},
		{"put-records", true, (*call).putRecords},
		{"records", false, (*call).records},
		{"progress", false, func(c *call) ([]byte, error) { return marshal(c.store.Progress(c.ctx, c.Owner)) }},
		{"put-note", true, func(c *call) ([]byte, error) {
			return nil, c.store.PutNote(c.ctx, c.Owner, c.Key, fromOptional(c.data))
		}},
		{"note", false, func(c *call) ([]byte, error) {
			note, err := c.store.Note(c.ctx, c.Owner, c.Key)
			return optional(note), err
		}},
		{"put-cached", true, func(c *call) ([]byte, error) { return nil, c.store.PutCached(c.ctx, c.Key, c.data) }},
		{"cached", false, func(c *call) ([]byte, error) {
			answer, err := c.store.Cached(c.ctx, c.Key)
			return optional(answer), err
		}},
		{"add", true, func(c *call) ([]byte, error) { return marshal(c.store.Add(c.ctx, c.Owner, c.Key, c.Deltas)) }},
		{"lock", true, (*call).lock},
		{"locked", false, func(c *call) ([]byte, error) { return marshal(c.store.Locked(c.ctx, c.Owner)) }},
	}
}

func marshal[T any](v T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return value.Marshal(v)
}

// withoutID drops the run's id from an error, since a server echoes nothing. The client puts it back.
func withoutID(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func (c *call) putRun() ([]byte, error) {
	if c.Run == nil {
		return nil, errMalformed
	}
	err := c.store.PutRun(c.ctx, c.Run)
	return marshal([2]time.Time{c.Run.CreatedAt, c.Run.UpdatedAt}, err)
}

func (c *call) putInputs() ([]byte, error) {
	inputs, err := readInputs(c.data)
	if err != nil || slices.ContainsFunc(inputs, func(input result.Input) bool { return !input.JSON.IsValid() }) {
		return nil, errMalformed
	}
	return nil, c.store.PutInputs(c.ctx, c.Owner, inputs)
}

func (c *call) putRecords() ([]byte, error) {
	records, err := readRecords(c.data)
	if err != nil {
		return nil, errMalformed
	}
	for _, record := range records {
		record.Input = nil // only the stored input can be quoted
	}
	return nil, c.store.PutRecords(c.ctx, c.Owner, records)
}

func (c *call) inputs() (page []byte, _ error) {
	for input, err := range c.store.Inputs(c.ctx, c.Owner, c.Records.Range) {
		if page = appendInput(page, input); err != nil || len(page) >= pageBytes {
			return page, err
		}
	}
	return page, nil
}

func (c *call) records() (page []byte, _ error) {
	var encoder codec.Encoder
	c.Records.Borrowed = true
	for record, err := range c.store.Records(c.ctx, c.Owner, c.Records) {
		if err == nil {
			page, err = appendRecord(page, &encoder, *record, !c.Records.ScoresOnly, !c.Records.ScoresOnly)
		}
		if err != nil || len(page) >= pageBytes {
			return page, err
		}
	}
	return page, nil
}

// lock holds a run's lock for as long as the client keeps the connection, so a killed client releases it.
func (c *call) lock() ([]byte, error) {
	unlock, err := c.store.Lock(c.ctx, c.Owner)
	if err != nil {
		return nil, withoutID(err)
	}
	defer unlock()
	for {
		// The ticks keep a proxy from closing a connection that looks idle.
		if _, err := io.WriteString(c.w, "."); err != nil || http.NewResponseController(c.w).Flush() != nil {
			return nil, nil
		}
		select {
		case <-c.ctx.Done():
			return nil, nil
		case <-time.After(20 * time.Second):
		}
	}
}
