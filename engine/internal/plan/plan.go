// Package plan compiles a spec into what a run needs, and proves what can be known before the run.
// Nothing after the plan knows YAML. A plan holds no secret and no open handle.
package plan

import (
	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/shape"
)

// Plan is one run of a spec: one combination of its matrix, with its flags applied.
type Plan struct {
	// Run is the run's description, still without an id.
	Run    result.Run
	Frozen Frozen
	// Data is the selected records. It is nil in a thawed plan, whose records are in the store.
	Data *dataset.Set

	// Params holds the text of a template param; Templates has its compiled form.
	Params    map[string]any
	Templates map[string]*dsl.Template
	Providers map[string]*Provider
	// EnvNames lists the variables that connection settings read through `env`.
	EnvNames []string

	Task           Task
	Lets           []Named
	Evaluators     []*Evaluator
	RunEvaluators  []Named
	RecordMetadata []Named
	RunMetadata    []Named
	// Scope is what an evaluator may read, for expressions that are tried on a stored run.
	Scope Scope

	// StoredData is set if the dataset is on a server and has not been read.
	StoredData bool

	Budget call.Caps
	Limits limits.Set

	Upload   Upload
	Optimize *Optimize
	Outline  result.Outline
}

// Frozen is all that is needed to build a plan again, without the checkout or the data.
type Frozen struct {
	Path string `json:"path"`
	// Dir is the folder that Path and the sources are relative to.
	Dir         string            `json:"dir"`
	Sources     map[string]string `json:"sources"`
	Flags       Flags             `json:"flags"`
	Combination map[string]string `json:"combination,omitempty"`
	Input       *shape.Shape      `json:"input"`
	Records     int               `json:"records"`
	// Bounds has the for_each bounds that were measured on the data, by evaluator.
	Bounds map[string]int `json:"bounds,omitempty"`
	// TaskParams are the params that shaped the outputs.
	TaskParams []string `json:"task_params,omitempty"`
	// Rescored is the generations of each record, in a run that scores stored outputs; otherwise 0.
	Rescored int `json:"rescored,omitzero"`
}

// Rescores reports whether the outputs exist already, so that the task is never called.
func (p *Plan) Rescores() bool { return p.Frozen.Rescored > 0 }

// Flags change a spec for one command, and stay with its runs.
type Flags struct {
	// Set gives params as they were typed on a command line; Params gives them as values.
	Set         map[string]string `json:"set,omitempty"`
	Params      map[string]any    `json:"params,omitempty"`
	Limit       int               `json:"limit,omitzero"`
	Concurrency int               `json:"concurrency,omitzero"`
	NoCache     bool              `json:"no_cache,omitzero"`
	Local       bool              `json:"local,omitzero"`
	UploadURL   string            `json:"upload_url,omitempty"`
}

// Named is an expression under its key.
type Named struct {
	Name string
	Expr *Expr
}

// Calling is how something that calls out is paced and repeated.
type Calling struct {
	call.Policy
	Concurrency int
}
