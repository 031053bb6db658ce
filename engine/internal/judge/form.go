package judge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/evalspec/evalspec/spec/value"
)

// Label is a verdict that a judge may give, with its score.
type Label struct {
	Name  string
	Score float64
}

// Range is the numbers that a judge may give, ends included.
type Range struct{ Low, High float64 }

// Form is how a judge answers: with one of Labels, with a number in Range, or else with yes (1) or no (0).
type Form struct {
	Labels []Label
	Range  *Range
}

func (f Form) labels() []Label {
	if len(f.Labels) == 0 {
		return []Label{{Name: "yes", Score: 1}, {Name: "no", Score: 0}}
	}
	return f.Labels
}

func (f Form) quotedLabels() string {
	var names []string
	for _, label := range f.labels() {
		names = append(names, string(value.AppendString(nil, label.Name)))
	}
	return strings.Join(names, ", ")
}

func (f Form) choices() string {
	if f.Range != nil {
		return fmt.Sprintf("a number from %v to %v", f.Range.Low, f.Range.High)
	}
	return "one of " + f.quotedLabels()
}

// instructions repeat the schema in words, since not every server shows a schema to its model.
func (f Form) instructions() string {
	return `Reply with one JSON object and nothing else. It has two keys, in this order: "reasoning", ` +
		`a few sentences that work out the judgement, and "verdict", which is ` + f.choices() + "."
}

// schema puts the reasoning first, so that the verdict follows from it.
func (f Form) schema() []byte {
	verdict := `{"type":"string","enum":[` + f.quotedLabels() + `]}`
	if f.Range != nil {
		verdict = fmt.Sprintf(`{"type":"number","minimum":%v,"maximum":%v}`, f.Range.Low, f.Range.High)
	}
	return []byte(`{"type":"object","properties":{"reasoning":{"type":"string"},"verdict":` + verdict +
		`},"required":["reasoning","verdict"],"additionalProperties":false}`)
}

// read takes the verdict from a reply. It never guesses one from prose.
func (f Form) read(reply any) (Verdict, error) {
	fields, _ := reply.(map[string]any)
	given, err := value.Text(fields["verdict"])
	if err != nil {
		return Verdict{}, errors.New("the judge gave no verdict")
	}
	verdict, ok := f.match(given)
	if !ok {
		return Verdict{}, fmt.Errorf("the judge's verdict %.100q is not %s", given, f.choices())
	}
	verdict.Rationale, _ = fields["reasoning"].(string)
	return verdict, nil
}

// match forgives what a server that does not enforce the schema lets through, where only one meaning is possible.
func (f Form) match(given string) (Verdict, bool) {
	trimmed := strings.TrimSpace(given)
	if f.Range != nil {
		parsed, _ := value.Decode([]byte(trimmed))
		number, ok := value.Number(parsed)
		return Verdict{Score: number}, ok && f.Range.Low <= number && number <= f.Range.High
	}
	if len(f.Labels) == 0 {
		trimmed = cmp.Or(map[string]string{"true": "yes", "false": "no"}[trimmed], trimmed)
	}
	var alike []Verdict
	for _, label := range f.labels() {
		verdict := Verdict{Score: label.Score, Label: label.Name}
		if label.Name == given {
			return verdict, true
		}
		if strings.EqualFold(label.Name, trimmed) {
			alike = append(alike, verdict)
		}
	}
	if len(alike) != 1 {
		return Verdict{}, false
	}
	return alike[0], true
}
