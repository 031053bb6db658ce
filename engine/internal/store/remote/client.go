package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

type client struct {
	base, shown, key string
	http             *http.Client
	// reached is set once the server has answered.
	reached atomic.Bool
	// open ends with Close, and the locks with it.
	open  context.Context
	close context.CancelFunc
}

// Open returns the store of the `evalspec serve` at address. It makes no call until it is used.
func Open(address, key string) (store.Store, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the store's address is not a URL such as http://localhost:8080")
	}
	c := &client{base: strings.TrimSuffix(address, "/") + BasePath, shown: parsed.Redacted(), key: key, http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 128, IdleConnTimeout: time.Minute, ResponseHeaderTimeout: callTimeout,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

func (c *client) Close() error {
	c.close()
	c.http.CloseIdleConnections()
	return nil
}

func ask[T any](ctx context.Context, c *client, name string, args arguments) (answer T, err error) {
	body, err := c.call(ctx, name, args, nil)
	if err == nil {
		err = value.Unmarshal(body, &answer)
	}
	return answer, err
}

func (c *client) tell(ctx context.Context, name string, args arguments, data []byte) error {
	_, err := c.call(ctx, name, args, data)
	return err
}

func (c *client) PutRun(ctx context.Context, run *result.Run) error {
	stamps, err := ask[[2]time.Time](ctx, c, "put-run", arguments{Run: run})
	if err == nil {
		run.CreatedAt, run.UpdatedAt = stamps[0], stamps[1]
	}
	return err
}

func (c *client) Run(ctx context.Context, id string) (*result.Run, error) {
	run, err := ask[*result.Run](ctx, c, "run", arguments{Owner: id})
	if err != nil {
		return nil, fmt.Errorf("run %q: %w", id, err)
	}
	return run, nil
}

func (c *client) Runs(ctx context.Context, query store.RunQuery) ([]*result.Run, error) {
	return ask[[]*result.Run](ctx, c, "runs", arguments{Runs: query})
}

func (c *client) PutInputs(ctx context.Context, runID string, inputs []result.Input) error {
	var data []byte
	for _, input := range inputs {
		data = appendInput(data, input)
	}
	return c.tell(ctx, "put-inputs", arguments{Owner: runID}, data)
}

func (c *client) PutRecords(ctx context.Context, runID string, records []*result.Record) (err error) {
	var data []byte
	var encoder codec.Encoder
	for _, record := range records {
		if data, err = appendRecord(data, &encoder, *record, false, true); err != nil {
			return fmt.Errorf("%w record %d: %w", store.ErrInvalid, record.Index, err)
		}
	}
	return c.tell(ctx, "put-records", arguments{Owner: runID}, data)
}

// pages yields the items of one page after another. advance moves the query past an item.
func pages[T any](ctx context.Context, c *client, name string, args arguments,
	read func([]byte) ([]T, error), advance func(*store.RecordQuery, T),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for args, full := args, true; full; {
			var items []T
			page, err := c.call(ctx, name, args, nil)
			if err == nil {
				items, err = read(page)
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if advance(&args.Records, item); !yield(item, nil) {
					return
				}
			}
			full = len(page) >= pageBytes
		}
	}
}

func (c *client) Inputs(ctx context.Context, runID string, within store.Range) iter.Seq2[result.Input, error] {
	return pages(ctx, c, "inputs", arguments{Owner: runID, Records: store.RecordQuery{Range: within}}, readInputs,
		func(query *store.RecordQuery, input result.Input) { query.From = input.Index + 1 })
}

func (c *client) Records(ctx context.Context, runID string, query store.RecordQuery) iter.Seq2[*result.Record, error] {
	return pages(ctx, c, "records", arguments{Owner: runID, Records: query}, readRecords,
		func(query *store.RecordQuery, record *result.Record) {
			if query.AfterRevision != nil {
				query.AfterRevision = new(record.Revision)
			} else {
				query.From = record.Index + 1
			}
		})
}

func (c *client) Progress(ctx context.Context, runID string) (int, error) {
	return ask[int](ctx, c, "progress", arguments{Owner: runID})
}

func (c *client) PutNote(ctx context.Context, owner, key string, note []byte) error {
	return c.tell(ctx, "put-note", arguments{Owner: owner, Key: key}, optional(note))
}

func (c *client) Note(ctx context.Context, owner, key string) ([]byte, error) {
	note, err := c.call(ctx, "note", arguments{Owner: owner, Key: key}, nil)
	return fromOptional(note), err
}

func (c *client) PutCached(ctx context.Context, key string, answer []byte) error {
	return c.tell(ctx, "put-cached", arguments{Key: key}, answer)
}

func (c *client) Cached(ctx context.Context, key string) ([]byte, error) {
	answer, err := c.call(ctx, "cached", arguments{Key: key}, nil)
	return fromOptional(answer), err
}

func (c *client) Add(ctx context.Context, owner, requestID string, deltas map[string]float64) (map[string]float64, error) {
	return ask[map[string]float64](ctx, c, "add", arguments{Owner: owner, Key: requestID, Deltas: deltas})
}

func (c *client) Locked(ctx context.Context, runID string) (bool, error) {
	return ask[bool](ctx, c, "locked", arguments{Owner: runID})
}
