package engine

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/spec"
)

// Draft is a spec that is being edited. It is checked as by Check, but its data files are typed again
// only when they or their settings change. It is safe for many goroutines.
type Draft struct {
	engine *Engine
	path   string

	mutex sync.Mutex
	stamp string // of what data was read from
	data  *dataset.Set
	found spec.Diagnostics
}

// Draft returns the spec at path, for an editor.
func (e *Engine) Draft(path string) *Draft { return &Draft{engine: e, path: path} }

// Check finds every mistake.
func (d *Draft) Check(ctx context.Context, sources *spec.Sources) spec.Diagnostics {
	return d.compile(ctx, sources, false, nil)
}

// Skim finds the mistakes that need no pass over the records.
func (d *Draft) Skim(ctx context.Context, sources *spec.Sources) spec.Diagnostics {
	return d.compile(ctx, sources, true, nil)
}

// Scopes tells visit what each expression and template can name.
func (d *Draft) Scopes(ctx context.Context, sources *spec.Sources, visit func(*spec.Node, *dsl.Env)) {
	d.compile(ctx, sources, true, visit)
}

// StatisticIDs lists what `statistics` takes, with examples of the ids that hold a number.
func StatisticIDs() []string { return stats.IDs() }

func (d *Draft) compile(ctx context.Context, sources *spec.Sources, skim bool, visit func(*spec.Node, *dsl.Env)) spec.Diagnostics {
	options := d.engine.compileOptions(Flags{})
	options.Sources, options.Skim, options.OnCompile = sources, skim, visit
	var stored, filtered bool
	options.OpenData = func(ctx context.Context, settings *spec.Dataset, sources *spec.Sources) (*dataset.Set, spec.Diagnostics) {
		if stored, filtered = settings.Studio != nil, settings.Where.IsSet(); stored {
			return nil, nil
		}
		return d.open(ctx, settings, sources)
	}
	_, found := plan.Compile(ctx, d.path, options)
	if stored {
		options.OpenData = nil // which has the compiler leave the data on its server
		_, found = plan.Compile(ctx, d.path, options)
	}
	// A skim counts the records that `where` would drop.
	return slices.DeleteFunc(found, func(d spec.Diagnostic) bool { return skim && filtered && d.Code == "limit" })
}

func (d *Draft) open(ctx context.Context, settings *spec.Dataset, sources *spec.Sources) (*dataset.Set, spec.Diagnostics) {
	if settings.Records != nil {
		return dataset.Open(ctx, settings, sources)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	stamp := stampOf(settings, sources)
	// A finding in the spec moves with the text above it.
	if slices.ContainsFunc(d.found, func(f spec.Diagnostic) bool { return f.File == d.path }) || stamp != d.stamp {
		d.data, d.found = dataset.Open(context.WithoutCancel(ctx), settings, sources) // the next keystroke needs it too
		d.stamp = stamp
	}
	return d.data, d.found
}

// stampOf changes whenever opening the dataset could give something else.
func stampOf(settings *spec.Dataset, sources *spec.Sources) string {
	var stamp strings.Builder
	fmt.Fprintf(&stamp, "%q %q %q %s", settings.ID.Value, settings.Sheet.Value, settings.GroupBy.Value, settings.Schema.JSON())
	if schema := settings.Schema; schema != nil && schema.Kind == spec.Scalar {
		sources.Text(spec.Text{Value: schema.Text, Node: schema}) // opening reports a failure
		fmt.Fprintf(&stamp, " %q", sources.Texts()[filepath.ToSlash(schema.Path())])
	}
	files := map[string]bool{}
	for _, path := range settings.Paths {
		matches, _ := dataset.Expand(path) // likewise
		for _, match := range matches {
			files[match] = true
		}
		fmt.Fprintf(&stamp, " %q", path.Value)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintf(&stamp, " %q %d %d %d", path, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	return stamp.String()
}
