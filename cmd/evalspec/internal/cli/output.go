package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// Reports that are read in a browser or a CI system have room for more failures than a terminal.
var defaultFailures = map[string]int{"text": 3, "json": 10, "github": 10, "markdown": 10, "html": 1000}

const otherFormatsFailures = 100

// output is where a command's report goes: to stdout in one format, and to files in others.
type output struct {
	format string
	files  reportFiles
	// failures is how many are explained for each run, or negative for each format's default.
	failures int
	// leastFailures raises those defaults.
	leastFailures int
	// command is the one that reports. The runs that it made may have brought specWarnings.
	command      *cobra.Command
	specWarnings spec.Diagnostics
}

type reportFile struct{ format, path string }

type reportFiles []reportFile

func (f *reportFiles) String() string { return "" }
func (f *reportFiles) Type() string   { return "FORMAT=FILE" }

func (f *reportFiles) Set(text string) error {
	format, path, _ := strings.Cut(text, "=")
	if path == "" {
		return errors.New("write it as FORMAT=FILE, such as junit=results.xml")
	}
	*f = append(*f, reportFile{format, path})
	return report.Check(format)
}

func (o *output) addFlags(command *cobra.Command) {
	addFormat(command, &o.format, report.Formats()...)
	command.Flags().Var(&o.files, "report", "also write a report to a file, or to stdout for -; may be repeated")
	o.command = command
}

func (o *output) addRunFlags(command *cobra.Command) {
	o.addFlags(command)
	o.failures = -1
	command.Flags().Func("failures", "explain up to `N` failures of each run", func(text string) (err error) {
		if o.failures, err = strconv.Atoi(text); err != nil || o.failures < 0 {
			return errors.New("use a whole number from 0 up")
		}
		return nil
	})
}

// claimFiles empties the report files before any work: a path that cannot be written then costs nothing,
// and a command that is killed leaves no report of an earlier, greener run.
func (o *output) claimFiles() error {
	read := o.command.Flags().Args()
	if baseline := o.command.Flag("baseline"); baseline != nil {
		read = append(slices.Clip(read), baseline.Value.String())
	}
	for _, file := range o.files {
		if file.path == "-" {
			continue
		}
		if slices.ContainsFunc(read, func(path string) bool { return sameFile(path, file.path) }) {
			return usagef("--report %s: the command reads %s, so the report needs another file", file.format, file.path)
		}
		err := os.MkdirAll(filepath.Dir(file.path), 0o777)
		if err == nil {
			err = os.WriteFile(file.path, nil, 0o666)
		}
		if err != nil {
			return usagef("--report %s: %w", file.format, err)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (o *output) failuresIn(format string) int {
	if o.failures >= 0 {
		return o.failures
	}
	return max(o.leastFailures, cmp.Or(defaultFailures[format], otherFormatsFailures))
}

// explain pairs runs with as many failures as any of the outputs shows.
func (o *output) explain(ctx context.Context, runs []*engine.Run) ([]report.Run, error) {
	limit := o.failuresIn(o.format)
	for _, file := range o.files {
		limit = max(limit, o.failuresIn(file.format))
	}
	explained := make([]report.Run, len(runs))
	for i, run := range runs {
		failures, err := run.Failures(ctx, limit)
		if err != nil {
			return nil, err
		}
		explained[i] = report.Run{Run: run.Run, Failures: failures, Next: nextCommands(o.command, run)}
		o.specWarnings = run.SpecWarnings
	}
	return explained, nil
}

// trimmed returns a report with as many failures as a format shows.
func (o *output) trimmed(r report.Report, format string) report.Report {
	r.Runs = slices.Clone(r.Runs)
	for i, run := range r.Runs {
		r.Runs[i].Failures = run.Failures[:min(len(run.Failures), o.failuresIn(format))]
	}
	return r
}

// write sends a report to stdout and to the files.
func (a *app) write(o *output, r report.Report) error {
	a.progress.end()
	a.warn(o.specWarnings)
	r.Diagnostics = slices.Concat(r.Diagnostics, o.specWarnings)
	shown := o.trimmed(r, o.format)
	if shown.Color = a.colors(a.Stdout); o.format == "text" && len(r.Runs) > 0 {
		shown.Diagnostics = nil // the warnings came before the run
	}
	return errors.Join(report.Write(a.Stdout, o.format, shown), a.writeFiles(o, r))
}

func (a *app) writeFiles(o *output, r report.Report) (failures error) {
	for _, file := range o.files {
		var text bytes.Buffer
		err := report.Write(&text, file.format, o.trimmed(r, file.format))
		switch {
		case err != nil:
		case file.path == "-":
			_, err = text.WriteTo(a.Stdout)
		default:
			err = os.WriteFile(file.path, text.Bytes(), 0o666)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("--report %s: %w", file.format, err))
		}
	}
	return failures
}

// refuse puts why a command could not run into its reports too, so that none is left empty.
func (a *app) refuse(o *output, subject string, err error) error {
	r := report.Report{Diagnostics: spec.Diagnostics{spec.Span{File: subject}.Errorf("cannot-run", "%v", err)}}
	if invalid, ok := errors.AsType[*engine.SpecError](err); ok {
		r.Diagnostics = invalid.Diagnostics
	}
	if o.format == "text" {
		return errors.Join(err, a.writeFiles(o, r))
	}
	return errors.Join(err, a.write(o, r))
}

// warn shows warnings on stderr, before the run that they are about.
func (a *app) warn(warnings spec.Diagnostics) {
	if len(warnings) > 0 {
		_ = report.Write(a.Stderr, "text", report.Report{Diagnostics: warnings, Color: a.colors(a.Stderr)}) // there is nowhere else to say it
		fmt.Fprintln(a.Stderr)
	}
}

// printJSON writes a value as one line.
func printJSON[T any](w io.Writer, v T) error {
	encoded, err := value.Marshal(v)
	if err == nil {
		_, err = w.Write(append(encoded, '\n'))
	}
	return err
}
