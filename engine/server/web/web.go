// Package web is the web page of `evalspec serve`: views of a store that only read it.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/report"
)

//go:embed templates
var files embed.FS

var templates = sync.OnceValue(func() *page.Templates { return page.Parse(files) })

// The sections, as the frame's template names them.
const (
	evaluationsSection   = "evaluations"
	runsSection          = "runs"
	optimizationsSection = "optimizations"
)

// New returns the page, for server.Options.Page. The engine's store must be the server's folder,
// and its functions are those with which scores are explained. Failures go to log.
func New(e *engine.Engine, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	for pattern, show := range map[string]func(*visit) error{
		"GET /{$}":                           (*visit).evaluations,
		"GET /evaluations/{evaluation}":      (*visit).evaluation,
		"GET /runs":                          (*visit).runs,
		"GET /runs/{run}":                    (*visit).run,
		"GET /runs/{run}/records":            (*visit).records,
		"GET /runs/{run}/records/{position}": (*visit).record,
		"GET /compare":                       (*visit).compare,
		"GET /optimizations":                 (*visit).optimizations,
		"GET /optimizations/{optimization}":  (*visit).optimization,
		"GET /":                              func(*visit) error { return store.ErrNotFound },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{ctx: r.Context(), w: w, r: r, status: http.StatusOK, pages: report.Pages{Served: true}}
			err := v.open(e)
			if err == nil {
				err = show(v)
			}
			if err != nil {
				v.fail(err, log)
			}
		})
	}
	return mux
}

// visit is one request for a view.
type visit struct {
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	status  int
	catalog catalog.Catalog
	compile plan.Options
	pages   report.Pages
}

func (v *visit) open(e *engine.Engine) error {
	session, err := e.Session()
	if err != nil {
		return err
	}
	folder, ok := session.Store.(*store.SQLite)
	if !ok {
		return errors.New("the web page needs a store that is a folder")
	}
	v.catalog, v.compile = catalog.Catalog{SQLite: folder}, session.Compile
	return nil
}

func (v *visit) param(name string) string { return v.r.URL.Query().Get(name) }

// draw answers with a whole document or not at all.
func draw[View any](v *visit, frame page.Frame, name string, view View) error {
	frame.Served = true
	var out bytes.Buffer
	if err := page.Render(&out, templates(), frame, name, view); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", templates().Policy+"; frame-ancestors 'none'")
	v.w.WriteHeader(v.status)
	_, _ = out.WriteTo(v.w) // a reader who has left cannot be told
	return nil
}

// mistake is a request that cannot be answered, with what to do about it.
type mistake string

func (m mistake) Error() string { return string(m) }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

func (v *visit) fail(err error, log *slog.Logger) {
	var view struct{ Title, Text string }
	asked, isMistake := errors.AsType[mistake](err)
	switch {
	case isMistake:
		v.status, view.Title, view.Text = http.StatusBadRequest, "That cannot be shown", string(asked)
	case errors.Is(err, store.ErrNotFound):
		v.status, view.Title, view.Text = http.StatusNotFound, "Not found", "This store has nothing at this address. The link may be cut short, or be for another store."
	case v.ctx.Err() != nil:
		v.status, view.Title, view.Text = http.StatusServiceUnavailable, "The server is stopping", "Load the page again once it is back."
	default:
		v.status, view.Title, view.Text = http.StatusInternalServerError, "Something went wrong", "The server's log has the cause."
		log.Error("cannot draw a view", "route", v.r.Pattern, "error", err)
	}
	if draw(v, page.Frame{Title: view.Title}, "problem", view) != nil {
		http.Error(v.w, view.Title, v.status)
	}
}
