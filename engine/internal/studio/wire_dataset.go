package studio

import "github.com/go-json-experiment/json/jsontext"

// DatasetRequest creates a dataset.
type DatasetRequest struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Dataset is a stored list of inputs.
type Dataset struct {
	Entity
	Name        string `json:"name"`
	Slug        string `json:"slug"`
	Description string `json:"description"`
	OwnerID     string `json:"owner_id"`
	WorkspaceID string `json:"workspace_id"`
}

// DatasetList is a page of datasets.
type DatasetList struct {
	Datasets Page[Dataset] `json:"datasets"`
}

// DatasetRecordRequest adds a record to a dataset, alone or in a Batch, which is answered with a
// Batch of DatasetRecord. The payload is an object. Only in a Batch may the client choose the ID.
type DatasetRecordRequest struct {
	ID         string         `json:"id,omitempty"`
	Payload    jsontext.Value `json:"payload"`
	Properties map[string]any `json:"properties,omitempty"`
	Source     string         `json:"source,omitempty"`
}

// DatasetRecord is a stored record. Its payload is a run's input.
type DatasetRecord struct {
	Entity
	DatasetID  string         `json:"dataset_id"`
	Payload    jsontext.Value `json:"payload"`
	Properties map[string]any `json:"properties"`
	Source     string         `json:"source"`
}

// DatasetRecordList is a page of a dataset's records.
type DatasetRecordList struct {
	Records Page[DatasetRecord] `json:"records"`
}
