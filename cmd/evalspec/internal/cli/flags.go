package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = text
	return nil
}

// addFormat adds --format. The first of the formats is the default.
func addFormat(command *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	command.Flags().Var(choice{value, formats}, "format", "the output's format: "+strings.Join(formats, ", "))
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // fails only for a missing flag
}

// positive is a flag whose value is 1 or more, if it is given.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "int" }

func (p *positive) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("use a whole number from 1 up")
	}
	*p = positive(n)
	return nil
}

// assignments is a repeated NAME=VALUE flag. Unlike pflag's own, it leaves commas and quotes in a value alone.
type assignments map[string]string

func (a assignments) String() string { return "" }
func (a assignments) Type() string   { return "NAME=VALUE" }

func (a assignments) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("write it as NAME=VALUE")
	}
	a[name] = value
	return nil
}

// addSelectionFlags adds the flags that change what a spec would run.
func addSelectionFlags(command *cobra.Command, flags *engine.Flags) {
	addSetFlag(command, flags)
	command.Flags().Var((*positive)(&flags.Limit), "limit", "keep only the first records")
}

func addSetFlag(command *cobra.Command, flags *engine.Flags) {
	flags.Set = map[string]string{}
	command.Flags().Var(assignments(flags.Set), "set", "give a param another value; may be repeated")
}

// addCallFlags adds the flags that change how a spec's calls are made and where its results go.
func addCallFlags(command *cobra.Command, flags *engine.Flags) {
	command.Flags().Var((*positive)(&flags.Concurrency), "concurrency", "calls at once, for the task and for each evaluator")
	command.Flags().BoolVar(&flags.NoCache, "no-cache", false, "ask again for what the cache has")
	command.Flags().BoolVar(&flags.Local, "local", false, "upload nothing, whatever the spec says")
	command.Flags().StringVar(&flags.UploadURL, "upload", "", "upload to the server at this `URL`")
}

// runName is the optional RUN argument.
func runName(args []string) string {
	if len(args) == 0 {
		return engine.Latest
	}
	return args[0]
}

const runHelp = "RUN is an id or the start of one, `latest` (all the runs of the last command), an exported JSONL file, or the URL of a run on a server."
