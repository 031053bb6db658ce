package enginetest

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/value"
)

//go:embed api_check.py
var apiChecker string

// SDKReport is what Mistral's SDK makes of the calls that an API has received.
type SDKReport struct {
	// Checked counts the bodies, and Refused has a line for each that a request model does not accept.
	Checked int      `json:"checked"`
	Refused []string `json:"refused"`
	// Passed has, for each of Runs, whether all its goals are met by the SDK's statistics.
	// A goal with no figure is left out, which is the reading most apt to turn a run green.
	Passed []bool `json:"passed"`
}

// CheckWithSDK runs the real SDK, in the Python that Need finds, over all calls so far. It opens no connection.
func (a *API) CheckWithSDK(python string) (*SDKReport, error) {
	var calls, runs []apiObject
	for _, call := range a.Calls() {
		if len(call.Body) > 0 {
			calls = append(calls, apiObject{"kind": call.Kind, "body": jsontext.Value(call.Body)})
		}
	}
	for _, run := range a.Runs() {
		var scores []apiObject
		for _, record := range run.Records {
			scores = append(scores, record.Scores()...)
		}
		runs = append(runs, apiObject{"declaration": run.Declaration, "names": run.Names, "scores": scores, "run_scores": run.RunScores})
	}
	input, err := value.Marshal(apiObject{"calls": calls, "runs": runs})
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	command := exec.Command(python, "-c", apiChecker)
	command.Env = append(os.Environ(), "MISTRAL_SDK_TELEMETRY=false")
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("run the SDK's checker: %w\n%s", err, &stderr)
	}
	report := new(SDKReport)
	return report, value.Unmarshal(output, report)
}
