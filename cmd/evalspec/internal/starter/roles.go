package starter

import (
	"slices"
	"strings"
	"unicode"

	"github.com/evalspec/evalspec/spec/shape"
)

// roles are the columns that a spec is built on. Any may be nil.
type roles struct{ question, expected, output *column }

// The names of each role, likeliest first. Where there is a reference too, an answer is the system's own.
const (
	expectedNames = "expected, ground truth, groundtruth, gold, reference, references, ideal, best answer, correct answer, target, truth, true label, label, answer, answers"
	outputNames   = "output, response, completion, prediction, predicted, pred, actual, reply, generated, generation, hypothesis, model answer, answer, solution, tool calls"
	questionNames = "question, query, prompt, input, instruction, problem, source, sentence, text, message, review"
	// A column with one of these words is about a role, and does not fill it.
	otherNames = "incorrect wrong id time ms latency tokens count length score bleu chrf rouge type is"
)

func (t *table) guessRoles() (r roles) {
	free := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool {
		isEmpty := c.shape.Kind == shape.Null || (c.shape.Kind == shape.String && c.texts == 0)
		return isEmpty || slices.ContainsFunc(c.words(), func(word string) bool { return slices.Contains(strings.Fields(otherNames), word) })
	})
	take := func(names string, fits func(c *column, name string) bool) *column {
		for name := range strings.SplitSeq(names, ", ") {
			if i := slices.IndexFunc(free, func(c *column) bool { return fits(c, name) }); i >= 0 {
				taken := free[i]
				free = slices.Delete(free, i, i+1)
				return taken
			}
		}
		return nil
	}
	pick := func(names, rivals string) *column {
		if c := take(names, (*column).isNamed); c != nil {
			return c
		}
		return take(names, func(c *column, name string) bool {
			return c.mentions(name) && !slices.ContainsFunc(strings.Fields(rivals), c.mentions)
		})
	}
	// A column that says it is expected comes before one that is merely called the answer.
	if r.expected = take("expected, ground truth, gold, reference, correct answer", (*column).startsWith); r.expected == nil {
		r.expected = pick(expectedNames, "model predicted pred generated actual output")
	}
	if r.expected != nil && r.expected.startsWith("expected") {
		// Beside expected_actions, the output is called actions or actual_actions.
		subject := strings.Join(r.expected.words()[1:], " ")
		r.output = take("actual "+subject+", predicted "+subject+", "+subject, (*column).isNamed)
	}
	if r.output == nil {
		r.output = pick(outputNames, "expected gold reference correct best ideal target true")
	}
	r.question = pick(questionNames, "")
	return r
}

// words splits the column's own name at punctuation and between camelCase.
func (c *column) words() []string {
	var spaced []rune
	previous := ' '
	for _, r := range c.path[len(c.path)-1] {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced = append(spaced, ' ')
		}
		spaced, previous = append(spaced, unicode.ToLower(r)), r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (c *column) phrase() string { return " " + strings.Join(c.words(), " ") + " " }

func (c *column) isNamed(name string) bool    { return c.phrase() == " "+name+" " }
func (c *column) startsWith(name string) bool { return strings.HasPrefix(c.phrase(), " "+name+" ") }
func (c *column) mentions(name string) bool   { return strings.Contains(c.phrase(), " "+name+" ") }

// idCandidates lists the fields that are named like an id and, if one is needed, then the others that could serve.
func idCandidates(columns []*column, needed bool) []string {
	var named, others []string
	for _, c := range columns {
		switch kind := c.shape.Kind; {
		case len(c.path) > 1 || c.path[0] == "id" || !c.isAlwaysThere() || (kind != shape.String && kind != shape.Int):
		case c.mentions("id") || c.mentions("uuid"):
			named = append(named, c.path[0])
		case needed && slices.ContainsFunc(strings.Split(questionNames+", name, key", ", "), c.mentions):
			others = append(others, c.path[0]) // never an output, which would change the id when the system changes
		}
	}
	return append(named, others...)
}
