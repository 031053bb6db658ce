// Package enginetest holds what evalspec's own tests share: a scripted model server, and the
// places of the real parts that the integration suite needs.
package enginetest

import (
	"os"
	"testing"
)

// Part is the environment variable that locates a real part.
type Part string

// The parts.
const (
	Data      Part = "EVALSPEC_TEST_DATA"      // a folder of public data with known answers
	Python    Part = "EVALSPEC_TEST_PYTHON"    // a Python with Mistral's and Temporal's SDKs
	ModelURL  Part = "EVALSPEC_TEST_MODEL_URL" // the base URL of a real chat and embedding model
	Temporal  Part = "EVALSPEC_TEST_TEMPORAL"  // the temporal command
	Chromium  Part = "EVALSPEC_TEST_CHROMIUM"  // the browser
	Promptfoo Part = "EVALSPEC_TEST_PROMPTFOO" // the promptfoo command
	Schemas   Part = "EVALSPEC_TEST_SCHEMAS"   // a folder with sarif-2.1.0-rtm.5.json and junit-10.xsd
)

// Need returns the place of a part. A missing part fails the test, so that a green suite has tested it.
func Need(t testing.TB, part Part) string {
	t.Helper()
	place := os.Getenv(string(part))
	if place == "" {
		t.Fatalf("%s is not set; .ci/run shows how to provide it", part)
	}
	return place
}
