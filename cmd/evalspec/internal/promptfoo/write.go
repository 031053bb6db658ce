package promptfoo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/spec"
)

// notConverted marks each gap in the spec.
const notConverted = "NOT CONVERTED"

// draft is all that a spec is written from.
type draft struct {
	specDir    string
	config     *spec.Node
	task       *task
	evaluators *board
}

func (c *converter) write(d draft) string {
	options := d.config.Get("evaluateOptions")
	c.only(options, "repeat", "maxConcurrency", "cache")
	repeat := c.count(options.Get("repeat"))
	thresholdField := ""
	if slices.ContainsFunc(c.tests, func(t *test) bool { return t.threshold != nil }) {
		thresholdField = d.evaluators.taken.unique("threshold", "_")
	}

	var system, calls, limits object
	system.setFilled("params", d.task.params)
	calls.set(d.task.kind, d.task.keys)
	calls.set("concurrency", c.count(options.Get("maxConcurrency")))
	if c.timed {
		calls = append(calls, field{"cache", false, "A cached answer would repeat its first latency."})
	} else if scalar(options.Get("cache")) == false {
		calls.set("cache", false)
	}
	task := object{{key: "task", value: calls}}
	task.set("num_generations", repeat)
	if generations, _ := repeat.(int64); !d.evaluators.load(int(generations)).FitsLimits() {
		limits = object{{"limits", "none", "This is more than one upload may hold."}}
	}
	head, dataset := c.head(d.config), c.dataset(d, thresholdField)
	evaluators := d.evaluators.section(thresholdField)

	intro := []string{"Imported from " + filepath.Base(c.file) + ". As in promptfoo, the run fails if any test does."}
	gaps := []string{"This evaluator fails every run, so that none passes with a check missing. Deal with each line, then delete it."}
	for _, finding := range c.findings() {
		if finding.Severity == spec.Error {
			gaps = append(gaps, notConverted+": "+place(finding.Span)+": "+finding.Message)
		} else {
			intro = append(intro, "Note: "+finding.Message+".")
		}
	}
	if len(gaps) > 1 {
		intro = append(intro, "Some of it was "+notConverted+": see the last evaluator.")
		evaluators = append(evaluators, field{d.evaluators.taken.unique("not_converted", "_"), gate("false"), comment(gaps...)})
	}
	var settings object
	settings.setFilled("providers", c.providersSection())
	settings.setFilled("system", system)
	settings.setFilled("matrix", d.task.matrix)
	return comment(intro...) + "\n" + paragraphs(head, settings, task, object{{key: "evaluators", value: evaluators}}, limits, dataset)
}

func paragraphs(sections ...object) string {
	var texts []string
	for _, section := range sections {
		if len(section) == 0 {
			continue
		}
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		_, _ = encoder.Encode(toYAML(section)), encoder.Close() // the nodes are valid, and a Builder takes all
		texts = append(texts, text.String())
	}
	return strings.Join(texts, "\n")
}

func (c *converter) head(config *spec.Node) object {
	head := object{{key: "evalspec", value: int64(1)}}
	// A run's name has 100 characters at most, and a matrix adds to it.
	if text := strings.TrimSpace(textOf(config.Get("description"))); text != "" {
		head.set(either(utf8.RuneCountInString(text) > 60 || text != spell.Line(text), "description", "name"), literal(text))
	}
	if tags := c.mapping(config.Get("tags")); len(tags) > 0 {
		head.set("metadata", object{{key: "tags", value: tags}})
	}
	return head
}

func (c *converter) dataset(d draft, thresholdField string) object {
	if c.table != "" {
		return object{{key: "dataset", value: spell.Path(d.specDir, c.table)}}
	}
	var keys object
	taken, idField := d.evaluators.taken, ""
	// A var named id would be taken for the record's id, though it need not be unique.
	if taken["id"] || slices.ContainsFunc(c.tests, func(t *test) bool { return t.description != "" }) {
		if idField = taken.unique(either(taken["id"], "test", "id"), "_"); idField != "id" {
			keys.set("id", idField)
		}
	}
	metadataField, copies, ids := taken.unique("metadata", "_"), map[string]int{}, names{}
	shared := d.evaluators.sharedThreshold() != nil
	records := make([]any, len(c.tests))
	for i, t := range c.tests {
		var record object
		if idField != "" {
			id := cmp.Or(strings.TrimSpace(t.description), "test "+strconv.Itoa(i+1))
			copies[id]++
			record.set(idField, ids.unique(either(copies[id] > 1, id+" #"+strconv.Itoa(copies[id]), id), " #"))
		}
		record = slices.Concat(record, t.vars, t.checks)
		if t.threshold != nil && !shared {
			record.set(thresholdField, *t.threshold)
		}
		record.setFilled(metadataField, t.metadata)
		records[i] = commented{record, comment(t.gaps...)}
	}
	keys.set("records", records)
	return object{{key: "dataset", value: keys}}
}
