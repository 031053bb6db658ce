package run

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
)

// scoring gives one generation its scores.
type scoring struct {
	*Executor
	ctx   context.Context
	frame *plan.Frame
	index int
	// paid has the scores of an earlier attempt; those that cost a call are not asked for again.
	paid []result.Score
	// pending has the current evaluator's calls, which run together.
	pending []pendingCall
}

type pendingCall struct {
	position, repeat int
	call             scoringCall
}

// score runs every evaluator, in order. A failure is an error score; the error is one that stops the run.
func (x *Executor) score(ctx context.Context, frame *plan.Frame, index int, paid []result.Score) (interrupted error) {
	s := scoring{Executor: x, ctx: ctx, frame: frame, index: index, paid: paid}
	frame.Generation.Scores = make([]result.Score, 0, len(x.plan.Evaluators))
	for i := range x.plan.Evaluators {
		if err := s.evaluate(i); err != nil {
			interrupted = err
		}
	}
	if ctx.Err() != nil && frame.Generation.HasErrors() {
		return context.Cause(ctx)
	}
	return interrupted
}

func (s *scoring) emit(score result.Score) {
	s.frame.Generation.Scores = append(s.frame.Generation.Scores, score)
}

func (s *scoring) evaluate(index int) error {
	e := s.plan.Evaluators[index]
	if e.When != nil && !e.WhenPerItem && !s.applies(index, 0, s.frame) {
		return nil
	}
	if e.ForEach == nil {
		s.scoreItem(index, 0, s.frame)
		return s.makeCalls(index)
	}
	items, err := e.Items(s.ctx, s.frame)
	if err == nil && len(items) > e.MaxItems {
		err = fmt.Errorf("for_each has %d items, more than its bound of %d; raise max_items", len(items), e.MaxItems)
	}
	if err != nil {
		s.emit(result.Score{Evaluator: index, Error: err.Error()})
		return nil
	}
	for i, item := range items {
		if vars := e.ItemVars(s.frame, i, item); !e.WhenPerItem || s.applies(index, i, vars) {
			s.scoreItem(index, i, vars)
		}
	}
	return s.makeCalls(index)
}

// applies asks `when`, and emits the skip or the error if the answer is not yes.
func (s *scoring) applies(index, item int, vars dsl.Vars) bool {
	applies, err := s.plan.Evaluators[index].Applies(s.ctx, vars)
	switch {
	case err != nil:
		s.emit(result.Score{Evaluator: index, Item: item, Error: err.Error()})
	case !applies:
		s.emit(result.Score{Evaluator: index, Item: item, Skipped: true})
	}
	return applies
}

func (s *scoring) scoreItem(index, item int, vars dsl.Vars) {
	e, declared := s.plan.Evaluators[index], &s.plan.Run.Evaluators[index]
	for repeat := range e.Repeats {
		if score := s.alreadyPaid(index, item, repeat); score != nil {
			s.emit(*score)
			continue
		}
		score := result.Score{Evaluator: index, Item: item}
		err := describe(s.ctx, &score, e, vars)
		switch {
		case err != nil:
		case e.CallsOut():
			var pending scoringCall
			if pending, err = s.callers[index](s.ctx, s.frame, vars); err == nil {
				s.pending = append(s.pending, pendingCall{len(s.frame.Generation.Scores), repeat, pending})
			}
		default:
			var v any
			if v, err = e.Compute(s.ctx, vars); err == nil {
				err = settle(&score, v, declared)
			}
		}
		if err != nil {
			fail(&score, err)
		}
		s.emit(score)
	}
}

func (s *scoring) alreadyPaid(index, item, repeat int) *result.Score {
	if len(s.paid) == 0 || s.callers[index] == nil {
		return nil
	}
	for i := range s.paid {
		if score := &s.paid[i]; score.Evaluator == index && score.Item == item {
			if repeat--; repeat < 0 && score.Error == "" && !score.Skipped {
				return score
			} else if repeat < 0 {
				break
			}
		}
	}
	return nil
}

// makeCalls fills in the scores that wait for a call.
func (s *scoring) makeCalls(index int) error {
	if len(s.pending) == 0 {
		return nil
	}
	x, ctx, generation, scores := s.Executor, s.ctx, s.index, s.frame.Generation.Scores
	var group errgroup.Group
	for _, pending := range s.pending {
		group.Go(func() error {
			repeat := call.Repeat{Generation: generation, Index: pending.repeat}
			return x.callForScore(ctx, &scores[pending.position], pending.call, repeat)
		})
	}
	s.pending = nil
	if err := group.Wait(); err != nil {
		return fmt.Errorf("evaluator %s: %w", x.plan.Evaluators[index].Name, err)
	}
	return nil
}

func (x *Executor) callForScore(ctx context.Context, score *result.Score, ask scoringCall, repeat call.Repeat) error {
	index := score.Evaluator
	answer, err := ask(ctx, call.Terms{Policy: x.plan.Evaluators[index].Policy, Repeat: repeat, Turns: x.evaluatorTurns[index]})
	if score.Call = &answer.Call; err == nil {
		err = settle(score, answer.Output, &x.plan.Run.Evaluators[index])
	}
	if err != nil {
		fail(score, err)
	}
	return interruption(ctx, err)
}
