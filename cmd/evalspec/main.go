// Command evalspec validates, plans, runs and uploads evaluations of LLM systems.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(cli.Main(ctx, os.Args[1:], cli.World{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
