//go:build integration

package main_test

import (
	"testing"

	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

func TestTemporalGivesTheCorpusTheSameResults(t *testing.T) {
	runScripts(t, "--temporal", temporaltest.Start(t).Address)
}
