// Package run carries out a plan. One function generates and one scores: the local runner, a Temporal
// activity, rescore, test and the optimizer all come through them.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/task"
)

// Request is what a task is given.
type Request struct {
	Input  map[string]any
	Params map[string]any
	// Generation counts a record's outputs, from 0.
	Generation int
}

// Func is a task written in Go. It returns any value that has a JSON form.
type Func func(context.Context, Request) (any, error)

// Machine is what a process lends to the plans that it runs.
type Machine struct {
	Getenv func(string) string
	// Environ is the environment of commands; nil is that of this process.
	Environ []string
	Funcs   map[string]Func
}

// Executor makes and scores the outputs of one plan. It is safe for many goroutines.
type Executor struct {
	plan    *plan.Plan
	machine Machine
	caller  *call.Caller
	env     environment

	task generator
	// callers has an entry for each evaluator; it is nil for one that makes no call.
	callers  []calledScorer
	programs []*task.Program
	// taskTurns and evaluatorTurns hold each to its concurrency.
	taskTurns      call.Turns
	evaluatorTurns []call.Turns
}

// NewExecutor checks all that needs this machine but no connection, such as keys and variables. Close it when done.
func NewExecutor(ctx context.Context, p *plan.Plan, machine Machine, caller *call.Caller) (*Executor, error) {
	x := newExecutor(p, machine, caller)
	var err error
	if x.task, err = x.newGenerator(ctx); err != nil {
		return nil, err
	}
	for i, e := range p.Evaluators {
		if x.callers[i], err = x.newCalledScorer(ctx, e); err != nil {
			return nil, fmt.Errorf("evaluator %s: %w", e.Name, err)
		}
	}
	return x, nil
}

func newExecutor(p *plan.Plan, machine Machine, caller *call.Caller) *Executor {
	x := &Executor{
		plan: p, machine: machine, caller: caller, env: environment{machine.Getenv, caller.Secrets()},
		callers: make([]calledScorer, len(p.Evaluators)), taskTurns: make(call.Turns, p.Task.Concurrency),
	}
	for _, e := range p.Evaluators {
		x.evaluatorTurns = append(x.evaluatorTurns, make(call.Turns, e.Concurrency))
	}
	return x
}

// Close ends the commands that are still running.
func (x *Executor) Close() {
	for _, program := range x.programs {
		program.Close()
	}
}

// callsAtOnce is how many calls the plan may have in flight. It is 0 if scoring is all the work.
func (x *Executor) callsAtOnce() int {
	calls := 0
	if x.taskCallsOut() {
		calls = x.plan.Task.Concurrency
	}
	for _, e := range x.plan.Evaluators {
		calls += e.Concurrency
	}
	return calls
}

func (x *Executor) taskCallsOut() bool { return x.plan.Task.Recorded == nil && !x.plan.Rescores() }

func (x *Executor) openModel(ctx context.Context, name plan.Model) (*model.Model, error) {
	provider, err := x.plan.Providers[name.Provider].Render(ctx, x.connectionVars(ctx))
	if err != nil {
		return nil, err
	}
	x.hideEncoded(ctx, x.plan.Providers[name.Provider].Headers())
	return model.Open(x.caller, provider, name.Name, x.machine.Getenv)
}

// hideEncoded makes secrets of the headers in which a variable's value can no longer be recognised.
func (x *Executor) hideEncoded(ctx context.Context, headers plan.Texts) {
	texts, _ := headers.Encoding().Render(ctx, x.connectionVars(ctx)) // the request has the error
	for name, text := range texts {
		x.caller.Secrets().AddKey(name, text)
	}
}

func (x *Executor) connectionVars(ctx context.Context) dsl.Vars {
	frame := x.plan.NewFrame(ctx, nil, 0)
	frame.Env = x.env
	return frame
}

func (x *Executor) openProgram(command *plan.Command, answersJSON bool) *task.Program {
	dir := command.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(x.plan.Frozen.Dir, dir)
	}
	program := task.NewProgram(x.caller, task.Command{
		Argv: command.Argv, Dir: dir, Env: x.machine.Environ, Persistent: command.Persistent, JSON: answersJSON,
	})
	x.programs = append(x.programs, program)
	return program
}

// environment is `env`. Each value that is read becomes a secret.
type environment struct {
	getenv  func(string) string
	secrets *call.Secrets
}

// errUnset is matched by the error for reading a variable that has no value.
var errUnset = errors.New("is not set in the environment")

func (environment) Keys() []string { return nil }

func (e environment) Field(name string) (any, bool) {
	text := e.getenv(name)
	if text == "" {
		return fmt.Errorf("%s %w", name, errUnset), true
	}
	e.secrets.Add(name, text)
	return text, true
}

// UploadURL renders the server that a plan names, or gives "" for the default one.
func UploadURL(ctx context.Context, p *plan.Plan, getenv func(string) string, secrets *call.Secrets) (string, error) {
	if p.Upload.FlagURL != "" || p.Upload.URL == nil {
		return p.Upload.FlagURL, nil
	}
	frame := p.NewFrame(ctx, nil, 0)
	frame.Env = environment{getenv, secrets}
	url, err := p.Upload.URL.URL(ctx, frame)
	if err != nil || url == "" {
		return "", fmt.Errorf("upload.url: %w", cmp.Or(err, errors.New("it is empty")))
	}
	return url, nil
}
