package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	callTimeout = 2 * time.Minute
	// patience outlasts a restart of a server that has answered before.
	patience = time.Minute
	// firstTries keeps a mistyped address from costing that much.
	firstTries = 3
)

// refusal is a server's error. It matches the store's error of the same meaning.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) Is(target error) bool {
	for known, status := range Statuses() {
		if status == r.status {
			return known == target
		}
	}
	return false
}

func (c *client) call(ctx context.Context, name string, args arguments, data []byte) ([]byte, error) {
	args.Guards = store.GuardsOf(ctx)
	return retry(ctx, c, func() ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		body, err := c.send(ctx, name, args, data)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		return io.ReadAll(body)
	})
}

func retry[T any](ctx context.Context, c *client, attempt func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 50*time.Millisecond, 3*time.Second
	options := []backoff.RetryOption{backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience)}
	if !c.reached.Load() {
		options = append(options, backoff.WithMaxTries(firstTries))
	}
	answer, err := backoff.Retry(ctx, attempt, options...)
	if _, refused := errors.AsType[*refusal](err); err != nil && !refused {
		err = fmt.Errorf("cannot use the store at %s: %w", c.shown, err)
	}
	return answer, err
}

// send makes one attempt, and marks the errors that another would not mend.
func (c *client) send(ctx context.Context, name string, args arguments, data []byte) (io.ReadCloser, error) {
	header, err := value.Marshal(args)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+name, bytes.NewReader(append(codec.AppendFrame(nil, header), data...)))
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	status, ours := response.StatusCode, response.Header.Get(Header) == Version
	if status == http.StatusOK && ours {
		c.reached.Store(true)
		return response.Body, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
	var answer studio.ErrorResponse
	switch {
	case !ours || value.Unmarshal(text, &answer) != nil:
		err = fmt.Errorf("it answered with status %d, and not as `evalspec serve` does; check the address", status)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err = errors.New(answer.Detail.Message)
	default:
		err = &refusal{status, answer.Detail.Message}
	}
	if status < http.StatusInternalServerError && status != http.StatusRequestTimeout || status == http.StatusInsufficientStorage {
		err = backoff.Permanent(err)
	}
	return nil, err
}

// Lock holds a connection open, and opens another if that one breaks.
func (c *client) Lock(ctx context.Context, runID string) (func(), error) {
	holding, release := context.WithCancel(c.open)
	connect := func() (io.ReadCloser, error) {
		return retry(holding, c, func() (io.ReadCloser, error) { return c.send(holding, "lock", arguments{Owner: runID}, nil) })
	}
	defer context.AfterFunc(ctx, release)()
	connection, err := connect()
	if err != nil {
		release()
		return nil, fmt.Errorf("run %s: %w", runID, err)
	}
	go func() {
		for err := error(nil); err == nil; connection, err = connect() {
			_, _ = io.Copy(io.Discard, connection)
			connection.Close()
		}
	}()
	return release, nil
}
