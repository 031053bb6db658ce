package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func printOptimization(w io.Writer, o *result.Optimization) error {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(report.Escape(fmt.Sprintf(format, args...)) + "\n") }

	splits := fmt.Sprintf("%s to search on", counted(o.Splits.Feedback, "record"))
	if o.Splits.Validation > 0 {
		splits = fmt.Sprintf("%s for feedback, %s for validation", counted(o.Splits.Feedback, "record"), count(o.Splits.Validation))
	}
	line("%s: %s, with %s and %s held out", o.Name, o.Algorithm, splits, count(o.Splits.Holdout))
	if len(o.Candidates) > 0 {
		line("")
		_ = trajectory(o).print(&out) // a Builder does not fail
	}
	if o.Winner != nil {
		baseline, winner := o.Candidates[0].Params, o.Candidates[*o.Winner].Params
		for _, name := range slices.Sorted(maps.Keys(winner)) {
			if changes := paramDiff(baseline[name], winner[name]); len(changes) > 0 {
				line("")
				line("%s, from #0 to #%d:", name, *o.Winner)
				for _, change := range changes {
					line("  %s", change)
				}
			}
		}
		gain := o.Gain
		line("")
		line("On the holdout: %.3f → %.3f, a gain of %+.3f%s; %s better, %s worse, p = %.2g", *gain.Baseline, *gain.Candidate, *gain.Delta,
			gainInterval(gain.Interval), count(gain.Better), count(gain.Worse), gain.PValue)
	}
	line("")
	for _, note := range o.Notes {
		line("Note: %s", note)
	}
	line("%s", strings.TrimSuffix(string(o.Verdict)+": "+strings.Join(o.Reasons, "; "), ": "))
	line("%s and %s; optimization %s", counted(o.TaskCalls, "output"), counted(o.MutatorCalls, "proposal"), shortID(o.ID))
	if o.URL != "" {
		line("%s", o.URL)
	}
	if o.UploadError != "" {
		line("The upload failed: %s", o.UploadError)
	}
	switch {
	case len(o.Written) > 0:
		line("Wrote %s", strings.Join(o.Written, ", "))
	case len(o.Candidates) > 0 && (o.Verdict == result.OutcomeIncomplete || o.UploadError != ""):
		line("To go on: evalspec resume %s", shortID(o.ID))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func trajectory(o *result.Optimization) *table {
	t := &table{indent: "  ", right: []int{0, 1, 2, 3}}
	t.add("#", "from", "score", "errors", "result", "hypothesis")
	for _, c := range o.Candidates {
		parent, errors := "", 0
		if c.Parent != nil {
			parent = count(*c.Parent)
		}
		for _, run := range c.Runs {
			errors += run.Errors
		}
		t.add(count(c.Number), parent, objectiveText(c.Score), count(errors), fateOf(c), c.Hypothesis)
	}
	return t
}

func fateOf(c *result.Candidate) string {
	switch {
	case c.Resolution == "":
		return "unfinished"
	case c.Reason != "":
		return fmt.Sprintf("%s (%s)", c.Resolution, c.Reason)
	}
	return string(c.Resolution)
}

func objectiveText(score *float64) string {
	if score == nil {
		return ""
	}
	return fmt.Sprintf("%.3f", *score)
}

func gainInterval(interval *result.Interval) string {
	if interval == nil {
		return ""
	}
	return fmt.Sprintf(" (95%% interval %+.3f to %+.3f)", interval[0], interval[1])
}

// paramDiff gives the lines of a unified diff, without its heading.
func paramDiff(before, after any) (lines []string) {
	spell := func(v any) []byte {
		text, _ := value.Text(v) // a param is never null
		return []byte(strings.TrimSuffix(text, "\n") + "\n")
	}
	const headingLines = 4 // the two names twice, and the first place
	all := strings.Split(strings.TrimSuffix(string(diff.Diff("", spell(before), "", spell(after))), "\n"), "\n")
	for _, line := range all[min(headingLines, len(all)):] {
		if strings.HasPrefix(line, "@@") {
			line = "…"
		}
		lines = append(lines, line)
	}
	return lines
}
