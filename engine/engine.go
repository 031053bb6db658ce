// Package engine compiles evaluation specs and runs them, from a program or a test.
//
// New makes an Engine. Compile turns a spec into plans, Run carries them out and stores the
// results, and Find opens runs again later.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/scorers"
)

// DefaultStore is the folder in which results are kept unless another is named.
const DefaultStore = ".evalspec"

// Request is what a Task is given: the record as Input, the Params, and the Generation's number from 0.
type Request = run.Request

// Task is a system under test written in Go, which a spec names with `task: {func: NAME}`.
// It returns any value that has a JSON form, and is called from many goroutines.
type Task = run.Func

// Backend decides where records are run.
type Backend = run.Backend

// Options configure an Engine. All are optional.
type Options struct {
	// Store is a folder, or the URL of an `evalspec serve`. The default is EVALSPEC_STORE, else DefaultStore.
	Store string
	Tasks map[string]Task
	// Functions are added to the library that expressions can call.
	Functions []Function
	// Backend runs the records somewhere other than in this process. Package temporal has one.
	Backend Backend
	// Getenv reads keys and `env`. The default is os.Getenv.
	Getenv func(string) string
	// OnRecord gets each record once it is stored. Calls do not overlap, and a slow one slows the run.
	OnRecord func(*result.Run, *result.Record)
	// OnProgress gets the number of finished records, when a run starts and as it grows.
	OnProgress func(run *result.Run, finished int)
}

// Engine compiles and runs specs. It is safe for many goroutines.
type Engine struct {
	options Options
	env     *dsl.Env

	mutex sync.Mutex
	store store.Store
	// scratches hold the runs that were read from files and servers, until Close. Each source has
	// its own, since two may have a run with the same id.
	scratches map[string]store.Store
}

// New returns an Engine. It touches neither the disk nor the network until it is used. Close it when done.
func New(options Options) (*Engine, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	options.Store = cmp.Or(options.Store, options.Getenv("EVALSPEC_STORE"), DefaultStore)
	env, err := dsl.NewEnv(slices.Concat(scorers.Library(), options.Functions))
	if err != nil {
		return nil, err
	}
	return &Engine{options: options, env: env, scratches: map[string]store.Store{}}, nil
}

// Close releases the store. The Engine's runs cannot be read after it.
func (e *Engine) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var err error
	if e.store != nil {
		err = e.store.Close()
	}
	for dir, scratch := range e.scratches {
		err = errors.Join(err, scratch.Close(), os.RemoveAll(dir))
	}
	e.store = nil
	clear(e.scratches)
	return err
}

// UsageError is a mistake in what was asked, or in the environment. Nothing has run.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

func usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

func (e *Engine) compileOptions(flags Flags) plan.Options {
	return plan.Options{Env: e.env, Funcs: slices.Sorted(maps.Keys(e.options.Tasks)), Flags: plan.Flags{
		Set: flags.Set, Params: flags.Params, Limit: flags.Limit, Concurrency: flags.Concurrency,
		NoCache: flags.NoCache, Local: flags.Local, UploadURL: flags.UploadURL,
	}}
}

func (e *Engine) machine() run.Machine {
	return run.Machine{Getenv: e.options.Getenv, Funcs: e.options.Tasks}
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// openStore opens the store once. A folder is made only for a caller that will write.
func (e *Engine) openStore(toWrite bool) (store.Store, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.store != nil {
		return e.store, nil
	}
	var (
		opened store.Store
		err    error
	)
	switch place := e.options.Store; {
	case isURL(place):
		opened, err = remote.Open(place, cmp.Or(e.options.Getenv("EVALSPEC_STORE_KEY"), e.options.Getenv("EVALSPEC_UPLOAD_KEY")))
	case toWrite:
		opened, err = store.Open(place)
	default:
		opened, err = store.OpenExisting(place)
	}
	if err != nil {
		return nil, &UsageError{err}
	}
	e.store = opened
	return opened, nil
}

func (e *Engine) openScratch() (store.Store, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	dir, err := os.MkdirTemp("", "evalspec-")
	if err != nil {
		return nil, err
	}
	opened, err := store.Open(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	e.scratches[dir] = opened
	return opened, nil
}
