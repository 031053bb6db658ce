package spec

// Metric holds the keys shared by evaluators and run evaluators.
type Metric struct {
	Description Text           `key:"description"`
	Tags        []Text         `key:"tags"`
	Goal        *Goal          `key:"goal"`
	Direction   Text           `key:"direction"`
	MinValue    Field[float64] `key:"min_value"`
	MaxValue    Field[float64] `key:"max_value"`
	Display     *Display       `key:"display"`
}

// Evaluator scores each generation. At most one kind is set; a bare string is Scorer.
type Evaluator struct {
	Node *Node
	Metric
	Calling
	Scorer     Text
	ScorerFrom Text           // scorer: {from: ...}
	Judge      *Judge         `key:"judge"`
	Embedding  *Embedding     `key:"embedding"`
	Command    *Command       `key:"command"`
	When       Text           `key:"when"`
	ForEach    Text           `key:"for_each"`
	As         Text           `key:"as"`
	MaxItems   Field[int]     `key:"max_items"`
	Dimensions []Named[Text]  `key:"dimensions"`
	Expected   Text           `key:"expected"`
	Rationale  Text           `key:"rationale"`
	Metadata   []Named[Text]  `key:"metadata"` // key to CEL
	NumScores  Field[int]     `key:"num_scores"`
	Statistics []Statistic    `key:"statistics"`
	Weight     Field[float64] `key:"weight"`
	Tests      []Test         `key:"tests"`
}

// RunEvaluator scores the run as a whole. A bare string is Scorer.
type RunEvaluator struct {
	Node *Node
	Metric
	Scorer Text `key:"scorer"`
}

// Goal has exactly one of its three forms.
type Goal struct {
	Node    *Node
	GTE     Field[float64]   `key:"gte"`
	LTE     Field[float64]   `key:"lte"`
	Between []Field[float64] `key:"between"`
}

// Display says how our own reports print a number.
type Display struct {
	Node     *Node
	Format   Text       `key:"format"`
	Unit     Text       `key:"unit"`
	Decimals Field[int] `key:"decimals"`
}

// Statistic is `id`, or `id: {options}`.
type Statistic struct {
	Node          *Node
	ID            Text
	Name          Text       `key:"name"`
	Goal          *Goal      `key:"goal"`
	Per           Text       `key:"per"`
	MinCount      Field[int] `key:"min_count"`
	PositiveLabel Text       `key:"positive_label"`
	Labels        []Text     `key:"labels"`
}

// Judge asks a model for a verdict.
type Judge struct {
	Node        *Node
	Model       Text                    `key:"model"`
	Prompt      Text                    `key:"prompt"`
	Rubric      Text                    `key:"rubric"`
	With        []Named[Text]           `key:"with"`
	Labels      []Named[Field[float64]] `key:"labels"`
	Range       []Field[float64]        `key:"range"`
	Temperature Field[float64]          `key:"temperature"`
	MaxTokens   Field[int]              `key:"max_tokens"`
}

// Embedding scores the cosine of two texts.
type Embedding struct {
	Node      *Node
	Model     Text `key:"model"`
	Text      Text `key:"text"`
	Reference Text `key:"reference"`
}

// Test is one example that pins what an evaluator gives.
type Test struct {
	Node   *Node
	Name   Text  `key:"name"`
	Input  *Node `key:"input"`
	Output *Node `key:"output"`
	Want   *Node `key:"want"`
}
