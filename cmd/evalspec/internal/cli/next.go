package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/result"
)

// nextCommands are those that can follow a command's report of a run, as they would be typed.
func nextCommands(current *cobra.Command, run *engine.Run) (commands []string) {
	if !run.InStore() {
		return nil
	}
	arguments := shortID(run.ID)
	if store := current.Flag("store"); store.Changed {
		arguments += " --store " + shellWord(store.Value.String())
	}
	if resumable(run.Run) {
		commands = append(commands, "evalspec resume "+arguments)
	}
	if current.Name() != "show" {
		commands = append(commands, "evalspec show "+arguments)
	}
	return commands
}

// resumable reports whether `resume` has something to do. It has not without a spec, for a goal
// with nothing to judge, or for the outputs that a rescored run lacks.
func resumable(run *result.Run) bool {
	s := run.Summary
	retried := slices.ContainsFunc(s.Causes, func(cause result.Cause) bool { return cause.Evaluator != "" || run.RescoredFrom == "" })
	unfinished := s.Verdict == result.VerdictIncomplete && (s.Records < run.Records || retried || run.Stopped != "")
	return run.Spec != "" && (unfinished || run.UploadError != "")
}

// shellWord quotes text that a shell would split or expand.
func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./:@-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
