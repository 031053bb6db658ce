package task

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// Func calls Go code, which returns any value with a JSON form. The name and the input identify
// the call in the cache. A panic is an error, and code that ignores its context is left behind at the timeout.
func Func(ctx context.Context, caller *call.Caller, terms call.Terms, name string, input any, run func(context.Context) (any, error)) (call.Answer, error) {
	request := call.Request{Terms: terms, Attempt: func(ctx context.Context) (call.Answer, error) {
		output, err := guarded(ctx, run)
		if err != nil {
			return call.Answer{}, fmt.Errorf("%s: %w", name, err)
		}
		return call.Answer{Output: output}, nil
	}}
	if terms.Policy.Cache {
		encoded, err := value.Encode(input)
		if err != nil {
			return call.Answer{}, err
		}
		request.Identity = [][]byte{[]byte("func"), []byte(name), encoded}
	}
	return caller.Do(ctx, request)
}

func guarded(ctx context.Context, run func(context.Context) (any, error)) (any, error) {
	var output any
	done := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() {
			if cause := recover(); cause != nil {
				err = call.Final(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
			done <- err
		}()
		output, err = asValue(run(ctx))
	}()
	select {
	case err := <-done:
		return output, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

var errGoexit = call.Final(errors.New("its goroutine ended without a result"))

func asValue(output any, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	if output, err = value.From(output); err != nil {
		return nil, call.Final(fmt.Errorf("its result has no JSON form: %w", err))
	}
	return output, nil
}
