package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/spec/value"
)

// update runs a change in a transaction, and returns what it made.
func update[T any](c *call, change func(*store.Tx) (T, error)) (made T, err error) {
	err = c.catalog.Update(func(tx *store.Tx) error {
		made, err = change(tx)
		return err
	})
	return made, err
}

func now() string { return catalog.Stamp(time.Now()) }

// lookUp finds the document that the path names. The CLI's runs are filed first, as they may bring it into being.
func lookUp[T any](c *call, kind store.Kind[T]) (*T, error) {
	if err := c.catalog.File(); err != nil {
		return nil, err
	}
	return find(c.catalog.View, kind, c.r.PathValue(string(kind)))
}

func documents[T any](c *call, kind store.Kind[T], parent string) (studio.Page[T], error) {
	return paged(c, c.limits[limits.PageSize], func(window catalog.Window) (page []T, _ int, _ error) {
		found, err := kind.List(c.catalog.View, parent, window.Offset, window.Limit)
		if err != nil {
			return nil, 0, err
		}
		for _, document := range found {
			page = append(page, *document)
		}
		count, err := kind.Count(c.catalog.View, parent)
		return page, count, err
	})
}

func (c *call) ensureProject(request *studio.ProjectRequest) (*studio.Project, error) {
	if err := c.checkName(request.Name); err != nil {
		return nil, err
	}
	return update(c, func(tx *store.Tx) (*studio.Project, error) {
		project, created, err := catalog.EnsureProject(tx, *request)
		if !created {
			c.status = http.StatusOK
		}
		return project, err
	})
}

func (c *call) createProject(request *studio.ProjectRequest) (*studio.Project, error) {
	project, err := c.ensureProject(request)
	if err == nil && c.status != http.StatusCreated {
		return nil, conflict("PROJECT_NAME_ALREADY_EXISTS", "A project has that name already")
	}
	return project, err
}

func (c *call) listProjects(*empty) (list studio.ProjectList, err error) {
	if err = c.catalog.File(); err == nil {
		list.Projects, err = documents(c, catalog.Projects, "")
	}
	return list, err
}

func (c *call) getProject(*empty) (*studio.Project, error) { return lookUp(c, catalog.Projects) }

func (c *call) listEvaluations(*empty) (list studio.EvaluationList, _ error) {
	project, err := lookUp(c, catalog.Projects)
	if err == nil {
		list.Evaluations, err = documents(c, catalog.Evaluations, project.ID)
	}
	return list, err
}

func (c *call) ensureEvaluation(request *studio.EvaluationRequest) (*studio.Evaluation, error) {
	if err := cmp.Or(c.checkName(request.Name), c.checkObject("metadata", request.Metadata), c.catalog.File()); err != nil {
		return nil, err
	}
	return update(c, func(tx *store.Tx) (*studio.Evaluation, error) {
		project, err := find(tx.View, catalog.Projects, request.ProjectSlug)
		if err != nil {
			return nil, err
		}
		evaluation, created, err := catalog.EnsureEvaluation(tx, project.ID, *request)
		if !created {
			c.status = http.StatusOK
		}
		return evaluation, err
	})
}

func evaluationTaken() error {
	return conflict("EVALUATION_NAME_ALREADY_EXISTS", "An evaluation of the project has that name already")
}

func (c *call) createEvaluation(request *studio.EvaluationRequest) (*studio.Evaluation, error) {
	evaluation, err := c.ensureEvaluation(request)
	if err == nil && c.status != http.StatusCreated {
		return nil, evaluationTaken()
	}
	return evaluation, err
}

func (c *call) getEvaluation(*empty) (*studio.Evaluation, error) {
	return lookUp(c, catalog.Evaluations)
}

func (c *call) patchEvaluation(patch *studio.EvaluationPatch) (*studio.Evaluation, error) {
	if err := cmp.Or(c.checkObject("metadata", patch.Metadata), c.catalog.File()); err != nil {
		return nil, err
	}
	return update(c, func(tx *store.Tx) (*studio.Evaluation, error) {
		e, err := find(tx.View, catalog.Evaluations, c.r.PathValue("evaluation"))
		if err != nil {
			return nil, err
		}
		if patch.Name != nil && *patch.Name != e.Name {
			other, err := catalog.EvaluationNamed(tx.View, e.ProjectID, *patch.Name)
			if other != nil {
				err = evaluationTaken()
			}
			if err = cmp.Or(c.checkName(*patch.Name), err); err != nil {
				return nil, err
			}
			e.Name = *patch.Name
		}
		if len(patch.Description) > 0 {
			if err := value.Unmarshal(patch.Description, &e.Description); err != nil {
				return nil, unreadable("description", err)
			}
		}
		if patch.Tags != nil {
			e.Tags = patch.Tags
		}
		if patch.Metadata != nil {
			e.Meta = studio.MetaOf(patch.Metadata)
		}
		e.UpdatedAt = now()
		return e, catalog.PutEvaluation(tx, e)
	})
}
