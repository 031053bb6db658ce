package engine

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Latest names the runs of the last command, for Find.
const Latest = "latest"

// Find opens runs by name: an id or the start of one, Latest, the path of an exported JSONL file, or the URL of a
// run's page on a server. An id gives one run; the others may give a group. An unknown name is a *UsageError.
func (e *Engine) Find(ctx context.Context, name string) ([]*Run, error) {
	if isURL(name) {
		return e.fetch(ctx, name)
	}
	if info, err := os.Stat(name); name != Latest && (err == nil && !info.IsDir() || strings.ContainsAny(name, `./\`)) {
		return e.importFile(ctx, name)
	}
	s, err := e.openStore(false)
	if err != nil {
		return nil, err
	}
	var found []*result.Run
	if name == Latest {
		found, err = latest(ctx, s)
	} else {
		found = make([]*result.Run, 1)
		found[0], err = s.Run(ctx, name)
	}
	if err != nil {
		return nil, usagef("%w; `evalspec runs` lists the runs in %s", err, e.options.Store)
	}
	return e.open(ctx, s, found)
}

func latest(ctx context.Context, s store.Store) ([]*result.Run, error) {
	newest, err := s.Runs(ctx, store.RunQuery{Limit: 1})
	switch {
	case err != nil:
		return nil, err
	case len(newest) == 0:
		return nil, errors.New("there is no run yet")
	}
	return groupOf(ctx, s, newest[0])
}

func groupOf(ctx context.Context, s store.Store, member *result.Run) ([]*result.Run, error) {
	if member.Group == "" {
		return []*result.Run{member}, nil
	}
	group, err := s.Runs(ctx, store.RunQuery{Group: member.Group})
	slices.Reverse(group)
	return group, err
}

// WithSiblings returns all the runs of the command that made a run.
func (r *Run) WithSiblings(ctx context.Context) ([]*Run, error) {
	group, err := groupOf(ctx, r.store, r.Run)
	if err != nil {
		return nil, err
	}
	return r.engine.open(ctx, r.store, group)
}

// Runs lists the newest runs, or all if limit is 0.
func (e *Engine) Runs(ctx context.Context, limit int) ([]*Run, error) {
	s, err := e.openStore(false)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found, err := s.Runs(ctx, store.RunQuery{Limit: limit})
	if err != nil {
		return nil, err
	}
	return e.open(ctx, s, found)
}

// open gives each run a summary, and tells a run that was killed from one that goes on.
func (e *Engine) open(ctx context.Context, s store.Store, found []*result.Run) ([]*Run, error) {
	runs := make([]*Run, len(found))
	for i, stored := range found {
		if unfinished := stored.Status == result.Running || stored.Status == result.Pending; unfinished {
			if err := markUnfinished(ctx, s, stored); err != nil {
				return nil, err
			}
		}
		if stored.Summary == nil {
			if err := run.Summarize(ctx, s, stored); err != nil {
				return nil, err
			}
		}
		runs[i] = &Run{Run: stored, engine: e, store: s}
	}
	return runs, nil
}

// markUnfinished keeps a run that has not ended from looking as if it had passed.
func markUnfinished(ctx context.Context, s store.Store, stored *result.Run) error {
	stored.Stopped, stored.Summary = "it is still going on", nil
	alive, err := run.Alive(ctx, s, stored.ID)
	if err != nil || alive {
		return err
	}
	if _, err := run.Frozen(ctx, s, stored.ID); err == nil {
		stored.Status, stored.Stopped = result.Cancelled, "its process was killed"
	}
	return nil
}

// fetch reads the run that a page shows, from the API behind that page.
func (e *Engine) fetch(ctx context.Context, page string) ([]*Run, error) {
	address, err := url.Parse(page)
	if err != nil || path.Base(path.Dir(address.Path)) != "runs" {
		return nil, usagef("this is not the URL of a run, which ends in /runs/ID")
	}
	api := url.URL{Scheme: address.Scheme, Host: address.Host, Path: path.Dir(path.Dir(address.Path))}
	if host, isConsole := strings.CutPrefix(api.Host, "console."); isConsole && strings.HasPrefix(api.Path, "/observability/") {
		api.Host, api.Path = "api."+host, ""
	}
	server, err := e.server(api.String())
	if err != nil {
		return nil, err
	}
	remote, records, err := server.ReadRun(ctx, path.Base(address.Path))
	if err != nil {
		return nil, &UsageError{err}
	}
	scratch, err := e.openScratch()
	if err != nil {
		return nil, err
	}
	remote.URL = page
	if err := scratch.PutRun(ctx, remote); err != nil {
		return nil, err
	}
	if _, err := run.Import(ctx, scratch, remote.ID, records); err != nil {
		return nil, err
	}
	return e.open(ctx, scratch, []*result.Run{remote})
}
