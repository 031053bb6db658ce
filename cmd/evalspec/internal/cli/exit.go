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
)

type exitCode int

const (
	exitPassed       exitCode = 0
	exitMissed       exitCode = 1
	exitInvalid      exitCode = 2
	exitIncomplete   exitCode = 3
	exitUploadFailed exitCode = 4
	exitInterrupted  exitCode = 130
)

const exitCodeHelp = `Exit codes:
  0    passed, or there is no goal
  1    a goal or a test was missed, or a regression was found
  2    the spec, its data or the command is wrong; nothing ran
  3    incomplete: too many errors, a spent budget, or nothing to judge
  4    the upload failed; the results are safe in the store
  130  interrupted; "evalspec resume" goes on`

// raise keeps the worst code, which is the highest.
func (a *app) raise(code exitCode) { a.exit = max(a.exit, code) }

func (a *app) raiseForRun(run *result.Run) {
	switch run.Summary.Verdict {
	case result.VerdictFailed:
		a.raise(exitMissed)
	case result.VerdictIncomplete:
		a.raise(exitIncomplete)
	}
	if run.UploadError != "" {
		a.raise(exitUploadFailed)
	}
}

func (a *app) raiseForComparison(comparison *result.Comparison) {
	switch comparison.Verdict {
	case result.ChangeRegression:
		a.raise(exitMissed)
	case result.ChangeIncomplete:
		a.raise(exitIncomplete)
	}
}

func usagef(format string, args ...any) error {
	return &engine.UsageError{Err: fmt.Errorf(format, args...)}
}

// errReported ends a command that has already said why, and set its exit code.
var errReported = errors.New("reported")

// fail explains a command's error, and gives it its exit code.
func (a *app) fail(ctx context.Context, command *cobra.Command, err error) {
	if ctx.Err() != nil {
		a.raise(exitInterrupted)
		fmt.Fprintln(a.Stderr, "evalspec: interrupted")
		return
	}
	if errors.Is(err, errReported) {
		return
	}
	if invalid, ok := errors.AsType[*engine.SpecError](err); ok {
		a.raise(exitInvalid)
		_ = report.Write(a.Stderr, "text", report.Report{Diagnostics: invalid.Diagnostics, Color: a.colors(a.Stderr)}) // there is nowhere else to say it
		return
	}
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = report.Escape(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintln(a.Stderr, "evalspec:", strings.Join(lines, "\n"))
	if _, isUsage := errors.AsType[*engine.UsageError](err); isUsage || !a.started {
		a.raise(exitInvalid)
	} else {
		a.raise(exitIncomplete)
	}
	if !a.started {
		fmt.Fprintf(a.Stderr, "Usage: %s\nSee `%s --help`.\n", command.UseLine(), command.CommandPath())
	}
}
