//go:build !linux

package task

import "os"

// Only Linux tells the writer of a pipe whether it has been read. Elsewhere a second line
// is noticed if it arrives together with the first.

func prepareWorker(*process) {}

func awaitReading(*process) {}

func unread(*os.File) int { return 0 }
