package engine

import (
	"context"
	"fmt"

	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/internal/upload"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Dataset is a list of records that a server stores.
type Dataset struct {
	ID          string `json:"id"`
	Slug        string `json:"slug"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

func datasetOf(d *studio.Dataset) Dataset { return Dataset{d.ID, d.Slug, d.Name, d.Description} }

// server returns a client of an evaluations API: that at url, else the store's, else Mistral's.
func (e *Engine) server(url string) (*studio.Remote, error) {
	if url == "" && isURL(e.options.Store) {
		url = e.options.Store
	}
	config, err := upload.Resolve(url, e.options.Getenv)
	if err != nil {
		return nil, &UsageError{err}
	}
	return config.Remote(), nil
}

// Datasets lists what a server stores. An empty url is the store's, if that is a server, and else Mistral's.
func (e *Engine) Datasets(ctx context.Context, url string) ([]Dataset, error) {
	server, err := e.server(url)
	if err != nil {
		return nil, err
	}
	datasets := []Dataset{}
	for stored, err := range server.Datasets(ctx) {
		if err != nil {
			return nil, err
		}
		datasets = append(datasets, datasetOf(stored))
	}
	return datasets, nil
}

// PushDataset checks every record of a data file, and then stores them on a server as a new dataset.
func (e *Engine) PushDataset(ctx context.Context, url, path, name string) (pushed Dataset, records int, err error) {
	node := spec.TextNode(".", path)
	set, found := dataset.Open(ctx, &spec.Dataset{Node: node, Paths: []spec.Text{{Value: path, Node: node}}}, spec.NewSources(nil))
	if found.HasErrors() {
		return pushed, 0, &SpecError{found}
	}
	most := limits.Defaults()
	for index, entry := range set.Entries() {
		if entry.Size > most[limits.FieldBytes] {
			return pushed, 0, &SpecError{spec.Diagnostics{set.Place(index).
				Errorf("limit", "this record has %d bytes > %d, the limit %s", entry.Size, most[limits.FieldBytes], limits.FieldBytes).
				Hintf("refer to blobs by URL or id")}}
		}
	}
	existing, err := e.Datasets(ctx, url)
	if err != nil {
		return pushed, 0, err
	}
	for _, d := range existing {
		if d.Name == name {
			return pushed, 0, usagef("the server already has a dataset called %q (%s); choose another name, as runs may rest on that one", name, d.Slug)
		}
	}
	server, err := e.server(url)
	if err != nil {
		return pushed, 0, err
	}
	created, err := server.CreateDataset(ctx, studio.DatasetRequest{Name: name})
	if err != nil {
		return pushed, 0, err
	}
	if records, err = server.Push(ctx, created, set.Inputs(ctx), most); err != nil {
		err = fmt.Errorf("only %d of %d records reached the dataset %s: %w", records, set.Len(), created.Slug, err)
	}
	return datasetOf(created), records, err
}

// PullDataset calls each with the records of a stored dataset, in order.
func (e *Engine) PullDataset(ctx context.Context, url, idOrSlug string, each func(result.Input) error) error {
	server, err := e.server(url)
	if err != nil {
		return err
	}
	stored, err := server.Dataset(ctx, idOrSlug)
	if err != nil {
		return err
	}
	for input, err := range server.DatasetInputs(ctx, stored) {
		if err == nil {
			err = each(input)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
