package result

// Test is what came of one of an evaluator's `tests`.
type Test struct {
	Evaluator string `json:"evaluator"`
	Name      string `json:"name,omitempty"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Passed    bool   `json:"passed"`
	// Want and Got are a score, a list of them under for_each, null for a skip, or {"error": ...}.
	Want        any          `json:"want"`
	Got         any          `json:"got"`
	Explanation *Explanation `json:"explanation,omitzero"`
}
