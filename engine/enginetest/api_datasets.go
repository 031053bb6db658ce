package enginetest

import (
	"net/http"
	"slices"

	"github.com/google/uuid"
)

type apiDataset struct {
	about   apiObject
	records []apiObject
}

// AddToDataset appends records to the dataset with a slug, which it creates if need be.
func (a *API) AddToDataset(slug string, payloads ...map[string]any) {
	a.locked(func() {
		at := slices.IndexFunc(a.datasets, func(d *apiDataset) bool { return d.about["slug"] == slug })
		if at < 0 {
			at = len(a.datasets)
			a.createDataset(nil, apiObject{"name": slug})
		}
		for _, payload := range payloads {
			a.datasets[at].add(payload)
		}
	})
}

func (d *apiDataset) add(payload any) {
	d.records = append(d.records, apiObject{"id": uuid.NewString(), "dataset_id": d.about["id"], "payload": payload})
}

func (a *API) createDataset(_ *http.Request, body apiObject) apiObject {
	about := a.named(body, map[string]bool{})
	a.datasets = append(a.datasets, &apiDataset{about: about})
	return about
}

func (a *API) dataset(r *http.Request) *apiDataset {
	for _, dataset := range a.datasets {
		if name := r.PathValue("slug"); dataset.about["slug"] == name || dataset.about["id"] == name {
			return dataset
		}
	}
	panic(notFound("DATASET_NOT_FOUND"))
}

func (a *API) listDatasets(r *http.Request, _ apiObject) apiObject {
	return apiObject{"datasets": a.page(r, len(a.datasets), func(i int) apiObject { return a.datasets[i].about })}
}

func (a *API) listDatasetRecords(r *http.Request, _ apiObject) apiObject {
	records := a.dataset(r).records
	return apiObject{"records": a.page(r, len(records), func(i int) apiObject { return records[i] })}
}

func (a *API) push(r *http.Request, body apiObject) apiObject {
	dataset, records := a.dataset(r), a.batch(body)
	for i, record := range records {
		_, isObject := record["payload"].(apiObject)
		demand(isObject, []any{"records", i, "payload"}, "Input should be a valid dictionary")
		a.checkSize(record["payload"], "field_bytes", "records", i, "payload")
	}
	before := len(dataset.records)
	for _, record := range records {
		dataset.add(record["payload"])
	}
	return apiObject{"records": dataset.records[before:]}
}
