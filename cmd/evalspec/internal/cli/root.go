// Package cli is the command line: a function of arguments and streams, with a file for each command.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/evalspec/evalspec/engine"
)

// version is stamped into a release by the linker.
var version string

// World is all that a command takes from outside, besides files and the network.
type World struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// app is what the commands share.
type app struct {
	World
	store    string
	temporal temporalFlags
	// exit is the worst code so far. A command that has a result to give sets it, and returns no error.
	exit exitCode
	// started is set once the arguments are accepted; an error before that is one of usage.
	started  bool
	progress progress
	engine   *engine.Engine
}

// Main runs one command, and returns its exit code.
func Main(ctx context.Context, args []string, world World) int {
	a := &app{World: world}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetIn(world.Stdin)
	root.SetOut(world.Stdout)
	root.SetErr(world.Stderr)
	command, err := root.ExecuteContextC(ctx)
	a.progress.end()
	if a.engine != nil {
		err = errors.Join(err, a.engine.Close())
	}
	if err != nil {
		a.fail(ctx, command, err)
	}
	return int(a.exit)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "evalspec",
		Short:         "Evaluate LLM systems from YAML specs with CEL scorers",
		Long:          "Evaluate LLM systems from YAML specs with CEL scorers.\n\n" + exitCodeHelp,
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			a.started = true
			a.engine, err = engine.New(a.engineOptions())
			return err
		},
	}
	root.PersistentFlags().StringVar(&a.store, "store", "", "the store: a folder, or the URL of an evalspec serve (default $EVALSPEC_STORE, else "+engine.DefaultStore+")")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Write a spec:", []*cobra.Command{a.initCommand(), a.importCommand(), a.validateCommand(), a.planCommand(), a.testCommand(), a.evalCommand(), a.schemaCommand(), a.functionsCommand(), a.lspCommand()}},
		{"Run it:", []*cobra.Command{a.runCommand(), a.resumeCommand(), a.rescoreCommand(), a.optimizeCommand(), a.workerCommand()}},
		{"Read the results:", []*cobra.Command{a.runsCommand(), a.showCommand(), a.compareCommand(), a.exportCommand()}},
		{"Share them:", []*cobra.Command{a.uploadCommand(), a.datasetCommand(), a.serveCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

func (a *app) engineOptions() engine.Options {
	a.progress = progress{out: a.Stderr, live: isTerminal(a.Stderr)}
	return engine.Options{Store: a.store, Getenv: a.Getenv, OnProgress: a.progress.update, Backend: a.backend()}
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func (a *app) colors(w io.Writer) bool {
	return isTerminal(w) && a.Getenv("NO_COLOR") == "" && a.Getenv("TERM") != "dumb"
}
