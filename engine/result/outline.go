package result

// Outline is what a run will do, as far as can be known before it: its fan-out, its calls and the room under each limit.
type Outline struct {
	Name        string            `json:"name"`
	Spec        string            `json:"spec"`
	Combination map[string]string `json:"combination,omitempty"`
	Records     int               `json:"records"`
	Generations int               `json:"generations"`
	// Scores and Calls are upper bounds: `when` and short for_each lists lower them. Retries are not counted.
	Scores int `json:"scores"`
	// Calls counts calls to models; OtherCalls those to endpoints, commands, Go functions and workflows.
	Calls      int `json:"calls"`
	OtherCalls int `json:"other_calls"`
	// Cost is an estimate. It is nil, which is unknown, if any model has no price.
	Cost       *float64           `json:"cost"`
	Models     []ModelOutline     `json:"models"`
	Evaluators []EvaluatorOutline `json:"evaluators"`
	Limits     []LimitUse         `json:"limits"`
	Uploads    bool               `json:"uploads"`
	// OptimizeCalls is the most calls that `optimize` can make; 0 if the spec has no optimize section.
	OptimizeCalls int `json:"optimize_calls,omitzero"`
}

// ModelOutline is the calls that the task, or one evaluator, makes to a model.
type ModelOutline struct {
	// Evaluator is empty for the task.
	Evaluator string `json:"evaluator,omitempty"`
	Model     string `json:"model"`
	Calls     int    `json:"calls"`
	// InputTokens and OutputTokens are estimates, over all the calls.
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost"`
}

// EvaluatorOutline is the most scores that an evaluator gives one generation: Items times Repeats.
type EvaluatorOutline struct {
	Name    string `json:"name"`
	Items   int    `json:"items"`
	Repeats int    `json:"repeats"`
}

// LimitUse is how much of one limit a run needs.
type LimitUse struct {
	Name string `json:"name"`
	Used int    `json:"used"`
	// Max is nil under `limits: none`.
	Max *int `json:"max"`
	// Detail shows the arithmetic, or names what is largest.
	Detail string `json:"detail,omitempty"`
}
