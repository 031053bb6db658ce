// Package seeded makes a package's property tests repeat, once it is imported. -rapid.seed=0 tries new cases.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // declares the flag
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line is parsed later, and wins
