package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Defaults for what calls out. A model is tried again, since its answers do not depend on being asked twice;
// an endpoint or a command may have effects, so it is tried once unless the spec says otherwise.
const (
	taskTimeout        = 2 * time.Minute
	workflowTimeout    = 10 * time.Minute
	evaluatorTimeout   = time.Minute
	modelAttempts      = 3
	defaultConcurrency = 16
)

// Task produces the outputs.
type Task struct {
	// One of these six is set.
	Recorded *Expr
	Chat     *Chat
	HTTP     *HTTP
	Command  *Command
	Func     string
	Workflow *Workflow
	Calling
	// Schema is nil if the spec has no output_schema.
	Schema *shape.Schema
}

// Command is a program to run.
type Command struct {
	Argv []string
	// Dir is the folder of the file that names it, relative to Frozen.Dir unless absolute.
	Dir        string
	Persistent bool
}

// Workflow is a deployed Temporal workflow.
type Workflow struct{ Name, TaskQueue string }

func (b *builder) compileTask() {
	s, t := b.spec.Task, &b.plan.Task
	if s == nil {
		return
	}
	schema, found := dataset.LoadSchema(s.OutputSchema, b.Sources)
	b.found.Add(found...)
	t.Schema, t.Calling = schema, b.calling(s.Calling, taskTimeout, s.Chat != nil)
	before := len(b.found)
	switch {
	case s.Recorded.IsSet():
		b.refuseCalling(s.Calling, "a recorded task makes no call")
		t.Recorded = b.expr(b.task, s.Recorded)
		b.output = shapeOf(t.Recorded)
	case s.Chat != nil:
		t.Chat, b.output = b.compileChat(s.Chat, schema), shape.Of(shape.String)
		b.rehearse(before, s.Chat.Node, t.Chat.size)
	case s.HTTP != nil:
		t.HTTP = b.compileHTTP(s.HTTP)
		b.output = shapeOf(t.HTTP.output)
		b.rehearse(before, s.HTTP.Node, t.HTTP.size)
	case s.Command != nil:
		if t.Command = b.compileCommand(s.Command); !t.Command.Persistent {
			b.output = shape.Of(shape.String)
		}
	case s.Func.IsSet():
		t.Func = s.Func.Value
		b.checkFunc(s.Func)
	case s.Workflow != nil:
		t.Timeout, t.Workflow = s.Timeout.Or(workflowTimeout), &Workflow{}
		t.Workflow.Name, _ = b.staticText(b.static, s.Workflow.Name.Node)
		t.Workflow.TaskQueue, _ = b.staticText(b.static, s.Workflow.TaskQueue.Node)
	}
	switch {
	case schema != nil:
		b.output = schema.Shape()
	case s.Node.Get("output_schema") != nil:
		b.output = nil
	}
	b.noteTaskParams(s)
}

func (b *builder) calling(s spec.Calling, timeout time.Duration, isModel bool) Calling {
	attempts := 1
	if isModel {
		attempts = modelAttempts
	}
	return Calling{
		Policy:      call.Policy{Timeout: s.Timeout.Or(timeout), Attempts: s.Attempts.Or(attempts), Cache: s.Cache.Or(isModel)},
		Concurrency: cmp.Or(b.Flags.Concurrency, s.Concurrency.Or(defaultConcurrency)),
	}
}

// rehearse renders the task's request for every record, so that none fails to render once money is being spent.
// It is left out if the task has had errors since there were `before` findings.
func (b *builder) rehearse(before int, at *spec.Node, size func(context.Context, dsl.Vars) (int, error)) {
	if b.data.Generations > 0 || b.found[before:].HasErrors() || slices.Contains(slices.Collect(maps.Values(b.plan.Params)), nil) {
		return
	}
	var (
		failures recordFailures
		bytes    atomic.Int64
	)
	b.scans = append(b.scans, scan{func(index int, vars dsl.Vars) {
		n, err := size(b.ctx, vars)
		bytes.Add(int64(n))
		failures.note(index, err)
	}, func() {
		b.promptBytes = int(bytes.Load())
		if failures.count > 0 {
			b.found.Add(at.KeySpan().Errorf("bad-record", "the request cannot be made for %s", failures.describe(b.data.Data)).
				Hintf("fix the record, leave it out with `where`, or give the template a fallback"))
		}
	}})
}

func (b *builder) checkFunc(name spec.Text) {
	switch {
	case slices.Contains(b.Funcs, name.Value):
	case len(b.Funcs) > 0:
		b.found.Add(name.Node.Span().Errorf("unknown-func", "this program has registered no task `%s`", name.Value).
			Hintf("%s", suggestOrList(name.Value, b.Funcs)))
	default:
		b.found.Add(name.Node.Span().Warnf("unknown-func", "`%s` is a Go function that this program does not have, so it cannot run the spec", name.Value).
			Hintf("run it from the Go program that registers the task, or use `command`"))
	}
}

// noteTaskParams lists the params that shape the outputs: those that the task names, or all where it is handed them.
func (b *builder) noteTaskParams(s *spec.Task) {
	handedAll := s.Command != nil || s.Func.IsSet() || s.Workflow != nil
	named := wordsOf(string(s.Node.JSON()))
	for name, template := range b.plan.Templates {
		if named[name] {
			maps.Copy(named, wordsOf(template.Source()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.plan.Params)) {
		if handedAll || named[name] {
			b.plan.Frozen.TaskParams = append(b.plan.Frozen.TaskParams, name)
		}
	}
}

func (b *builder) compileCommand(s *spec.Command) *Command {
	command := &Command{Dir: s.Node.Dir(), Persistent: s.Persistent.Value}
	env := b.static.Explaining(varInput, "a command gets the record on stdin, where it cannot be taken for an option")
	for _, argument := range s.Argv {
		text, _ := b.staticText(env, argument.Node)
		command.Argv = append(command.Argv, text)
	}
	return command
}
