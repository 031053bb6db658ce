package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/result"
)

func temporaryStore() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }
}

// A spec is compiled and run. In a test, pass t.TempDir() as the store, and fail on Err.
func Example() {
	store, remove := temporaryStore()
	defer remove()
	e, err := engine.New(engine.Options{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()

	ctx := context.Background()
	plans, err := e.Compile(ctx, "../examples/classifier.yaml", engine.Flags{})
	if err != nil {
		log.Fatal(err)
	}
	runs, err := e.Run(ctx, plans...)
	if err != nil {
		log.Fatal(err)
	}
	figures := runs[0].Summary.Evaluators["sentiment"]
	fmt.Printf("%s: %d of %d, error: %v\n", runs[0].Summary.Verdict, figures.Passed, figures.Scored, runs[0].Err())
	// Output: passed: 13 of 15, error: <nil>
}

// A program brings its own task and function, and gets each record as it is stored.
func Example_tasksAndFunctions() {
	store, remove := temporaryStore()
	defer remove()
	shout := func(_ context.Context, request engine.Request) (any, error) {
		return strings.ToUpper(fmt.Sprint(request.Input["text"])), nil
	}
	isLoud := func(text string) (bool, error) {
		return text == strings.ToUpper(text) && !strings.Contains(text, "?"), nil
	}
	e, err := engine.New(engine.Options{
		Store:     store,
		Tasks:     map[string]engine.Task{"shout": shout},
		Functions: []engine.Function{engine.Func1("isLoud", isLoud)},
		OnRecord: func(_ *result.Run, record *result.Record) {
			fmt.Println(record.ID, record.Generations[0].Output)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()

	ctx := context.Background()
	plans, err := e.Compile(ctx, "testdata/shout.yaml", engine.Flags{})
	if err != nil {
		log.Fatal(err)
	}
	runs, err := e.Run(ctx, plans...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(runs[0].Err())
	// Unordered output:
	// greeting HELLO
	// question WHY?
	// Shouting failed: loud.avg is 0.5, and its goal is ≥ 1
}

func ExampleEngine_Check() {
	e, err := engine.New(engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()
	_, mistakes := e.Check(context.Background(), "../examples/mistakes.yaml", engine.Flags{})
	fmt.Println(mistakes[0].Line, mistakes[0].Code, mistakes[0].Hint)
	// Output: 14 unknown-field did you mean `model`?
}
