package main_test

import (
	"errors"
	"flag"
	"math"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and docs")

// TestScripts runs the corpus on this machine. A new test is a new file in testdata/script.
func TestScripts(t *testing.T) { runScripts(t) }

// runScripts runs the corpus, with runArgs added to every run, resume and rescore. Besides testscript's own, a script has
//
//	exits CODE ARGS...    runs evalspec, and checks its exit code
//	field PATH JSON       checks a part of the JSON on stdout: of the first line, unless PATH starts with a number
//	conforms SCHEMA       checks each line of stdout against an output schema
//	calls N               checks how many calls the model has had
//	mend                  makes the model ignore [[status]] from now on
//	save NAME PATH        puts a part of the JSON on stdout into $NAME
//
// and the condition [temporal]. The provider `openai` is a model that obeys directives: see scriptedModel.
func runScripts(t *testing.T, runArgs ...string) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			model := &scriptedModel{}
			model.Model = enginetest.StartModel(model.reply)
			env.Defer(model.Close)
			env.Values[modelKey{}] = model
			env.Setenv("OPENAI_BASE_URL", model.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv(runArgsVariable, strings.Join(runArgs, " "))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "temporal" {
				return false, errors.New("unknown condition " + name)
			}
			return len(runArgs) > 0, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": checkExit, "field": checkField, "conforms": checkSchema, "save": saveField,
			"mend": func(ts *testscript.TestScript, _ bool, _ []string) { modelOf(ts).mended.Store(true) },
			"calls": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(modelOf(ts).Count()); got != args[0] {
					ts.Fatalf("the model has had %s calls, want %s", got, args[0])
				}
			},
		},
	})
}

func checkExit(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("evalspec", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func stdoutField(ts *testscript.TestScript, path string) any {
	lines, err := decodeLines(ts.ReadFile("stdout"))
	ts.Check(err)
	if path != "length" && !strings.ContainsAny(path[:1], "0123456789") {
		path = "0." + path
	}
	got, found := pick(lines, path)
	if !found {
		ts.Fatalf("stdout has no %s", path)
	}
	return got
}

func checkField(ts *testscript.TestScript, _ bool, args []string) {
	want, err := value.Decode([]byte(args[1]))
	if err != nil {
		want = args[1] // a bare word
	}
	got := stdoutField(ts, args[0])
	a, gotNumber := got.(float64)
	b, wantNumber := want.(float64)
	if near := gotNumber && wantNumber && math.Abs(a-b) < 1e-4*math.Abs(b); !near && !value.Equal(got, want) {
		ts.Fatalf("%s is %#v, want %#v", args[0], got, want)
	}
}

func saveField(ts *testscript.TestScript, _ bool, args []string) {
	text, err := value.Text(stdoutField(ts, args[1]))
	ts.Check(err)
	ts.Setenv(args[0], text)
}

func checkSchema(ts *testscript.TestScript, _ bool, args []string) {
	schema, err := shape.CompileSchema(schemas.Output(args[0]))
	ts.Check(err)
	lines, err := decodeLines(ts.ReadFile("stdout"))
	ts.Check(err)
	if len(lines) == 0 {
		ts.Fatalf("stdout is empty")
	}
	for _, line := range lines {
		ts.Check(schema.Check(line))
	}
}

type modelKey struct{}

func modelOf(ts *testscript.TestScript) *scriptedModel {
	model, _ := ts.Value(modelKey{}).(*scriptedModel)
	return model
}

// scriptedModel repeats the last message, unless that holds a directive such as [[status 500]].
// A judge looks for [[verdict ...]] alone, so that it can be shown an output with any other.
type scriptedModel struct {
	*enginetest.Model
	mended atomic.Bool
}

var (
	directive      = regexp.MustCompile(`\[\[(say|count|status|cut|think|tool) ?(.*?)\]\]`)
	judgeDirective = regexp.MustCompile(`\[\[verdict (.*?)\]\]`)
)

func (m *scriptedModel) reply(request enginetest.Request) enginetest.Reply {
	if request.IsEmbedding() {
		return embeddings(request.Texts())
	}
	prompt := request.Prompt()
	if parts := judgeDirective.FindStringSubmatch(prompt); parts != nil && request.Body()["response_format"] != nil {
		return m.verdict(parts[1])
	}
	parts := directive.FindStringSubmatch(prompt)
	if parts == nil {
		return enginetest.Echo(request)
	}
	switch argument := parts[2]; parts[1] {
	case "count":
		return enginetest.Reply{Text: strconv.Itoa(request.Number)}
	case "status":
		if m.mended.Load() {
			return enginetest.Reply{Text: "mended"}
		}
		status, _ := strconv.Atoi(argument)
		return enginetest.Reply{Status: status, Text: "the model is unwell"}
	case "cut":
		return enginetest.Reply{Text: argument, FinishReason: "length"}
	case "think":
		return enginetest.Reply{Text: argument, Reasoning: "Let me think: 17."}
	case "tool":
		name, arguments, _ := strings.Cut(argument, " ")
		return enginetest.Reply{ToolCalls: []enginetest.ToolCall{{Name: name, Arguments: arguments}}, FinishReason: "tool_calls"}
	default:
		return enginetest.Reply{Text: argument}
	}
}

func (m *scriptedModel) verdict(wanted string) enginetest.Reply {
	switch {
	case wanted == "down" && m.mended.Load():
		wanted = "yes"
	case wanted == "down":
		return enginetest.Reply{Status: 500, Text: "the judge is unwell"}
	case wanted == "cut":
		return enginetest.Reply{Text: `{"reasoning": "On the one ha`, FinishReason: "length"}
	case wanted == "none":
		return enginetest.Reply{Text: "I would rather not say."}
	}
	if number, err := value.ParseNumber(wanted); err == nil {
		return enginetest.Verdict("Because.", number)
	}
	return enginetest.Verdict("Because.", wanted)
}

// embeddings counts the letters a and b.
func embeddings(texts []string) (reply enginetest.Reply) {
	for _, text := range texts {
		reply.Vectors = append(reply.Vectors, []float64{float64(strings.Count(text, "a")), float64(strings.Count(text, "b"))})
	}
	return reply
}
