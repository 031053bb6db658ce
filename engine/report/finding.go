package report

import (
	"cmp"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// note is the severity of a finding that only informs.
const note spec.Severity = "note"

// finding is something to say at a place in a spec. The lines of its message are escaped.
type finding struct {
	spec.Span
	severity             spec.Severity
	rule, title, message string
}

func newFinding(at spec.Span, severity spec.Severity, rule, title string, lines ...string) finding {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = Escape(line)
	}
	return finding{at, severity, rule, Escape(title), strings.Join(escaped, "\n")}
}

// findings is the report for the formats that annotate files.
func findings(r *Report) []finding {
	var all []finding
	for _, d := range r.Diagnostics {
		all = append(all, newFinding(d.Span, d.Severity, d.Code, d.Code, strings.Split(strings.TrimSpace(d.Message+"\n"+d.Hint), "\n")...))
	}
	for _, run := range r.Runs {
		all = append(all, runFindings(run.Run)...)
	}
	for _, c := range r.comparisons() {
		all = append(all, comparisonFindings(c)...)
	}
	return all
}

func runFindings(run *result.Run) []finding {
	var all []finding
	file, name := spec.Span{File: run.Spec}, Title(run)
	var figures []string
	for i := range run.Evaluators {
		figures = append(figures, evaluatorSentence(run, &run.Evaluators[i]))
	}
	if run.Summary.Verdict == result.VerdictIncomplete {
		all = append(all, newFinding(file, spec.Error, "incomplete", name+": incomplete", append(whyIncomplete(run), figures...)...))
	}
	for _, goal := range run.Summary.Goals {
		if !goal.Missed() {
			continue
		}
		lines := []string{GoalSentence(run, goal)}
		if goal.Statistic != "" {
			lines = append(lines, Counts(run, goal.Evaluator))
		}
		e := evaluatorOf(run, goal)
		all = append(all, newFinding(spec.Span{File: cmp.Or(e.File, run.Spec), Line: e.Line}, spec.Error, "goal-missed", name+": goal missed", lines...))
	}
	if run.UploadError != "" {
		all = append(all, newFinding(file, spec.Error, "upload-failed", name+": upload failed", uploadSentence(run)))
	}
	if run.Summary.Verdict != result.VerdictIncomplete {
		all = append(all, newFinding(file, note, "summary", name+": "+string(run.Summary.Verdict), append(figures, Totals(run)...)...))
	}
	return all
}

func whyIncomplete(run *result.Run) []string {
	lines := append([]string(nil), run.Summary.Reasons...)
	for _, cause := range run.Summary.Causes {
		lines = append(lines, causeSentence(cause))
	}
	return lines
}

func evaluatorSentence(run *result.Run, e *result.Evaluator) string {
	sentence := "`" + e.Name + "`: "
	if mean, interval := meanOf(run, e, run.Summary.Evaluators[e.Name]); interval != undefined {
		sentence += "mean " + mean + " (" + interval + "), "
	} else if mean != undefined {
		sentence += "mean " + mean + ", "
	}
	return sentence + Counts(run, e.Name)
}

func comparisonFindings(c *result.Comparison) []finding {
	var all []finding
	file, name := spec.Span{File: c.Candidate.Spec}, comparisonTitle(c)
	if c.Verdict == result.ChangeIncomplete {
		all = append(all, newFinding(file, spec.Error, "incomplete", name+": incomplete", c.Reasons...))
	}
	var changes []string
	for _, evaluator := range c.Order {
		e := c.Evaluators[evaluator]
		changes = append(changes, ChangeSentence(evaluator, e))
		if e.Verdict == result.ChangeRegression {
			at := spec.Span{File: cmp.Or(e.File, file.File), Line: e.Line}
			all = append(all, newFinding(at, spec.Error, "regression", name+": regression", append([]string{ChangeSentence(evaluator, e)}, changeNotes(evaluator, e)...)...))
		}
	}
	if notes := comparisonNotes(c); len(notes) > 0 {
		all = append(all, newFinding(file, spec.Warning, "runs-differ", name+": the runs are not alike", notes...))
	}
	if len(changes) > 0 {
		_, verdict := changeOutcome(c.Verdict)
		all = append(all, newFinding(file, note, "summary", name+": "+verdict, changes...))
	}
	return all
}
