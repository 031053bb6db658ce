package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// testsJSON is described by schemas/test.schema.json.
type testsJSON struct {
	Passed int           `json:"passed"`
	Failed int           `json:"failed"`
	Tests  []result.Test `json:"tests"`
}

func (a *app) testCommand() *cobra.Command {
	var out output
	command := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the evaluators' own tests, with no task and no model",
		RunE: func(command *cobra.Command, args []string) error {
			tests, err := a.runTests(command.Context(), args)
			if err != nil {
				return a.refuse(&out, strings.Join(args, " "), err)
			}
			all := testsJSON{Tests: tests}
			for _, test := range tests {
				if test.Passed {
					all.Passed++
				} else {
					all.Failed++
					a.raise(exitMissed)
				}
			}
			if out.format == "json" {
				return printJSON(a.Stdout, all)
			}
			_, err = fmt.Fprint(a.Stdout, testsText(all))
			return err
		},
	}
	addFormat(command, &out.format, "text", "json")
	return command
}

func (a *app) runTests(ctx context.Context, args []string) (all []result.Test, err error) {
	paths, err := findSpecs(args)
	if err != nil {
		return nil, err
	}
	var mistakes spec.Diagnostics
	for _, path := range paths {
		tests, err := a.engine.Test(ctx, path)
		if invalid, ok := errors.AsType[*engine.SpecError](err); ok {
			mistakes.Add(invalid.Diagnostics...)
		} else if err != nil {
			return nil, err
		}
		all = append(all, tests...)
	}
	switch {
	case len(mistakes) > 0:
		return nil, &engine.SpecError{Diagnostics: mistakes}
	case len(all) == 0:
		return nil, usagef("no evaluator has tests; give one `tests: [{input: ..., output: ..., want: ...}]`")
	}
	return all, nil
}

func testsText(all testsJSON) string {
	var text strings.Builder
	for _, test := range all.Tests {
		if test.Passed {
			continue
		}
		want, _ := value.Encode(test.Want) // both are finite
		got, _ := value.Encode(test.Got)
		name := strings.TrimSuffix(test.Evaluator+": "+test.Name, ": ")
		fmt.Fprintln(&text, report.Escape(fmt.Sprintf("✗ %s:%d  %s: want %s, got %s", test.File, test.Line, name, want, got)))
		for _, line := range report.Explanation(test.Explanation) {
			fmt.Fprintln(&text, "    "+line)
		}
		fmt.Fprintln(&text)
	}
	fmt.Fprintf(&text, "%s passed, %s failed\n", count(all.Passed), count(all.Failed))
	return text.String()
}
