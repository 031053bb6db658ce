// Package call holds what everything that calls out shares: timeouts, retries, the cache,
// the budget, rate limits and the scrubbing of secrets.
package call

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/evalspec/evalspec/engine/result"
)

// Policy says how hard a call is tried.
type Policy struct {
	// Timeout bounds each attempt, without its wait for a turn. 0 is no bound.
	Timeout time.Duration
	// Attempts counts the first try too. Less than 1 is 1.
	Attempts int
	Cache    bool
}

// Repeat tells apart identical requests that are meant to be answered separately.
type Repeat struct {
	Generation int
	// Index counts an evaluator's repeated scores of one generation.
	Index int
}

// Answer is what a call gave. Beside an error it holds what is known of the failed call.
type Answer struct {
	Output any         `json:"output"`
	Call   result.Call `json:"call"`
}

// Accept turns an answer into the output that its caller wants, or says why it is of no use.
// A refused answer is asked for again and never cached. Accept may run more than once for an answer.
type Accept func(Answer) (any, error)

// Terms are what a caller chooses for any kind of call.
type Terms struct {
	Policy Policy
	Repeat Repeat
	// Turns is optional.
	Turns Turns
	// Accept is optional.
	Accept Accept
}

// Request is one call, as a model, a task or a judge describes it.
type Request struct {
	Terms
	// Identity is all that decides the answer. Only its hash is kept.
	Identity [][]byte
	// Gate is optional.
	Gate *Gate
	// Estimate is set for a model call, which is what the budget counts.
	Estimate *Usage
	// Attempt tries once. Its error is retried unless it is Final or a Stop.
	// If a reply was paid for, its usage comes back beside the error.
	Attempt func(ctx context.Context) (Answer, error)
}

// Options are the parts of a Caller. Each is optional.
type Options struct {
	Cache Cache
	// Refresh reads nothing from the cache, and still writes to it.
	Refresh bool
	Budget  Budget
	Secrets *Secrets
	// Limiter makes an endpoint's limiter. The default is NewLimiter, which knows only this process.
	Limiter func(endpoint string, rate Rate) Limiter
}

// Caller makes the calls of one command. After the first Stop it starts no other call and
// ends all waits with that Stop, while the calls in flight finish and are cached.
type Caller struct {
	options Options
	halted  context.Context
	halt    context.CancelCauseFunc

	mu      sync.Mutex
	gates   map[string]*Gate
	flights map[string]*flight
}

// New returns a Caller. It is cheap, and holds nothing that needs closing.
func New(options Options) *Caller {
	if options.Secrets == nil {
		options.Secrets = new(Secrets)
	}
	if options.Limiter == nil {
		options.Limiter = func(_ string, rate Rate) Limiter { return NewLimiter(rate) }
	}
	c := &Caller{options: options, gates: map[string]*Gate{}, flights: map[string]*flight{}}
	c.halted, c.halt = context.WithCancelCause(context.Background())
	return c
}

// Secrets returns the values that are scrubbed from all that comes back.
func (c *Caller) Secrets() *Secrets { return c.options.Secrets }

// Halt stops the Caller for a reason from outside, as a Stop of its own would.
func (c *Caller) Halt(stop *Stop) { c.halt(stop) }

// Do makes a call. Its error is a *Stop, the cause of ctx, or else the failure of this call alone.
func (c *Caller) Do(ctx context.Context, request Request) (Answer, error) {
	if request.Policy.Cache && c.options.Cache != nil {
		return c.once(ctx, &request)
	}
	got, err := c.retry(ctx, &request)
	return got.accepted(), err
}

// outcome is an answer as it came, which is what the cache keeps, with what Accept made of it.
type outcome struct {
	raw    Answer
	output any
}

func (o outcome) accepted() Answer { return Answer{Output: o.output, Call: o.raw.Call} }

func (c *Caller) accept(request *Request, answer Answer) (outcome, error) {
	got := outcome{raw: answer, output: answer.Output}
	if request.Accept == nil {
		return got, nil
	}
	output, err := request.Accept(answer)
	if err != nil {
		return got, c.unusable(answer, err)
	}
	got.output = output
	return got, nil
}

// fail scrubs an error on its way out, and halts the Caller if it is a Stop.
func (c *Caller) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	message := c.Secrets().Message(err.Error())
	if !IsStop(err) {
		return errors.New(message)
	}
	stop := &Stop{Reason: message}
	c.halt(stop)
	return stop
}

// Sum adds up the calls behind one result. A count or cost that either lacks is unknown.
func Sum(first, second result.Call) result.Call {
	sum := withUsageOf(second, first)
	sum.LatencyMS += first.LatencyMS
	sum.Cached = first.Cached && second.Cached
	return sum
}

func withUsageOf(call, other result.Call) result.Call {
	call.InputTokens = add(call.InputTokens, other.InputTokens)
	call.OutputTokens = add(call.OutputTokens, other.OutputTokens)
	call.Cost = add(call.Cost, other.Cost)
	return call
}

func add[T int64 | float64](a, b *T) *T {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
