package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

func (b *builder) fanOutNeeds() []need {
	run, root := &b.plan.Run, b.spec.Node
	records, generations := run.Records, run.NumGenerations
	dataAt, evaluatorsAt := root.Get("dataset").KeySpan(), root.Get("evaluators").KeySpan()
	generationsAt := dataAt
	if b.spec.NumGenerations.IsSet() {
		generationsAt = b.spec.NumGenerations.Node.Span()
	}
	most := b.limits[limits.GenerationsPerRun]
	needs := []need{
		{limits.RecordsPerRun, records, "records", dataAt, "select fewer with `where`, `sample` or `limit`, or split the dataset"},
		{limits.NumGenerations, generations, "generations of each record", generationsAt, "lower `num_generations`"},
		{
			limits.GenerationsPerRun, records * generations, stats.Count(records, "record") + " × " + stats.Count(generations, "generation"), generationsAt,
			fmt.Sprintf("lower `num_generations` to %s, or the records to %s", count(max(1, most/max(1, records))), count(most/generations)),
		},
		b.evaluatorsNeed(evaluatorsAt),
	}
	total, terms := 0, map[int]int{}
	for i, e := range b.plan.Evaluators {
		scores := run.Evaluators[i].NumScores
		total += scores
		terms[scores]++
		n := need{limits.NumScores, scores, fmt.Sprintf("scores of `%s`", e.Name), b.spec.Evaluators[i].Name.Node.Span(), "lower `num_scores`"}
		if e.ForEach != nil {
			n.what = fmt.Sprintf("scores of `%s`: %s × %s", e.Name, stats.Count(e.MaxItems, "item"), stats.Count(e.Repeats, "repeat"))
			n.fix = "lower `max_items` or `num_scores`, or split the list over two evaluators with filter()"
		}
		needs = append(needs, n)
	}
	return append(needs, need{
		limits.ScoresPerGeneration, total, "scores of one generation: " + sumOfTerms(terms), evaluatorsAt,
		"lower `max_items` or `num_scores` of the largest, or move evaluators to a second spec",
	})
}

// sumOfTerms spells counts by size as "2 × 100 + 3 × 1".
func sumOfTerms(terms map[int]int) string {
	var sizes []int
	for size := range terms {
		sizes = append(sizes, size)
	}
	slices.SortFunc(sizes, func(a, b int) int { return b - a })
	var parts []string
	for _, size := range sizes {
		parts = append(parts, fmt.Sprintf("%s × %s", count(terms[size]), count(size)))
	}
	return cmp.Or(strings.Join(parts, " + "), "none")
}

func (b *builder) evaluatorsNeed(at spec.Span) need {
	run := &b.plan.Run
	derived := len(studio.DerivedScores(run))
	n := need{
		limit: limits.EvaluatorsPerRun, used: len(run.Evaluators) + len(run.RunEvaluators) + derived, at: at,
		what: stats.Count(len(run.Evaluators), "evaluator") + " + " + stats.Count(len(run.RunEvaluators), "run evaluator"),
		fix:  "merge those that measure the same thing with `for_each` and `dimensions`, or move some to a second spec",
	}
	if derived > 0 {
		n.what += " + " + stats.Count(derived, "statistic") + " that the API lacks"
	}
	if n.used > b.limits[n.limit] {
		if families := b.perNodeFamilies(); len(families) > 0 {
			n.fix = forEachForm(families[0].metric)
		}
	}
	return n
}

func (b *builder) textNeeds() []need {
	var needs []need
	name := func(of, text string, at spec.Span) {
		needs = append(needs, need{limits.NameChars, limits.Chars(text), "characters in the name of " + of, at, "shorten it"})
	}
	s := b.spec
	if s.Name.IsSet() {
		name("the evaluation", b.label(s.Name), s.Name.Node.Span())
	} else {
		name("the evaluation, which is the file's", b.plan.Run.Evaluation.Name, s.Node.Get("evalspec").KeySpan())
	}
	if s.System != nil && s.System.Name.IsSet() {
		name("the system", b.label(s.System.Name), s.System.Name.Node.Span())
	}
	if u := s.Upload; u != nil {
		name("the run", b.label(u.Run), u.Run.Node.Span())
		for of, target := range map[string]*spec.Target{"the project": u.Project, "the evaluation": u.Evaluation} {
			if target != nil {
				name(of, b.label(target.Name), target.Name.Node.Span())
			}
		}
	}
	for _, e := range s.Evaluators {
		name("an evaluator", e.Name.Value, e.Name.Node.Span())
	}
	for _, e := range s.RunEvaluators {
		name("a run evaluator", e.Name.Value, e.Name.Node.Span())
	}
	for _, derived := range studio.DerivedScores(&b.plan.Run) {
		owner := s.Evaluators[slices.Index(names(s.Evaluators), derived.Evaluator)].Name
		if limits.Chars(owner.Value) <= b.limits[limits.NameChars] {
			name(fmt.Sprintf("the run score `%s`", derived.Name), derived.Name, owner.Node.Span())
		}
		if slices.Contains(names(s.Evaluators), derived.Name) || slices.Contains(names(s.RunEvaluators), derived.Name) {
			b.found.Add(owner.Node.Span().Errorf("duplicate-name", "a statistic of this evaluator is sent as the run score `%s`, and that name is taken", derived.Name).
				Hintf("rename the other one, or give the statistic a `name`"))
		}
	}
	if o := s.Optimize; o != nil && o.Steer.IsSet() {
		needs = append(needs, need{limits.SteerChars, limits.Chars(o.Steer.Value), "characters in `steer`", o.Steer.Node.Span(), "shorten it"})
	}
	return needs
}

func (b *builder) sizeNeeds() []need {
	const blobs = "refer to blobs by URL or id"
	run, root := &b.plan.Run, b.spec.Node
	declaration, _ := value.Marshal(studio.Declare(run, b.limits)) // a spec holds no NaN
	needs := []need{
		{limits.FieldBytes, studio.RunMetadataSize(run), "bytes in the run's metadata", cmp.Or(root.Get("metadata"), root.Get("evaluators")).KeySpan(), blobs},
		{limits.RequestBytes, len(declaration), "bytes in the run's declaration", cmp.Or(root.Get("system"), root.Get("evaluators")).KeySpan(), "shorten the params and descriptions"},
		{
			limits.RecordBytes, b.leastRecordBytes(), "bytes in one record's scores, before any output", root.Get("evaluators").KeySpan(),
			"lower `num_generations` or `num_scores`",
		},
	}
	if u := b.spec.Upload; u != nil && u.BatchSize.IsSet() {
		needs = append(needs, need{limits.BatchRecords, u.BatchSize.Value, "records in a batch", u.BatchSize.Node.Span(), "lower `batch_size`"})
	}
	if b.data.Data == nil {
		return needs
	}
	entries := b.data.Data.Entries()
	input := func(limit limits.Name, index, overhead int, what string) need {
		return need{limit, entries[index].Size + overhead, fmt.Sprintf(what, entries[index].ID), b.data.Data.Place(index), blobs}
	}
	largest := slices.Index(entries, slices.MaxFunc(entries, func(a, b dataset.Entry) int { return a.Size - b.Size }))
	reported := 0
	for index, entry := range entries {
		if index == largest || (entry.Size > b.limits[limits.FieldBytes] && reported < maxRecordFailures) {
			needs = append(needs, input(limits.FieldBytes, index, 0, "bytes in the input of record %s"))
			reported++
		}
	}
	return append(needs, input(limits.RequestBytes, largest, inputOverhead, "bytes in a batch that holds only record %s"))
}

// The bytes that the API's format puts around one input, and the least that it needs for one score.
const (
	inputOverhead   = len(`{"records":[{"id":"00000000-0000-0000-0000-000000000000","input":}]}`)
	leastScoreBytes = len(`{"evaluator_id":"00000000-0000-0000-0000-000000000000","value":1},`)
)

// leastRecordBytes counts the scores that every generation gets. Outputs are measured as they come.
func (b *builder) leastRecordBytes() int {
	scores := 0
	for _, e := range b.plan.Evaluators {
		if e.ForEach == nil && e.When == nil {
			scores += e.Repeats
		}
	}
	return b.plan.Run.NumGenerations * scores * leastScoreBytes
}
