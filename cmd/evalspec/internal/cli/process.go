package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// ballastBytes count as live heap, and so put off each collection by as much. They are never touched, and take no memory.
// A run streams through far more than it keeps, and would otherwise collect every few megabytes.
const ballastBytes = 4 << 20

// Process is Main on this process's own arguments, streams and signals.
func Process() int {
	ballast := make([]byte, ballastBytes)
	defer runtime.KeepAlive(ballast)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return Main(ctx, os.Args[1:], World{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
}
