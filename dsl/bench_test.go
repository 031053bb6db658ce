package dsl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
)

var typicalScorers = []string{
	`output == input["Best Answer"]`,
	`output.contains(input["Best Answer"])`,
	`!output.contains("as an AI")`,
	`size(output) < 2000`,
	`output.trim().startsWith("The")`,
	`output.matches(r"\d{4}-\d{2}-\d{2}")`,
	`regex.extract(output, r"(?m)^\{.*$").hasValue()`,
	`input.tags.all(t, output.contains(t))`,
	`output.split("\n").size() <= 5`,
	`input.count / input.ratio > 0.5 ? 1 : 0.5`,
}

func benchmarkEval(b *testing.B, sources ...string) {
	vars := testVars(b)
	vars["output"] = strings.Repeat("The capital is a well-known city on the Seine, with 2 million people. ", 14) + "Paris, 2024-01-15\n{\"ok\": true}"
	var exprs []*dsl.Expr
	for _, source := range sources {
		exprs = append(exprs, compile(b, source))
	}
	ctx := b.Context()
	b.ReportAllocs()
	for b.Loop() {
		for _, expr := range exprs {
			if _, err := expr.Eval(ctx, vars); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkTenScorers(b *testing.B) { benchmarkEval(b, typicalScorers...) }

func BenchmarkScorer(b *testing.B) {
	for _, source := range append([]string{`output.lowerAscii().contains("paris")`, `output.matches("(?i)sorry|cannot")`,
		`output.matches(r"\w+@\w+\.com")`, `output.matches(r"[a-z]+, \d+")`, `regex.extract(output, r"[a-z]+, \d+")`, `size(output.split(" "))`, `twice(output).size()`}, typicalScorers...) {
		b.Run(source, func(b *testing.B) { benchmarkEval(b, source) })
	}
}

func BenchmarkNewEnv(b *testing.B) {
	for b.Loop() {
		_, err := dsl.NewEnv(nil)
		require.NoError(b, err)
	}
}

func BenchmarkCompileTenScorers(b *testing.B) {
	for b.Loop() {
		for _, source := range typicalScorers {
			compile(b, source)
		}
	}
}
