// Package starter writes a first spec, which runs with no key.
package starter

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
)

// Example is a spec with records of its own.
//
//go:embed first.yaml
var Example string

// Fit is a spec for a data file, with the fields that it took for each role. A role that no field fills is empty.
type Fit struct {
	Spec     string `json:"-"`
	Records  int    `json:"records"`
	ID       string `json:"id,omitempty"`
	GroupBy  string `json:"group_by,omitempty"`
	Question string `json:"question,omitempty"`
	Expected string `json:"expected,omitempty"`
	// Output is the field with recorded outputs. Without one, the task is a placeholder.
	Output string `json:"output,omitempty"`
}

// From fits a spec in the folder specDir to a data file. The Fit is nil beside errors.
func From(ctx context.Context, file engine.DataFile, specDir string) (*Fit, spec.Diagnostics) {
	t, found := readTable(ctx, file)
	if t == nil {
		return nil, found
	}
	r := t.guessRoles()
	name := strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path))
	paragraphs := []string{
		"evalspec: 1\nname: " + spell.Scalar(spell.Literal(fmt.Sprintf("%.60s", cmp.Or(strings.TrimSpace(spell.Line(name)), "Evaluation")))) + "\n",
		t.dataset(specDir), t.task(r), t.evaluator(r),
	}
	load := engine.Load{Records: t.Records, LargestRecord: t.LargestRecord, ScoresPerEvaluator: t.largestGroup}
	if !load.FitsLimits() {
		paragraphs = append(paragraphs, "# The data is more than one upload may hold. To upload a part, remove this and set `dataset.sample`.\nlimits: none\n")
	}
	return &Fit{
		Spec: strings.Join(paragraphs, "\n"), Records: t.Records, ID: t.file.ID, GroupBy: t.file.GroupBy,
		Question: r.question.name(), Expected: r.expected.name(), Output: r.output.name(),
	}, found
}

func (t *table) dataset(specDir string) string {
	const shown = 12
	var names []string
	for _, c := range t.columns[:min(len(t.columns), shown)] {
		names = append(names, fmt.Sprintf("%.40s", c.name()))
	}
	if len(t.columns) > shown {
		names = append(names, "...")
	}
	text := "# Each record is `input` below. Its fields: " + spell.Line(strings.Join(names, ", ")) + "\n"
	if t.file.GroupBy != "" {
		text += "# No field tells the rows apart, so those that share an id are one record, which has them as `rows`.\n"
	}
	path, keys := spell.Scalar(spell.Path(specDir, t.file.Path)), ""
	for _, key := range [][2]string{{"sheet", t.file.Sheet}, {"id", t.file.ID}, {"group_by", t.file.GroupBy}} {
		if key[1] != "" {
			keys += "  " + key[0] + ": " + spell.Scalar(key[1]) + "\n"
		}
	}
	if keys == "" {
		return text + "dataset: " + path + "\n"
	}
	return text + "dataset:\n  path: " + path + "\n" + keys
}

func (t *table) task(r roles) string {
	comment, recorded := "# PLACEHOLDER: no field looks like a recorded output. This task gives empty text, so the run misses its goal.\n", `""`
	if r.output != nil {
		comment, recorded = "# The task gives an `output` for each record. This one reads it from the data, and calls no model.\n", r.output.value("input")
	}
	record := "input"
	if t.file.GroupBy != "" {
		record, recorded = "input.rows[0]", "input.rows.map(row, "+r.output.value("row")+")"
	}
	question := "Write your prompt here, with fields of the record as ${{ input }}"
	if r.question != nil {
		question = "${{ " + r.question.text(record) + " }}"
	}
	advice := "put this in its place"
	if t.file.GroupBy != "" || !r.output.isText() {
		advice += ", and make the evaluator read `output` as text"
	}
	return comment + "task:\n  recorded: " + spell.Scalar(recorded) + "\n" +
		"# To ask a model, set MISTRAL_API_KEY and " + advice + " (or use openai/... or ollama/...):\n" +
		"# task:\n#   chat:\n#     model: mistral/mistral-small-latest\n#     messages:\n#       - user: " + spell.Scalar(question) + "\n"
}
