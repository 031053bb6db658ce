// Package catalog is how a server sees a store: runs filed under projects and evaluations,
// datasets, optimizations, and the searches that the API and the web page share.
package catalog

import (
	"cmp"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// The kinds of document. Each is read with Get, List, All and Count on a Catalog's View.
const (
	Projects store.Kind[studio.Project] = "project"
	// Evaluations have their project's id as their parent.
	Evaluations store.Kind[studio.Evaluation] = "evaluation"
	Datasets    store.Kind[studio.Dataset]    = "dataset"
	// DatasetRecords have their dataset's id as their parent.
	DatasetRecords store.Kind[studio.DatasetRecord] = "dataset record"
	Optimizations  store.Kind[studio.Optimization]  = "optimization"
	// Trials have their optimization's id as their parent.
	Trials store.Kind[studio.Trial] = "trial"
)

// Catalog searches a store.
type Catalog struct{ *store.SQLite }

// Window is a part of a list.
type Window struct{ Offset, Limit int }

// Cut returns the part of a list that a window shows.
func Cut[T any](list []T, window Window) []T {
	list = list[min(window.Offset, len(list)):]
	return list[:min(window.Limit, len(list))]
}

// Stamp spells a time as the API does.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// NewEntity gives a new thing its id and its times.
func NewEntity() studio.Entity {
	now := Stamp(time.Now())
	return studio.Entity{ID: uuid.NewString(), CreatedAt: now, UpdatedAt: now}
}

// FreeSlug makes a slug of a name, which nothing else of the kind has.
func FreeSlug[T any](v store.View, kind store.Kind[T], name string) (string, error) {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
	words := strings.FieldsFunc(unaccented, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	plain := cmp.Or(strings.Join(words, "-"), string(kind))
	for slug := plain; ; slug = plain + "-" + uuid.NewString()[:6] {
		if _, err := kind.Get(v, slug); errors.Is(err, store.ErrNotFound) {
			return slug, nil
		} else if err != nil {
			return "", err
		}
	}
}

// named finds the document of a parent that has a name.
func named[T any](v store.View, kind store.Kind[T], parent string, has func(*T) bool) (*T, error) {
	all, err := kind.All(v, parent)
	for _, document := range all {
		if has(document) {
			return document, err
		}
	}
	return nil, err
}

// EnsureProject returns the project of a name, and creates it if there is none.
func EnsureProject(tx *store.Tx, request studio.ProjectRequest) (project *studio.Project, created bool, err error) {
	project, err = named(tx.View, Projects, "", func(p *studio.Project) bool { return p.Name == request.Name })
	if project != nil || err != nil {
		return project, false, err
	}
	project = &studio.Project{Entity: NewEntity(), Name: request.Name, Description: request.Description}
	if project.Slug, err = FreeSlug(tx.View, Projects, request.Name); err != nil {
		return nil, false, err
	}
	return project, true, Projects.Put(tx, store.Filing{ID: project.ID, Slug: project.Slug}, project)
}

// EvaluationNamed returns a project's evaluation of a name, or nil.
func EvaluationNamed(v store.View, projectID, name string) (*studio.Evaluation, error) {
	return named(v, Evaluations, projectID, func(e *studio.Evaluation) bool { return e.Name == name })
}

// EnsureEvaluation returns a project's evaluation of a name, and creates it if there is none.
func EnsureEvaluation(tx *store.Tx, projectID string, request studio.EvaluationRequest) (e *studio.Evaluation, created bool, err error) {
	if e, err = EvaluationNamed(tx.View, projectID, request.Name); e != nil || err != nil {
		return e, false, err
	}
	e = &studio.Evaluation{Entity: NewEntity(), Meta: studio.MetaOf(request.Metadata), ProjectID: projectID, Name: request.Name, Tags: request.Tags}
	if request.Description != "" {
		e.Description = &request.Description
	}
	if e.Slug, err = FreeSlug(tx.View, Evaluations, request.Name); err != nil {
		return nil, false, err
	}
	return e, true, PutEvaluation(tx, e)
}

// PutEvaluation creates or replaces an evaluation.
func PutEvaluation(tx *store.Tx, e *studio.Evaluation) error {
	return Evaluations.Put(tx, store.Filing{ID: e.ID, Parent: e.ProjectID, Slug: e.Slug}, e)
}

// File puts the runs that were written straight into the store under their projects and evaluations,
// which it creates as needed. Call it before listing projects or evaluations.
func (c Catalog) File() error {
	if ids, err := c.RunIDs(store.Shelf{Unfiled: true}); len(ids) == 0 {
		return err
	}
	return c.Update(func(tx *store.Tx) error {
		ids, err := tx.RunIDs(store.Shelf{Unfiled: true})
		for i := len(ids) - 1; i >= 0 && err == nil; i-- {
			err = file(tx, ids[i])
		}
		return err
	})
}

func file(tx *store.Tx, runID string) error {
	run, err := tx.FiledRun(runID)
	if err != nil {
		return err
	}
	evaluation, err := Evaluations.Get(tx.View, run.Evaluation.Slug)
	if errors.Is(err, store.ErrNotFound) {
		evaluation, err = evaluationByName(tx, run.Run)
	}
	if err != nil {
		return err
	}
	return tx.FileRun(runID, evaluation.ID, "")
}

func evaluationByName(tx *store.Tx, run *result.Run) (*studio.Evaluation, error) {
	project, err := Projects.Get(tx.View, run.Project.Slug)
	if errors.Is(err, store.ErrNotFound) {
		project, _, err = EnsureProject(tx, studio.ProjectRequest{Name: cmp.Or(run.Project.Name, run.Project.Slug, studio.DefaultProject)})
	}
	if err != nil {
		return nil, err
	}
	name := cmp.Or(run.Evaluation.Name, run.Evaluation.Slug, run.Name, "Default evaluation")
	evaluation, _, err := EnsureEvaluation(tx, project.ID, studio.EvaluationRequest{Name: name})
	return evaluation, err
}
