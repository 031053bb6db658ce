package dsl

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	timeLimit = 3 * time.Second
	// timePerLazyItem is added for each item of the longest List read, as a run's records come from disk.
	timePerLazyItem = time.Millisecond
	maxHeldBytes    = 256 << 20
	maxTextBytes    = 32 << 20
	itemBytes       = 48 // of an item in a list, with its share of the list's growth
	fieldBytes      = 128
	// A step is an item of a loop, or bytesPerStep of text.
	stepsPerCheck = 256
	bytesPerStep  = 64
)

var (
	errTooSlow = errors.New("the expression ran for too long and was stopped")
	errTooBig  = errors.New("the expression builds too much data and was stopped")
)

// frame is the state of one evaluation.
type frame struct {
	ctx   context.Context
	vars  Vars
	stack []any // the local variables, then the arguments of the calls under way

	steps     int
	held      int
	started   time.Time // at the first check, so that a short evaluation never reads the clock
	extraTime time.Duration
	stopped   error // unlike other errors, `||`, `&&` and loops cannot outweigh it
}

var frames = sync.Pool{New: func() any { return new(frame) }}

// evaluate runs a node to users' JSON.
func evaluate(ctx context.Context, vars Vars, n *node, locals int) (result any, err error) {
	f := frames.Get().(*frame)
	f.ctx, f.vars, f.stack = ctx, vars, append(f.stack, make([]any, locals)...)
	defer func() {
		if cause := recover(); cause != nil { // a function's bug fails one score, not the run
			result, err = nil, fmt.Errorf("internal error in the expression: %v", cause)
		}
		clear(f.stack[:cap(f.stack)])
		*f = frame{stack: f.stack[:0]}
		frames.Put(f)
	}()
	if result, err = n.eval(f); err == nil {
		f.held = 0
		result, _, err = f.plain(result)
	}
	if f.stopped != nil {
		err = f.stopped
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// spend counts work, and now and then looks at the clock and the context.
func (f *frame) spend(steps int) error {
	if f.steps += steps; f.steps < stepsPerCheck {
		return nil
	}
	return f.check()
}

func (f *frame) check() error {
	switch {
	case f.stopped != nil:
	case f.ctx.Err() != nil:
		f.stopped = context.Cause(f.ctx)
	case f.started.IsZero():
		f.started, f.steps = time.Now(), 0
	case time.Since(f.started) > timeLimit+f.extraTime:
		f.stopped = errTooSlow
	default:
		f.steps = 0
	}
	return f.stopped
}

// hold counts memory, before it is allocated where the size can be known.
func (f *frame) hold(bytes int) error {
	if f.held += bytes; f.held > maxHeldBytes {
		return f.tooBig()
	}
	return f.spend(bytes / bytesPerStep)
}

// holdText is hold for one string. Its limit is lower, as a function may need many times its size.
func (f *frame) holdText(bytes int) error {
	if bytes > maxTextBytes {
		return f.tooBig()
	}
	return f.hold(bytes)
}

func (f *frame) tooBig() error {
	f.stopped, f.steps = errTooBig, stepsPerCheck
	return f.stopped
}

func (f *frame) allowFor(list List) {
	switch list.(type) {
	case texts, celTexts, values:
	default:
		f.extraTime = max(f.extraTime, time.Duration(list.Len())*timePerLazyItem)
	}
}
