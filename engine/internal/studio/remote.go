package studio

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
)

const (
	tagPrefix = "evalspec:"
	// readPageSize is the most that every server allows.
	readPageSize = 100
)

// ErrChanged is matched by the error for a list whose pages do not add up.
var ErrChanged = errors.New("it changed while it was being read")

// Remote is a Client with a Retry, for the jobs that take several calls.
type Remote struct {
	*Client
	Retry Retry
}

// Locate finds or creates a run's project and evaluation, and returns their slugs. A slug outranks
// a name. An evaluation that is given by its slug needs no project, whose slug is then empty.
func (r *Remote) Locate(ctx context.Context, run *result.Run) (projectSlug, evaluationSlug string, err error) {
	var project *Project
	var evaluation *Evaluation
	if run.Evaluation.Slug == "" {
		err = r.Retry.Do(ctx, func() (err error) {
			if run.Project.Slug != "" {
				project, err = r.Project(ctx, run.Project.Slug)
			} else {
				project, err = r.EnsureProject(ctx, cmp.Or(run.Project.Name, DefaultProject))
			}
			return err
		})
		if err != nil {
			return "", "", fmt.Errorf("find the project: %w", err)
		}
		projectSlug = project.Slug
	}
	err = r.Retry.Do(ctx, func() (err error) {
		if run.Evaluation.Slug != "" {
			evaluation, err = r.Evaluation(ctx, run.Evaluation.Slug)
		} else {
			evaluation, err = r.EnsureEvaluation(ctx, projectSlug, cmp.Or(run.Evaluation.Name, run.Name))
		}
		return err
	})
	if err != nil {
		return "", "", fmt.Errorf("find the evaluation: %w", err)
	}
	return projectSlug, evaluation.Slug, nil
}

// NewTag returns a tag that no other run has. RestoreRun leaves it out.
func NewTag() string { return tagPrefix + strings.ToLower(rand.Text()[:16]) }

// FindRun returns the evaluation's run that has a tag, or nil. It makes one attempt at each page.
func (c *Client) FindRun(ctx context.Context, evaluationSlug, tag string) (*Run, error) {
	for number := 1; ; number++ {
		page, err := c.SearchRuns(ctx, evaluationSlug, number, readPageSize)
		if err != nil {
			return nil, err
		}
		for _, run := range page.Results {
			if slices.Contains(run.Tags, tag) {
				return c.Run(ctx, run.ID)
			}
		}
		if page.last() {
			return nil, nil
		}
	}
}

func (p *Page[T]) last() bool { return p.Next == nil || *p.Next == "" || len(p.Results) == 0 }

// ReadRun reads a run from any server. The run has no Summary. Its finished records are
// fetched a page at a time, in the server's order, whenever the sequence is iterated.
func (r *Remote) ReadRun(ctx context.Context, id string) (*result.Run, iter.Seq2[*result.Record, error], error) {
	stored, err := read(ctx, r.Retry, func() (*Run, error) { return r.Run(ctx, id) })
	if err != nil {
		return nil, nil, fmt.Errorf("read run %s: %w", id, err)
	}
	run := stored.Restore()
	first, err := read(ctx, r.Retry, func() (*Page[Record], error) { return r.SearchRecords(ctx, id, 1, 1) })
	if err != nil {
		return nil, nil, fmt.Errorf("read run %s: %w", id, err)
	}
	run.Records = max(run.Records, first.Count)
	return run, func(yield func(*result.Record, error) bool) {
		index := -1
		for stored, err := range all(ctx, r.Retry, func(page int) (*Page[Record], error) { return r.SearchRecords(ctx, id, page, readPageSize) }) {
			if index++; err == nil && stored.Output == nil {
				continue
			}
			var record *result.Record
			if err == nil {
				record, err = stored.Restore(run, index)
			}
			if err != nil {
				yield(nil, fmt.Errorf("read run %s: %w", id, err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
	}, nil
}

// all yields a list through its pages, and ends with ErrChanged unless each item came exactly once.
func all[T any, P interface {
	*T
	identified
}](ctx context.Context, retry Retry, fetch func(page int) (*Page[T], error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		seen, count := map[string]bool{}, 0
		for number, last := 1, false; !last; number++ {
			page, err := read(ctx, retry, func() (*Page[T], error) { return fetch(number) })
			if err == nil && number > 1 && page.Count != count {
				err = fmt.Errorf("%w: the count went from %d to %d", ErrChanged, count, page.Count)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			count, last = page.Count, page.last()
			for i := range page.Results {
				item := P(&page.Results[i])
				if seen[item.id()] {
					yield(nil, fmt.Errorf("%w: one item came twice", ErrChanged))
					return
				}
				if seen[item.id()] = true; !yield(item, nil) {
					return
				}
			}
		}
		if len(seen) != count {
			yield(nil, fmt.Errorf("%w: %d of %d items came", ErrChanged, len(seen), count))
		}
	}
}
