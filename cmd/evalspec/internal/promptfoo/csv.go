package promptfoo

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// csvTests reads a test from each row. Columns that start with two underscores are settings, and the others are vars.
func (c *converter) csvTests(path, text string) (tests []*test, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	header, err := reader.Read()
	if err != nil {
		return nil, err
	}
	reader.LazyQuotes = true
	plain := isPlainHeader(header) && !strings.Contains(text, "\n\n")
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.New(path + ": " + err.Error())
		}
		line, _ := reader.FieldPos(0)
		tests = append(tests, c.csvTest(spec.Span{File: path, Line: line, Column: 1}, header, row))
		plain = plain && isPlainRow(row) && !slices.Equal(row, header)
	}
	if _, err := csv.NewReader(strings.NewReader(text)).ReadAll(); plain && err == nil && !strings.ContainsAny(path, "*?[{") {
		c.table = path
	}
	return tests, nil
}

// isPlainHeader and isPlainRow report whether promptfoo and a dataset read the same from a row.
func isPlainHeader(header []string) bool {
	seen := names{"": true, "id": true}
	return len(header) > 1 && !slices.ContainsFunc(header, func(name string) bool {
		return seen.unique(name, " ") != name || name != strings.TrimSpace(name) || strings.HasPrefix(name, "__") || strings.ContainsAny(name, ";|\t#=")
	})
}

func isPlainRow(row []string) bool {
	return strings.TrimSpace(strings.Join(row, "")) != "" && !slices.ContainsFunc(row, func(cell string) bool {
		return isFile(cell) || strings.Contains(cell, "\n") || tagStart().MatchString(cell)
	})
}

func (c *converter) csvTest(at spec.Span, header, row []string) *test {
	t := &test{at: at, keepsLists: c.defaults.keepsLists}
	metric := ""
	for i, cell := range row {
		name, isEmpty := strings.TrimSpace(header[i]), strings.TrimSpace(cell) == ""
		key, isMetadata := strings.CutPrefix(name, "__metadata:")
		switch {
		case !settingColumn().MatchString(name):
			t.vars.set(name, cell)
		case isEmpty:
		case strings.HasPrefix(name, "__expected"):
			t.assertions = append(t.assertions, shorthand(at, strings.TrimSpace(cell)))
		case name == "__description":
			t.description = cell
		case name == "__metric":
			metric = cell
		case name == "__threshold" && decimal().MatchString(strings.TrimSpace(cell)):
			t.threshold = parseNumber(cell)
		case isMetadata && !strings.HasSuffix(key, "[]"):
			t.metadata.set(key, cell)
		default:
			c.gap(at, "the cell under `%s` is not converted", name)
		}
	}
	for i := range t.assertions {
		t.assertions[i].metric = metric
	}
	return t
}

func parseNumber(text string) *float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return nil
	}
	return &n
}

// assertionTypes are all that promptfoo knows in a cell. A cell that starts with none of them is the expected output.
const assertionTypes = `agent-rubric|answer-relevance|bleu|classifier|i?contains(?:-all|-any)?|contains-(?:html|json|sql|xml)|` +
	`context-(?:faithfulness|recall|relevance)|conversation-relevance|cost|equals|factuality|finish-reason|g-eval|gleu|guardrails|` +
	`is-(?:html|json|refusal|sql|xml|valid-function-call|valid-openai-(?:function|tools)-call)|javascript|latency|levenshtein|` +
	`llm-rubric|pi|meteor|model-graded-(?:closedqa|factuality)|moderation|perplexity(?:-score)?|python|regex|rouge-[lns]|ruby|` +
	`similar(?::cosine|:dot|:euclidean)?|starts-with|tool-call-f1|skill-used|trajectory:(?:goal-success|tool-args-match|step-count|` +
	`tool-sequence|tool-used)|trace-(?:error-spans|span-count|span-duration)|search-rubric|webhook|word-count`

var (
	settingColumn = pattern(`^__(expected|metadata(:|$)|config:|(prefix|suffix|description|providerOutput|metric|threshold)$)`)
	typedCell     = pattern(`(?s)^(not-)?(` + assertionTypes + `)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?$`)
)

// shorthand reads an `__expected` cell: `type(threshold): value`.
func shorthand(at spec.Span, cell string) assertion {
	a := assertion{at: at, kind: "equals", value: cell, hasValue: true, weight: 1}
	prefix, rest, hasPrefix := strings.Cut(cell, ":")
	match := typedCell().FindStringSubmatch(cell)
	switch {
	case hasPrefix && (prefix == "fn" || prefix == "eval"):
		a.kind = "javascript"
	case hasPrefix && prefix == "grade":
		a.kind, a.value = "llm-rubric", strings.TrimSpace(rest)
	case match != nil:
		a.negated, a.kind, a.threshold = match[1] != "", match[2], parseNumber(match[3])
		a.value, a.hasValue = strings.TrimSpace(match[4]), hasPrefix
		if a.threshold == nil && a.kind == "similar" {
			a.threshold = new(0.8) // not the 0.75 of YAML
		}
	}
	return a
}
