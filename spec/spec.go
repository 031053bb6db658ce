// Package spec reads an evaluation's YAML into a typed Spec in which every value keeps its place.
package spec

import "time"

// Field is a value with the node that it was read from. Node is nil if the key is absent or was refused.
type Field[T any] struct {
	Value T
	Node  *Node
}

// IsSet reports whether the spec gives the value.
func (f Field[T]) IsSet() bool { return f.Node != nil }

// Or returns the value, or fallback if the spec does not give it.
func (f Field[T]) Or(fallback T) T {
	if f.IsSet() {
		return f.Value
	}
	return fallback
}

// Text is a scalar as it was typed, so `scorer: true` and `name: 1.10` are text too.
type Text = Field[string]

// Named is one entry of a mapping whose keys the user chooses. Entries keep the file's order.
type Named[T any] struct {
	Name  Text
	Value T
}

// Spec is a spec with its includes merged in: their entries come before the including file's own.
// A pointer is nil where its key is absent or was refused. Each struct's Node is the value that it was read from.
type Spec struct {
	Node           *Node
	Name           Text                   `key:"name"`
	Description    Text                   `key:"description"`
	Tags           []Text                 `key:"tags"`
	Metadata       *Node                  `key:"metadata"`
	Include        []Text                 `key:"include"`
	Dataset        *Dataset               `key:"dataset"`
	System         *System                `key:"system"`
	Matrix         []Named[Axis]          `key:"matrix"`
	Providers      []Named[*Provider]     `key:"providers"`
	Task           *Task                  `key:"task"`
	NumGenerations Field[int]             `key:"num_generations"`
	Let            []Named[Text]          `key:"let"`
	Evaluators     []Named[*Evaluator]    `key:"evaluators"`
	RunEvaluators  []Named[*RunEvaluator] `key:"run_evaluators"`
	RecordMetadata []Named[Text]          `key:"record_metadata"`
	RunMetadata    []Named[Text]          `key:"run_metadata"`
	MaxErrorRate   Field[float64]         `key:"max_error_rate"`
	Budget         *Budget                `key:"budget"`
	Limits         *Limits                `key:"limits"`
	Upload         *Upload                `key:"upload"`
	Optimize       *Optimize              `key:"optimize"`
}

// ParamNames lists the params of the system and of the matrix. It accepts a nil Spec.
func (s *Spec) ParamNames() (names []string) {
	if s == nil {
		return nil
	}
	if s.System != nil {
		for _, param := range s.System.Params {
			names = append(names, param.Name.Value)
		}
	}
	for _, axis := range s.Matrix {
		names = append(names, axis.Name.Value)
	}
	return names
}

// Dataset says where the records come from and which of them run. A bare path is one entry of Paths.
type Dataset struct {
	Node    *Node
	Paths   []Text     `key:"path"`
	Records *Node      `key:"records"`
	Studio  *Studio    `key:"studio"`
	ID      Text       `key:"id"`
	Schema  *Node      `key:"schema"` // a JSON Schema, or the path of one
	Sheet   Text       `key:"sheet"`
	Where   Text       `key:"where"`
	Limit   Field[int] `key:"limit"`
	Sample  Field[int] `key:"sample"`
	Seed    Field[int] `key:"seed"`
	GroupBy Text       `key:"group_by"`
}

// Studio names a dataset that is stored on a server.
type Studio struct {
	Node *Node
	Slug Text `key:"slug"`
	ID   Text `key:"id"`
}

// System is the thing under test.
type System struct {
	Node   *Node
	Name   Text           `key:"name"`
	Params []Named[Param] `key:"params"`
}

// Param is a scalar, which is then Node itself, or the path of a file.
type Param struct {
	Node     *Node
	File     Text `key:"file"`
	Template Text `key:"template"`
}

// Axis is the values that a matrix gives one param. In the list form, a value's label is its text or its path.
type Axis []Named[Param]

// Provider is an endpoint that serves models.
type Provider struct {
	Node              *Node
	API               Text           `key:"api"`
	BaseURL           Text           `key:"base_url"`
	APIKeyEnv         Text           `key:"api_key_env"`
	Headers           []Named[Text]  `key:"headers"`
	RequestsPerMinute Field[float64] `key:"requests_per_minute"`
	TokensPerMinute   Field[float64] `key:"tokens_per_minute"`
	Prices            []Named[Price] `key:"prices"`
}

// Price is the cost of a million tokens.
type Price struct {
	Node   *Node
	Input  Field[float64] `key:"input"`
	Output Field[float64] `key:"output"`
}

// Calling holds the keys shared by everything that calls out.
type Calling struct {
	Timeout     Field[time.Duration] `key:"timeout"`
	Attempts    Field[int]           `key:"attempts"`
	Concurrency Field[int]           `key:"concurrency"`
	Cache       Field[bool]          `key:"cache"`
}

// Budget caps what one command may spend.
type Budget struct {
	Node   *Node
	Calls  Field[int]     `key:"calls"`
	Tokens Field[int]     `key:"tokens"`
	Cost   Field[float64] `key:"cost"`
}

// Limits is `none`, or limits by name.
type Limits struct {
	Node   *Node
	None   bool
	Values []Named[Field[int]]
}

// Upload says where results go.
type Upload struct {
	Node       *Node
	Project    *Target              `key:"project"`
	Evaluation *Target              `key:"evaluation"`
	Run        Text                 `key:"run"`
	URL        Text                 `key:"url"`
	BatchSize  Field[int]           `key:"batch_size"`
	Timeout    Field[time.Duration] `key:"timeout"`
}

// Target is a project or an evaluation: a bare name, or {slug}.
type Target struct {
	Node *Node
	Name Text
	Slug Text `key:"slug"`
}

// Optimize configures the search for better params.
type Optimize struct {
	Node          *Node
	Algorithm     Text           `key:"algorithm"`
	Tune          []Tunable      `key:"tune"`
	Steer         Text           `key:"steer"`
	Model         Text           `key:"model"`
	Mutator       *Mutator       `key:"mutator"`
	Iterations    Field[int]     `key:"iterations"`
	Patience      Field[int]     `key:"patience"`
	ParetoSize    Field[int]     `key:"pareto_size"`
	MinibatchSize Field[int]     `key:"minibatch_size"`
	Holdout       Field[float64] `key:"holdout"`
	Seed          Field[int]     `key:"seed"`
	Split         Text           `key:"split"`
}

// Tunable is a param that the optimizer may change: `name`, or `name: {bounds: [low, high]}`.
type Tunable struct {
	Node   *Node
	Name   Text
	Bounds []Field[float64] `key:"bounds"`
}

// Mutator is a program that proposes params.
type Mutator struct {
	Node    *Node
	Command []Text `key:"command"`
}
