// Command evalspec validates, plans, runs and uploads evaluations of LLM systems.
package main

import (
	"os"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/cli"
)

func main() { os.Exit(cli.Process()) }
