package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/task"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// generator makes one call of the task.
type generator func(ctx context.Context, frame *plan.Frame, terms call.Terms) (call.Answer, error)

// ErrNeedsTemporal is the error for a `workflow` task outside Temporal.
var ErrNeedsTemporal = errors.New("a `workflow` task runs as a child workflow: run the spec with --temporal ADDRESS")

// newGenerator returns nil for a task that makes no call.
func (x *Executor) newGenerator(ctx context.Context) (generator, error) {
	switch t := x.plan.Task; {
	case !x.taskCallsOut():
		return nil, nil
	case t.Chat != nil:
		return x.chatGenerator(ctx)
	case t.HTTP != nil:
		return x.httpGenerator(ctx)
	case t.Command != nil:
		program := x.openProgram(t.Command, t.Schema != nil)
		return func(ctx context.Context, frame *plan.Frame, terms call.Terms) (call.Answer, error) {
			request, err := frame.Request()
			if err != nil {
				return call.Answer{}, err
			}
			terms.Accept = x.acceptBySchema()
			return program.Call(ctx, terms, request)
		}, nil
	case t.Workflow != nil:
		return nil, ErrNeedsTemporal
	}
	return x.funcGenerator()
}

func (x *Executor) chatGenerator(ctx context.Context) (generator, error) {
	chat := x.plan.Task.Chat
	m, err := x.openModel(ctx, chat.Model)
	if err != nil {
		return nil, err
	}
	var accept call.Accept
	if x.plan.Task.Schema != nil {
		accept = model.JSON(x.checkOutput)
	}
	return func(ctx context.Context, frame *plan.Frame, terms call.Terms) (call.Answer, error) {
		request, err := chat.Render(ctx, frame)
		if err != nil {
			return call.Answer{}, err
		}
		terms.Accept = accept
		return m.Chat(ctx, terms, request)
	}, nil
}

func (x *Executor) httpGenerator(ctx context.Context) (generator, error) {
	endpoint := x.plan.Task.HTTP
	if err := endpoint.FindError(ctx, x.connectionVars(ctx), errUnset); err != nil {
		return nil, err
	}
	x.hideEncoded(ctx, endpoint.Headers())
	return func(ctx context.Context, frame *plan.Frame, terms call.Terms) (call.Answer, error) {
		frame.Env = x.env
		request, err := endpoint.Render(ctx, frame)
		if err != nil {
			return call.Answer{}, errors.New(x.caller.Secrets().Message(err.Error()))
		}
		terms.Accept = func(answer call.Answer) (any, error) {
			output, err := endpoint.Output(ctx, frame, answer.Output)
			if err != nil {
				return nil, err
			}
			return output, x.checkOutput(output)
		}
		return task.HTTP(ctx, x.caller, terms, request)
	}, nil
}

func (x *Executor) funcGenerator() (generator, error) {
	name := x.plan.Task.Func
	run := x.machine.Funcs[name]
	if run == nil {
		return nil, fmt.Errorf("the task is the Go function `%s`, which this program has not registered: run the spec from the program that does", name)
	}
	return func(ctx context.Context, frame *plan.Frame, terms call.Terms) (call.Answer, error) {
		sent, err := frame.Request()
		if err != nil {
			return call.Answer{}, err
		}
		terms.Accept = x.acceptBySchema()
		return task.Func(ctx, x.caller, terms, name, sent, func(ctx context.Context) (any, error) {
			// The function gets a copy, so that what it changes cannot reach the scorers.
			copied, err := value.From(sent)
			if err != nil {
				return nil, err
			}
			parts, _ := copied.(map[string]any)
			request := Request{Generation: terms.Repeat.Generation}
			request.Input, _ = parts["input"].(map[string]any)
			request.Params, _ = parts["params"].(map[string]any)
			return run(ctx, request)
		})
	}, nil
}

func (x *Executor) acceptBySchema() call.Accept {
	return func(answer call.Answer) (any, error) { return answer.Output, x.checkOutput(answer.Output) }
}

func (x *Executor) checkOutput(output any) error {
	if !value.IsFinite(output) {
		return fmt.Errorf("the output %w", errNotFinite)
	}
	if schema := x.plan.Task.Schema; schema != nil {
		if err := schema.Check(output); err != nil {
			return fmt.Errorf("the output does not match output_schema: %w", err)
		}
	}
	return nil
}

// recorded reads an output from the record. Text that does not fit output_schema is parsed as JSON, as a model's reply is.
func (x *Executor) recorded(ctx context.Context, frame *plan.Frame) (any, error) {
	output, err := x.plan.Task.Recorded.Eval(ctx, frame)
	if err != nil {
		return nil, err
	}
	err = x.checkOutput(output)
	if text, isText := output.(string); isText && err != nil {
		if parsed, notJSON := value.Decode([]byte(text)); notJSON == nil {
			return parsed, x.checkOutput(parsed)
		}
	}
	return output, err
}

// generate makes one output. A failure is in the generation; the error is one that stops the run.
func (x *Executor) generate(ctx context.Context, frame *plan.Frame, index int) (result.Generation, error) {
	if x.task == nil {
		output, err := x.recorded(ctx, frame)
		if err != nil {
			return result.Generation{Error: err.Error()}, interruption(ctx, err)
		}
		return result.Generation{Output: output}, nil
	}
	answer, err := x.task(ctx, frame, call.Terms{Policy: x.plan.Task.Policy, Repeat: call.Repeat{Generation: index}, Turns: x.taskTurns})
	generation := result.Generation{Output: answer.Output, Call: &answer.Call}
	if err != nil {
		generation.Error = err.Error()
	}
	return generation, interruption(ctx, err)
}

// interruption returns err if it ends the run, and nil if it is the failure of one output or score.
func interruption(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case call.IsStop(err):
		return err
	}
	return nil
}
