package web_test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkViews draws the views of runs with a million scores, in 10 evaluators over 300 nodes.
func BenchmarkViews(b *testing.B) {
	spec := `
evalspec: 1
name: Large
limits: none
dataset: data.jsonl
system: {name: s, params: {shift: 0}}
task: {recorded: input.text}
evaluators:
`
	for i := range 10 {
		spec += fmt.Sprintf("  e%d: {scorer: '(input.n + params.shift) %% %d / %[2]d', dimensions: {node: input.node}, goal: {gte: 0.4}}\n", i, i+7)
	}
	record := func(i int) string {
		return fmt.Sprintf(`{"id": "r%d", "n": %[1]d, "node": "node%d", "text": %q}`, i, i%300, strings.Repeat("word ", 100))
	}
	s := newSite(b)
	baseline, run := s.run(spec, 100_000, record, nil), s.run(spec, 100_000, record, map[string]string{"shift": "1"})
	for _, view := range []struct{ name, path string }{
		{"run", run},
		{"evaluation", "/evaluations/large"},
		{"records", run + "/records?page=1000"},
		{"filtered", run + "/records?outcome=missed&by.node=node7"},
		{"record", run + "/records/50000"},
		{"compare", "/compare?baseline=" + strings.TrimPrefix(baseline, "/runs/") + "&candidate=" + strings.TrimPrefix(run, "/runs/")},
	} {
		b.Run(view.name, func(b *testing.B) {
			for b.Loop() {
				s.open(view.path)
			}
		})
	}
}
