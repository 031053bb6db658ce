package promptfoo

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
)

// evaluator is a check of defaultTest, or all the tests' own checks that have one method.
type evaluator struct {
	name string
	check
	// walks is set if it goes through a list in each record, which has its name.
	walks bool
}

// board sorts assertions into evaluators.
type board struct {
	*converter
	task       *task
	evaluators []*evaluator
	// taken has the names of the evaluators and of the records' fields.
	taken names
}

// maxEvaluators leaves room, under the limit of a run, for those that judge a whole test.
const maxEvaluators = 200

func (c *converter) evaluators(t *task) *board {
	b := &board{converter: c, task: t, taken: names{}}
	var unshared []assertion
	for _, a := range c.defaults.assertions {
		if !b.share(a) {
			unshared = append(unshared, a)
		}
	}
	for _, t := range c.tests {
		for _, v := range t.vars {
			b.taken[v.key] = true
		}
	}
	for _, t := range c.tests {
		if !t.skipsDefaultAsserts {
			b.addTo(t, unshared)
		}
		b.addTo(t, t.assertions)
		if t.threshold != nil && t.weight == 0 {
			if t.asserted && *t.threshold > 0 {
				c.gap(t.at, "the threshold is not converted: no converted assertion of this test has any weight")
			}
			t.threshold = nil
		}
	}
	return b
}

// share gives an assertion of defaultTest an evaluator of its own, if it means the same for every test.
func (b *board) share(a assertion) bool {
	if err := supported(a); err != nil {
		b.refuse(a, err)
		return true
	}
	var first check
	varies := false
	for i, t := range b.tests {
		converted, err := b.checkFor(t, a)
		if i == 0 {
			first = converted
		}
		if err != nil || t.skipsDefaultAsserts || converted.method != first.method {
			return false
		}
		varies = varies || converted.scorer != first.scorer || converted.text.cel() != first.text.cel()
	}
	if source, _ := a.value.(string); a.takesAnyText() && !isFile(source) && tagStart().MatchString(source) {
		parsed, _ := parse(source) // it has been rendered
		for i := range parsed {
			if parsed[i].path != nil && b.provide(&parsed[i]) != nil {
				return false
			}
		}
		var err error
		if first, err = b.check(a, parsed, b.tests[0].grader); err != nil {
			return false
		}
	} else if varies {
		return false
	}
	if len(b.evaluators) >= maxEvaluators/2 {
		return false
	}
	b.evaluators = append(b.evaluators, &evaluator{name: b.taken.unique(identifier(a.metric, a.name()), "_"), check: first})
	for _, t := range b.tests {
		b.count(t, a)
	}
	return true
}

func (b *board) checkFor(t *test, a assertion) (check, error) {
	if err := supported(a); err != nil {
		return check{}, err
	}
	v, err := b.valueFor(a, t.vars)
	if err != nil {
		return check{}, err
	}
	return b.check(a, v, t.grader)
}

func (b *board) addTo(t *test, assertions []assertion) {
	for _, a := range assertions {
		converted, err := b.checkFor(t, a)
		var e *evaluator
		if err == nil {
			e, err = b.walker(converted.method)
		}
		if err != nil {
			t.gaps = append(t.gaps, b.refuse(a, err))
			continue
		}
		item := converted.scorer
		if converted.kind != "" {
			item = converted.text[0].literal
		}
		list, _ := t.checks.get(e.name).([]any)
		b.table = ""
		if !b.spend(a.at, item) {
			return
		}
		t.checks.set(e.name, append(list, item))
		b.count(t, a)
	}
}

// count notes what a converted assertion asks of its test and of the task.
func (b *board) count(t *test, a assertion) {
	t.asserted, t.weight = true, t.weight+a.weight
	b.timed = b.timed || a.kind == "latency"
	if a.kind == "cost" && !b.task.priced {
		b.gap(a.at, "`%s` has no price to go by: evalspec has none built in, so add the model's `prices` under `providers`", a.name())
	}
}

// refuse lists an assertion, and returns a comment for its place in the spec.
func (b *board) refuse(a assertion, err error) string {
	b.gap(a.at, "%s is not converted: %v", either(a.kind == "", "an assertion with no type", "`"+a.name()+"`"), err)
	return fmt.Sprintf("%s: %s at %s", notConverted, cmp.Or(a.name(), "the assertion"), place(a.at))
}

func place(at spec.Span) string { return fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line) }

func (b *board) walker(m method) (*evaluator, error) {
	if i := slices.IndexFunc(b.evaluators, func(e *evaluator) bool { return e.walks && e.method == m }); i >= 0 {
		return b.evaluators[i], nil
	}
	if len(b.evaluators) == maxEvaluators {
		return nil, fmt.Errorf("it would need more than %d evaluators", maxEvaluators)
	}
	name := either(m.negated, "not_", "") + map[string]string{"": "checks", "llm-rubric": "rubrics", "similar": "similar_to"}[m.kind]
	if m.weight != 1 {
		name += "_weight_" + cel(m.weight)
	}
	e := &evaluator{name: b.taken.unique(identifier(m.metric, name), "_"), check: check{method: m}, walks: true}
	b.evaluators = append(b.evaluators, e)
	return e, nil
}

// load bounds the size of a run, with room for the evaluators and fields that are added when the spec is written.
func (b *board) load(generations int) engine.Load {
	load := engine.Load{Records: len(b.tests), GenerationsPerRecord: generations, ScoresPerGeneration: len(b.evaluators) + 4}
	longest := map[string]int{}
	for _, t := range b.tests {
		load.LargestRecord = max(load.LargestRecord, len(encode(slices.Concat(t.vars, t.checks, t.metadata)))+len(t.description)+200)
		for _, list := range t.checks {
			longest[list.key] = max(longest[list.key], len(list.value.([]any)))
		}
	}
	for _, length := range longest {
		load.ScoresPerEvaluator, load.ScoresPerGeneration = max(load.ScoresPerEvaluator, length), load.ScoresPerGeneration+length
	}
	return load
}

var notInName = pattern(`[^a-z0-9]+`)

// identifier makes a short name that CEL can read of the first text that gives one.
func identifier(texts ...string) string {
	for _, text := range texts {
		name := notInName().ReplaceAllString(strings.ToLower(text), "_")
		if name = strings.Trim(name[:min(len(name), 40)], "_"); spell.IsName(name) && name != "id" {
			return name
		}
	}
	return "check"
}
