package starter

import (
	"slices"
	"strings"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/spec/shape"
)

// shortAnswerBytes is the mean length up to which answers are labels or names, and can be compared whole.
const shortAnswerBytes = 30

// metric is a first evaluator.
type metric struct{ name, why, scorer, goal string }

func (t *table) evaluator(r roles) string {
	record, output, keys := "input", "output", ""
	if t.file.GroupBy != "" {
		record, output, keys = "item", "output[index]", "    for_each: input.rows\n"
	}
	outputKind := shape.String
	if !r.output.isText() {
		outputKind = r.output.shape.Kind
	}
	m := metric{"answered", "No field looks like an expected answer, so this checks only that there is an output.", asText(output, outputKind) + `.trim() != ""`, "1"}
	if r.expected != nil {
		m = r.expected.compare(record, output, outputKind)
		if conditions := r.expected.usable(record); conditions != "" {
			keys += "    when: " + spell.Scalar(conditions) + "\n"
		}
	}
	return "# A scorer is a CEL expression, and `evalspec functions` lists what it can call. A missed goal fails the run.\n" +
		"evaluators:\n  # " + m.why + " The goal is a first guess.\n  " + m.name + ":\n" + keys +
		"    scorer: " + spell.Scalar(m.scorer) + "\n    goal: {gte: " + m.goal + "}\n"
}

// usable is the condition under which a record has an expected value, if some have none.
func (c *column) usable(record string) string {
	conditions := c.presence(record)
	switch {
	case c.blanks > 0 && c.shape.Kind == shape.String:
		conditions = append(conditions, c.read(record)+`.trim() != ""`)
	case c.blanks > 0 && c.isTextList():
		conditions = append(conditions, "size("+c.read(record)+") > 0")
	}
	return strings.Join(conditions, " && ")
}

func (c *column) isTextList() bool {
	return c.shape.Kind == shape.List && c.shape.Elem != nil && c.shape.Elem.Kind == shape.String && !c.shape.Elem.Nullable
}

// isCalls reports whether the column lists tool calls by name.
func (c *column) isCalls() bool {
	if c.shape.Kind != shape.List || c.shape.Elem == nil || !slices.ContainsFunc([]string{"actions", "tools", "calls"}, c.mentions) {
		return false
	}
	name, isNamed := c.shape.Elem.Fields["name"]
	return isNamed && name.LackedBy == ""
}

func isNumber(kind shape.Kind) bool { return kind == shape.Int || kind == shape.Double }

func isNested(kind shape.Kind) bool {
	return kind == shape.List || kind == shape.Object || kind == shape.Map
}

// compare picks a metric by what the expected column holds.
func (c *column) compare(record, output string, outputKind shape.Kind) metric {
	expected, kind, text := c.read(record), c.shape.Kind, asText(output, outputKind)
	isShort := c.bytes <= shortAnswerBytes*c.texts
	correct := func(why, scorer string) metric { return metric{"correct", why, scorer, "0.8"} }
	switch {
	case c.isCalls() && outputKind == shape.List:
		return metric{"tools", "How far the tools that were called agree with the expected ones, from 0 to 1.", "toolF1(" + output + ", " + expected + ".map(call, call.name))", "0.8"}
	case isNested(kind) && isNested(outputKind):
		return metric{"similar", "How much of the expected JSON the output has, from 0 to 1.", "jsonSimilarity(" + output + ", " + expected + ")", "0.8"}
	case isNumber(kind) && isNumber(outputKind):
		return correct("The output is the expected number.", "approx("+output+", "+expected+")")
	case isNumber(kind):
		return correct("The last number in the output is the expected one.", "lastNumber("+text+") == "+expected)
	case kind == shape.String && c.numbers == c.texts:
		return correct("The output and the expected answer end in the same number.", "lastNumber("+text+") == lastNumber("+expected+")")
	case c.isTextList() && isShort:
		return correct("The output is one of the expected answers, whatever its case and spacing.", expected+".exists(answer, normalize("+text+") == normalize(answer))")
	case c.isTextList() || (kind == shape.String && !isShort):
		return metric{"overlap", "How much of its text the output shares with the expected answer, from 0 to 1.", "chrf(" + text + ", " + expected + ")", "0.5"}
	case isNested(kind):
		return metric{"similar", "How much of the expected JSON the output has, from 0 to 1.", "containsJSON(" + text + ") ? jsonSimilarity(findJSON(" + text + "), " + expected + ") : 0", "0.8"}
	}
	return correct("The output is the expected answer, whatever its case and spacing.", "normalize("+text+") == normalize("+asText(expected, kind)+")")
}
