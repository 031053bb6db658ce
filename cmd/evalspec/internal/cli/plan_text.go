package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

func planText(now *planJSON) string {
	before := cmp.Or(now.Against, now)
	var text strings.Builder
	title := now.Spec
	if now.Against != nil {
		title += ", against " + before.Spec
	}
	fmt.Fprintln(&text, report.Escape(title))
	for _, t := range []*table{totalsTable(before, now), modelsTable(now), limitsTable(before, now)} {
		if len(t.rows) > 0 {
			fmt.Fprintln(&text)
			_ = t.print(&text) // a Builder does not fail
		}
	}
	if len(now.Models) > 0 {
		text.WriteString("\nCalls are at most these, before retries and the cache. Tokens and cost are estimates.\n")
	}
	return text.String()
}

// change shows a figure, after the one that it replaces if they differ.
func change(before, now string) string {
	if before == now {
		return now
	}
	return before + " → " + now
}

func changedCount(before, now int) string {
	if before == now {
		return count(now)
	}
	return fmt.Sprintf("%s → %s (%+d)", count(before), count(now), now-before)
}

func costText(cost *float64) string {
	switch {
	case cost == nil:
		return "unknown"
	case *cost >= 1 || *cost == 0:
		return fmt.Sprintf("%.2f", *cost)
	}
	return report.Number(cost, result.Display{})
}

func totalsTable(before, now *planJSON) *table {
	t := &table{indent: "  ", right: []int{1}}
	row := func(name string, was, is int) {
		if was+is > 0 {
			t.add(name, changedCount(was, is))
		}
	}
	if len(before.Runs)+len(now.Runs) > 0 {
		row("runs", max(1, len(before.Runs)), max(1, len(now.Runs)))
	}
	row("records", before.Records, now.Records)
	row("generations", before.Generations, now.Generations)
	row("scores", before.Scores, now.Scores)
	t.add("model calls", changedCount(before.Calls, now.Calls))
	row("other calls", before.OtherCalls, now.OtherCalls)
	row("calls of optimize, at most", before.OptimizeCalls, now.OptimizeCalls)
	if before.Calls+now.Calls > 0 {
		t.add("cost", change(costText(before.Cost), costText(now.Cost)))
	}
	return t
}

func modelsTable(now *planJSON) *table {
	t := &table{indent: "  ", right: []int{2, 3, 4, 5}}
	if len(now.Models) > 0 {
		t.add("CALLER", "MODEL", "CALLS", "TOKENS IN", "TOKENS OUT", "COST")
	}
	for _, m := range now.Models {
		t.add(cmp.Or(m.Evaluator, "task"), m.Model, count(m.Calls), count(m.InputTokens), count(m.OutputTokens), costText(m.Cost))
	}
	return t
}

func limitsTable(before, now *planJSON) *table {
	t := &table{indent: "  ", right: []int{1, 2, 3}}
	t.add("LIMIT", "USED", "MAX", "HEADROOM", "FROM")
	for _, use := range now.Limits {
		was := result.LimitUse{Max: use.Max}
		if at := slices.IndexFunc(before.Limits, func(u result.LimitUse) bool { return u.Name == use.Name }); at >= 0 {
			was = before.Limits[at]
		}
		wasMax, wasRoom := room(was)
		isMax, isRoom := room(use)
		t.add(use.Name, change(count(was.Used), count(use.Used)), change(wasMax, isMax), change(wasRoom, isRoom), use.Detail)
	}
	return t
}

func room(use result.LimitUse) (most, headroom string) {
	switch {
	case use.Max == nil:
		return "none", ""
	case use.Used > *use.Max:
		return count(*use.Max), count(use.Used-*use.Max) + " over"
	}
	return count(*use.Max), count(*use.Max - use.Used)
}
