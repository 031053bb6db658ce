package report

import (
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
)

// widestMatrix is the most runs that fit side by side as columns. More become rows.
const widestMatrix = 5

// overview leads several sections with the worst of their verdicts, and sets the runs of each matrix side by side.
func overview(r *Report, all []section) section {
	worst := slices.MaxFunc(all, func(a, b section) int { return rank(a) - rank(b) })
	s := section{mark: worst.mark, verdict: worst.verdict}
	var verdicts []string
	counts := map[string]int{}
	for _, one := range all {
		if counts[one.verdict]++; counts[one.verdict] == 1 {
			verdicts = append(verdicts, one.verdict)
		}
		if one.mark >= bad && len(one.why) > 0 {
			s.why = append(s.why, one.subject+": "+one.why[0])
		}
	}
	for i, verdict := range verdicts {
		verdicts[i] = whole(counts[verdict]) + " " + verdict
	}
	s.subject = "overall: " + strings.Join(verdicts, ", ")

	var specs []string
	matrices := map[string][]*result.Run{}
	for _, run := range r.Runs {
		if len(run.Combination) == 0 {
			continue
		}
		if matrices[run.Spec] = append(matrices[run.Spec], run.Run); len(matrices[run.Spec]) == 2 {
			specs = append(specs, run.Spec)
		}
	}
	for _, spec := range specs {
		s.tables = append(s.tables, matrixTable(matrices[spec]))
	}
	return s
}

// rank orders sections by how much they matter. That a comparison found nothing does not outrank a pass.
func rank(s section) int {
	if s.verdict == noChange {
		return int(unmarked)
	}
	return int(s.mark)
}

func matrixTable(runs []*result.Run) table {
	var grid [][]string
	line := func(name string, cell func(*result.Run) string) {
		cells := []string{name}
		for _, run := range runs {
			cells = append(cells, cell(run))
		}
		if strings.Join(cells[1:], "") != "" {
			grid = append(grid, cells)
		}
	}
	line("", func(run *result.Run) string { return combinationLabel(run.Combination) })
	line("verdict", func(run *result.Run) string {
		return verdictMark(run.Summary.Verdict).String() + " " + string(run.Summary.Verdict)
	})
	for i, first := range runs[0].Evaluators {
		line(first.Name, func(run *result.Run) string {
			if i >= len(run.Evaluators) || run.Evaluators[i].Name != first.Name {
				return undefined
			}
			mean, interval := meanOf(run, &run.Evaluators[i], run.Summary.Evaluators[first.Name])
			if interval != undefined {
				mean += " (" + interval + ")"
			}
			return evaluatorMark(run, first.Name).String() + " " + mean
		})
	}
	for _, e := range runs[0].RunEvaluators {
		line(e.Name, func(run *result.Run) string {
			m, shown := runScoreOf(run, &e)
			return m.String() + " " + shown
		})
	}
	line("mean latency", func(run *result.Run) string {
		if run.Summary.Generations.LatencyMS == nil {
			return ""
		}
		return Number(run.Summary.Generations.LatencyMS, milliseconds)
	})
	line("cost", func(run *result.Run) string {
		if run.Summary.Usage == nil {
			return ""
		}
		return cost(run.Summary.Usage)
	})
	if len(runs) > widestMatrix {
		grid = transposed(grid)
	}
	t := table{title: plainName(runs[0].Name, runs[0].Spec, runs[0].Combination), header: grid[0]}
	for _, cells := range grid[1:] {
		t.add(unmarked, cells...)
	}
	return t
}

func transposed(grid [][]string) [][]string {
	turned := make([][]string, len(grid[0]))
	for _, cells := range grid {
		for i, cell := range cells {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}
