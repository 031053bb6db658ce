package studio

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
)

// DescribeTrial returns the trial that stands for a candidate. trialIDs has those of the candidates before it.
func DescribeTrial(c *result.Candidate, trialIDs []string) TrialRequest {
	key := strconv.Itoa(c.Number)
	trial := TrialRequest{Key: key, Status: result.Running, Hypothesis: c.Hypothesis, Metadata: map[string]any{"gen": key}}
	if c.Parent != nil {
		trial.ParentTrialID = trialIDs[*c.Parent]
	}
	return trial
}

// TrialStatus is that of the optimization, until a candidate is resolved.
func TrialStatus(c *result.Candidate, optimization result.Status) result.Status {
	if c.Resolution != "" {
		return result.Completed
	}
	return optimization
}

// DescribeOutcome returns the outcome of an optimization that has ended.
func DescribeOutcome(o *result.Optimization, trialIDs []string) map[string]any {
	outcome := map[string]any{"reason": strings.Join(o.Reasons, "; ")}
	if o.Verdict == result.OutcomeIncomplete {
		return outcome
	}
	outcome["verdict"], outcome["summary"], outcome["baseline_trial_id"] = string(o.Verdict), "no candidate beat the baseline", trialIDs[0]
	if gain := o.Gain; gain != nil {
		outcome["summary"] = fmt.Sprintf("%.2f → %.2f on the holdout (%+.2f, p = %.2g, %s)", *gain.Baseline, *gain.Candidate, *gain.Delta, gain.PValue, o.Verdict)
	}
	switch o.Verdict {
	case result.OutcomeSuccess:
		outcome["winner_trial_id"] = trialIDs[*o.Winner]
		delete(outcome, "reason")
	case result.OutcomeBestAttempt:
		outcome["best_attempt_trial_id"] = trialIDs[*o.Winner]
	}
	return outcome
}

// createOnce makes something that the API cannot make twice safely: after a lost answer, it looks before it tries again.
func createOnce[T any, P interface {
	*T
	identified
}](ctx context.Context, retry Retry, unsure bool, list func(page int) (*Page[T], error), isIt func(*T) bool, create func() (*T, error)) (made *T, err error) {
	err = retry.Write(ctx, unsure, func(unsure bool) (err error) {
		if unsure {
			for made, err = range all[T, P](ctx, Retry{}, list) {
				if err != nil || isIt(made) {
					return err
				}
			}
		}
		made, err = create()
		return err
	})
	return made, err
}

// CreateOptimization creates an optimization, once for each tag. unsure means that an earlier process may have done so.
func (r *Remote) CreateOptimization(ctx context.Context, request OptimizationRequest, tag string, unsure bool) (*Optimization, error) {
	request.Tags = append(slices.Clone(request.Tags), tag)
	list := func(page int) (*Page[Optimization], error) {
		found, err := get[OptimizationList](ctx, r.Client, paged("/optimizations", page, readPageSize))
		if err != nil {
			return nil, err
		}
		return &found.Optimizations, nil
	}
	return createOnce(ctx, r.Retry, unsure, list, func(o *Optimization) bool { return slices.Contains(o.Tags, tag) }, func() (*Optimization, error) {
		return send[Optimization](ctx, r.Client, http.MethodPost, "/optimizations", request)
	})
}

// CreateTrial creates a trial, once for each key. unsure means that an earlier process may have done so.
func (r *Remote) CreateTrial(ctx context.Context, optimizationID string, request TrialRequest, unsure bool) (*Trial, error) {
	path := route("/optimizations/%s/trials", optimizationID)
	list := func(page int) (*Page[Trial], error) {
		found, err := get[TrialList](ctx, r.Client, paged(path, page, readPageSize))
		if err != nil {
			return nil, err
		}
		return &found.Trials, nil
	}
	return createOnce(ctx, r.Retry, unsure, list, func(t *Trial) bool { return t.Key == request.Key }, func() (*Trial, error) {
		return send[Trial](ctx, r.Client, http.MethodPost, path, request)
	})
}

// Optimization finds an optimization by its id.
func (c *Client) Optimization(ctx context.Context, id string) (*Optimization, error) {
	return get[Optimization](ctx, c, route("/optimizations/%s", id))
}

// PatchOptimization ends an optimization, or says that it is still running.
func (c *Client) PatchOptimization(ctx context.Context, id string, patch OptimizationPatch) error {
	_, err := send[ignored](ctx, c, http.MethodPatch, route("/optimizations/%s", id), patch)
	return err
}

// PatchTrial changes a trial.
func (c *Client) PatchTrial(ctx context.Context, id string, patch TrialPatch) error {
	_, err := send[ignored](ctx, c, http.MethodPatch, route("/optimization-trials/%s", id), patch)
	return err
}

// OptimizationURL returns the address of an optimization's page, or "" if the server is not known to have one.
func (c *Client) OptimizationURL(o *Optimization) string {
	path := route("/optimizations/%s", o.ID)
	if c.ours.Load() {
		return c.server + path
	}
	return c.consoleURL(path, o.Sharing)
}
