package call

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/evalspec/evalspec/engine/result"
)

// longestWait is the longest Retry-After that a run sits through.
const longestWait = 5 * time.Minute

// retry makes the attempts. The usage that it returns is that of all the replies that were paid for.
func (c *Caller) retry(ctx context.Context, request *Request) (outcome, error) {
	waiting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.halted, func() { cancel(context.Cause(c.halted)) })()

	delays := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 30 * time.Second}
	reachedBefore := request.Gate.timesReached()
	var paid *result.Call
	for attempts := 1; ; attempts++ {
		answer, err := c.attempt(ctx, waiting, request)
		if paid != nil {
			answer.Call = afterPaying(answer.Call, *paid)
		}
		got := outcome{raw: answer, output: answer.Output}
		if err == nil {
			if got, err = c.accept(request, answer); err == nil {
				return got, nil
			}
		}
		if wasAnswered(answer.Call) {
			paid = new(answer.Call)
		}

		fault := faultOf(err)
		switch {
		case ctx.Err() != nil || IsStop(err) || fault.final:
		case attempts >= request.Policy.Attempts:
			err = exhausted(err, attempts, fault.unreachable && request.Gate.timesReached() == reachedBefore)
		case fault.unusable:
			continue
		default:
			if err = sleep(waiting, max(delays.NextBackOff(), fault.wait)); err == nil {
				continue
			}
		}
		return got, c.fail(ctx, err)
	}
}

// wasAnswered reports whether a model replied, which it charges for even if the reply is of no use.
func wasAnswered(call result.Call) bool { return call.Model != "" }

func afterPaying(call, earlier result.Call) result.Call {
	if !wasAnswered(call) {
		return earlier
	}
	return withUsageOf(call, earlier)
}

func exhausted(err error, attempts int, neverReached bool) error {
	if attempts > 1 {
		err = fmt.Errorf("after %d attempts: %w", attempts, err)
	}
	if neverReached {
		return Stopf("%v; check the address, and that the server is running", err)
	}
	return err
}

// attempt waits for its turn under waiting, which a halt ends, and then calls under ctx, which it does not.
func (c *Caller) attempt(ctx, waiting context.Context, request *Request) (answer Answer, err error) {
	if turns := request.Turns; turns != nil {
		if err := turns.take(waiting); err != nil {
			return Answer{}, err
		}
		defer func() {
			if stop, isStop := errors.AsType[*Stop](err); isStop {
				c.halt(stop) // before the next in line can start
			}
			turns.giveBack()
		}()
	}
	if gate := request.Gate; gate != nil {
		if err := gate.enter(waiting, request.Estimate); err != nil {
			return Answer{}, err
		}
		defer func() { gate.leave(request.Estimate, answer.Call, err) }()
	}
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	}
	if stop := context.Cause(c.halted); stop != nil {
		return Answer{}, stop
	}
	if budget := c.options.Budget; budget != nil && request.Estimate != nil {
		if err := budget.Reserve(waiting, *request.Estimate); err != nil {
			return Answer{}, err
		}
		defer func() { c.settle(ctx, *request.Estimate, answer.Call) }()
		if err := request.Gate.awaitPause(waiting); err != nil { // one may have begun during the budget's wait
			return Answer{}, err
		}
	}
	answer, err = timed(ctx, request)
	if wait := faultOf(err).wait; wait <= longestWait {
		request.Gate.pause(wait)
	} else {
		err = Stopf("%v; the server asks for a wait of %v, so resume the run after that", err, wait.Round(time.Second))
	}
	return c.Secrets().answer(answer), err
}

func (c *Caller) settle(ctx context.Context, estimate Usage, call result.Call) {
	var reply *result.Call
	if wasAnswered(call) {
		reply = &call
	}
	if err := c.options.Budget.Settle(context.WithoutCancel(ctx), estimate, reply); err != nil {
		c.halt(&Stop{Reason: "cannot keep count of the budget: " + err.Error()})
	}
}

func timed(ctx context.Context, request *Request) (Answer, error) {
	timeout := request.Policy.Timeout
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	start := time.Now()
	answer, err := request.Attempt(ctx)
	if answer.Call.LatencyMS == 0 { // otherwise the call was made, and timed, elsewhere
		answer.Call.LatencyMS = float64(time.Since(start).Microseconds()) / 1000
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && !IsStop(err) {
		err = fmt.Errorf("timed out after %v: %w", timeout, err)
	}
	return answer, err
}
