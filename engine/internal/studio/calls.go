package studio

import (
	"context"
	"fmt"
	"net/http"
)

const runRoute = "/evaluation-runs_v2/%s"

func paged(path string, page, size int) string {
	return fmt.Sprintf("%s?page=%d&page_size=%d", path, page, size)
}

// EnsureProject finds or creates the project with a name.
func (c *Client) EnsureProject(ctx context.Context, name string) (*Project, error) {
	return send[Project](ctx, c, http.MethodPost, "/projects/get-or-create", ProjectRequest{Name: name})
}

// Project finds a project by its slug.
func (c *Client) Project(ctx context.Context, slug string) (*Project, error) {
	return get[Project](ctx, c, route("/projects/%s", slug))
}

// EnsureEvaluation finds or creates the evaluation with a name.
func (c *Client) EnsureEvaluation(ctx context.Context, projectSlug, name string) (*Evaluation, error) {
	return send[Evaluation](ctx, c, http.MethodPost, "/evaluations_v2/get-or-create", EvaluationRequest{ProjectSlug: projectSlug, Name: name})
}

// Evaluation finds an evaluation by its slug.
func (c *Client) Evaluation(ctx context.Context, slug string) (*Evaluation, error) {
	return get[Evaluation](ctx, c, route("/evaluations_v2/%s", slug))
}

// CreateRun creates a run in an evaluation.
func (c *Client) CreateRun(ctx context.Context, evaluationSlug string, request RunRequest) (*Run, error) {
	return send[Run](ctx, c, http.MethodPost, route("/evaluations_v2/%s/runs", evaluationSlug), request)
}

// Run finds a run by its id.
func (c *Client) Run(ctx context.Context, id string) (*Run, error) {
	return get[Run](ctx, c, route(runRoute, id))
}

// PatchRun changes a run's status or metadata.
func (c *Client) PatchRun(ctx context.Context, id string, patch RunPatch) (*Run, error) {
	return send[Run](ctx, c, http.MethodPatch, route(runRoute, id), patch)
}

// SearchRuns returns a page of an evaluation's runs. Pages count from 1.
func (c *Client) SearchRuns(ctx context.Context, evaluationSlug string, page, size int) (*Page[Run], error) {
	list, err := send[RunList](ctx, c, http.MethodPost, paged(route("/evaluations_v2/%s/runs/search", evaluationSlug), page, size), struct{}{})
	if err != nil {
		return nil, err
	}
	return &list.Runs, nil
}

// SearchRecords returns a page of a run's records.
func (c *Client) SearchRecords(ctx context.Context, runID string, page, size int) (*Page[Record], error) {
	list, err := send[RecordList](ctx, c, http.MethodPost, paged(route(runRoute+"/records/search", runID), page, size), struct{}{})
	if err != nil {
		return nil, err
	}
	return &list.Records, nil
}

// AddInputs sends a pack of InputRequest.
func (c *Client) AddInputs(ctx context.Context, runID string, pack *Pack) error {
	return c.sendPack(ctx, route(runRoute+"/input-records", runID), pack)
}

// AddOutputs sends a pack of OutputRequest.
func (c *Client) AddOutputs(ctx context.Context, runID string, pack *Pack) error {
	return c.sendPack(ctx, route(runRoute+"/output-records", runID), pack)
}

// PatchOutputs sends a pack of OutputRequest, each of which replaces a failed record.
func (c *Client) PatchOutputs(ctx context.Context, runID string, pack *Pack) error {
	return c.sendPack(ctx, route(runRoute+"/failed-output-record-patches", runID), pack)
}

func (c *Client) sendPack(ctx context.Context, path string, pack *Pack) error {
	answer, err := call[struct {
		Created
		Patched
	}](ctx, c, http.MethodPost, path, pack.body())
	if err != nil {
		return err
	}
	if stored := max(answer.CreatedCount, answer.PatchedCount); stored != pack.Len() {
		return fmt.Errorf("%w: it counts %d of %d", ErrPartlyStored, stored, pack.Len())
	}
	return nil
}

// Recompute has the server compute a run's statistics from all its scores.
func (c *Client) Recompute(ctx context.Context, runID string) error {
	_, err := send[ignored](ctx, c, http.MethodPost, route(runRoute+"/statistics/recompute", runID), struct{}{})
	return err
}

// PutRunScores adds or replaces run scores.
func (c *Client) PutRunScores(ctx context.Context, runID string, scores []ScoreRequest) error {
	_, err := send[ignored](ctx, c, http.MethodPost, route(runRoute+"/run-scores", runID), RunScoresRequest{scores})
	return err
}

// ScoreTrialRun records the objective that a trial's run reached.
func (c *Client) ScoreTrialRun(ctx context.Context, runID string, score float64) error {
	_, err := send[ignored](ctx, c, http.MethodPatch, route("/optimization-trial-runs/%s", runID), TrialRunPatch{score})
	return err
}
