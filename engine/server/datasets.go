package server

import (
	"cmp"
	"errors"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// nobody stands for the owner and the workspace, which clients require and this server does not have.
const nobody = "00000000-0000-0000-0000-000000000000"

func (c *call) createDataset(request *studio.DatasetRequest) (*studio.Dataset, error) {
	if err := c.checkName(request.Name); err != nil {
		return nil, err
	}
	d := &studio.Dataset{Entity: catalog.NewEntity(), Name: request.Name, Description: request.Description, OwnerID: nobody, WorkspaceID: nobody}
	return update(c, func(tx *store.Tx) (_ *studio.Dataset, err error) {
		if d.Slug, err = catalog.FreeSlug(tx.View, catalog.Datasets, d.Name); err != nil {
			return nil, err
		}
		return d, putDataset(tx, d)
	})
}

func putDataset(tx *store.Tx, d *studio.Dataset) error {
	return catalog.Datasets.Put(tx, store.Filing{ID: d.ID, Slug: d.Slug}, d)
}

func (c *call) listDatasets(*empty) (list studio.DatasetList, err error) {
	list.Datasets, err = documents(c, catalog.Datasets, "")
	return list, err
}

func (c *call) getDataset(*empty) (*studio.Dataset, error) { return lookUp(c, catalog.Datasets) }

func (c *call) listDatasetRecords(*empty) (list studio.DatasetRecordList, _ error) {
	dataset, err := lookUp(c, catalog.Datasets)
	if err == nil {
		list.Records, err = documents(c, catalog.DatasetRecords, dataset.ID)
	}
	return list, err
}

func (c *call) checkDatasetRecord(request *studio.DatasetRecordRequest) error {
	if request.Payload.Kind() != '{' {
		return invalid("payload", "Must be an object")
	}
	return cmp.Or(c.compact("payload", &request.Payload), c.checkObject("properties", request.Properties))
}

func (c *call) addDatasetRecord(request *studio.DatasetRecordRequest) (record *studio.DatasetRecord, err error) {
	err = c.changeDataset(func(tx *store.Tx, datasetID string) (err error) {
		record, err = c.putDatasetRecord(tx, datasetID, request)
		return err
	})
	return record, err
}

func (c *call) addDatasetRecords(list *records[studio.DatasetRecordRequest]) (added studio.Batch[*studio.DatasetRecord], err error) {
	err = c.changeDataset(func(tx *store.Tx, datasetID string) error {
		_, err := list.upTo(limits.BatchRecords).each(c, func(request *studio.DatasetRecordRequest) error {
			record, err := c.putDatasetRecord(tx, datasetID, request)
			added.Records = append(added.Records, record)
			return err
		})
		return err
	})
	return added, err
}

func (c *call) putDatasetRecord(tx *store.Tx, datasetID string, request *studio.DatasetRecordRequest) (*studio.DatasetRecord, error) {
	if err := c.checkDatasetRecord(request); err != nil {
		return nil, err
	}
	record := &studio.DatasetRecord{
		Entity: catalog.NewEntity(), DatasetID: datasetID,
		Payload: request.Payload, Properties: request.Properties, Source: cmp.Or(request.Source, "DIRECT_INPUT"),
	}
	if request.ID != "" {
		id, err := uuid.Parse(request.ID)
		if err != nil {
			return nil, invalid("id", "Must be a UUID")
		}
		record.ID = id.String()
		if _, err := catalog.DatasetRecords.Get(tx.View, record.ID); !errors.Is(err, store.ErrNotFound) {
			return nil, cmp.Or(err, conflict("DATASET_RECORD_ID_CONFLICT", "A dataset record has one of these ids already"))
		}
	}
	return record, catalog.DatasetRecords.Put(tx, store.Filing{ID: record.ID, Parent: datasetID}, record)
}

func (c *call) changeDataset(change func(tx *store.Tx, datasetID string) error) error {
	return c.catalog.Update(func(tx *store.Tx) error {
		dataset, err := find(tx.View, catalog.Datasets, c.r.PathValue("dataset"))
		if err == nil {
			err = change(tx, dataset.ID)
		}
		if err != nil {
			return err
		}
		dataset.UpdatedAt = now()
		return putDataset(tx, dataset)
	})
}
