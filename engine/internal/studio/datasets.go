package studio

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Dataset finds a dataset by its id or slug.
func (r *Remote) Dataset(ctx context.Context, idOrSlug string) (*Dataset, error) {
	dataset, err := read(ctx, r.Retry, func() (*Dataset, error) { return get[Dataset](ctx, r.Client, route("/datasets/%s", idOrSlug)) })
	if err != nil {
		return nil, fmt.Errorf("find dataset %q: %w", idOrSlug, err)
	}
	return dataset, nil
}

// Datasets lists the server's datasets.
func (r *Remote) Datasets(ctx context.Context) iter.Seq2[*Dataset, error] {
	return all(ctx, r.Retry, func(page int) (*Page[Dataset], error) {
		list, err := get[DatasetList](ctx, r.Client, paged("/datasets", page, readPageSize))
		if err != nil {
			return nil, err
		}
		return &list.Datasets, nil
	})
}

// CreateDataset creates an empty dataset.
func (c *Client) CreateDataset(ctx context.Context, request DatasetRequest) (*Dataset, error) {
	return send[Dataset](ctx, c, http.MethodPost, "/datasets", request)
}

func (c *Client) datasetRecords(ctx context.Context, id string, page, size int) (*Page[DatasetRecord], error) {
	list, err := get[DatasetRecordList](ctx, c, paged(route("/datasets/%s/records", id), page, size))
	if err != nil {
		return nil, err
	}
	return &list.Records, nil
}

// DatasetInputs yields the records of a dataset that Dataset found. Each one's ID is its DatasetRecordID.
// If the set changes meanwhile, the sequence ends with an error that matches ErrChanged.
func (r *Remote) DatasetInputs(ctx context.Context, dataset *Dataset) iter.Seq2[result.Input, error] {
	return func(yield func(result.Input, error) bool) {
		index := 0
		for record, err := range all(ctx, r.Retry, func(page int) (*Page[DatasetRecord], error) {
			return r.datasetRecords(ctx, dataset.ID, page, readPageSize)
		}) {
			if err == nil {
				err = record.Payload.Compact()
			}
			if err != nil {
				yield(result.Input{}, fmt.Errorf("read dataset %q: %w", dataset.Name, err))
				return
			}
			if !yield(result.Input{Index: index, ID: record.ID, JSON: record.Payload, DatasetRecordID: record.ID}, nil) {
				return
			}
			index++
		}
	}
}

// Push appends inputs to a dataset, and returns how many are there of them, also after an error.
func (r *Remote) Push(ctx context.Context, dataset *Dataset, inputs iter.Seq2[result.Input, error], l limits.Set) (pushed int, err error) {
	pack := NewPack(l, 0)
	flush := func() error {
		if err := r.pushPack(ctx, dataset.ID, pack); err != nil {
			return fmt.Errorf("add records %d to %d to dataset %q: %w", pushed+1, pushed+pack.Len(), dataset.Name, err)
		}
		pushed += pack.Len()
		pack.Reset()
		return nil
	}
	for input, err := range inputs {
		if err != nil {
			return pushed, err
		}
		encoded, err := value.Marshal(DatasetRecordRequest{Payload: input.JSON})
		if err == nil && !pack.Fits(encoded) {
			err = flush()
		}
		if err != nil {
			return pushed, err
		}
		pack.Add(encoded)
	}
	if pack.Len() > 0 {
		err = flush()
	}
	return pushed, err
}

// pushPack adds a pack once. A dataset takes duplicates, so only its count can tell whether a lost attempt arrived.
func (r *Remote) pushPack(ctx context.Context, id string, pack *Pack) error {
	before, err := read(ctx, r.Retry, func() (*Page[DatasetRecord], error) { return r.datasetRecords(ctx, id, 1, 1) })
	if err != nil {
		return err
	}
	return r.Retry.Write(ctx, false, func(unsure bool) error {
		if unsure {
			now, err := r.datasetRecords(ctx, id, 1, 1)
			if err != nil || now.Count == before.Count+pack.Len() {
				return err
			}
			if now.Count != before.Count {
				return Final(errors.New("the answer was lost while someone else changed the dataset; look at it before you push again"))
			}
		}
		_, err := call[ignored](ctx, r.Client, http.MethodPost, route("/datasets/%s/records/bulk", id), pack.body())
		return err
	})
}
