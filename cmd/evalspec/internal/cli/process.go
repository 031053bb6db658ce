package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// A run streams through far more than it keeps, and would collect garbage every few megabytes.
// While it calls models, each collection also scans a stack for every call in flight, and holds up their answers.
const (
	streamingBallast = 4 << 20
	callingBallast   = 32 << 20
)

// addBallast puts off each collection by so many bytes, until release. They count as live heap, but are never touched.
func addBallast(bytes int) (release func()) {
	ballast := make([]byte, bytes)
	return func() { runtime.KeepAlive(ballast) }
}

// Process is Main on this process's own arguments, streams and signals.
func Process() int {
	defer addBallast(streamingBallast)()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return Main(ctx, os.Args[1:], World{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
}
