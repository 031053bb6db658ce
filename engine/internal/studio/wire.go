// Package studio speaks the evaluations API: its wire types, which the client and the server share,
// the client, and the mapping between the wire and the values of package result.
//
// Encode and decode the wire types with value.Marshal and value.Unmarshal, which keep integers exact.
package studio

import "github.com/go-json-experiment/json/jsontext"

const (
	// BasePath starts the path of every call.
	BasePath = "/v1/observability"
	// ServerName is the Server header by which a client knows evalspec's own server.
	ServerName = "evalspec"
	// DefaultProject names the project of a run that names none.
	DefaultProject = "Default project"
)

// Error codes that a client acts on or explains.
const (
	CodeValidation      = "VALIDATION_ERROR"
	CodeProjectNotFound = "PROJECT_NOT_FOUND"
	CodeOutputConflict  = "EVALUATION_RUN_OUTPUT_RECORD_CONFLICT"
	CodeRetryConflict   = "EVALUATION_RUN_RETRY_CONFLICT"
)

// Entity is what every stored thing has. Times are ISO 8601 text, which need not name a zone.
type Entity struct {
	ID        string  `json:"id"`
	CreatedAt string  `json:"created_at,omitempty"`
	UpdatedAt string  `json:"updated_at,omitempty"`
	DeletedAt *string `json:"deleted_at"`
}

// Meta is a response's metadata. The published schema and the SDK spell the key differently,
// so a server writes both, with MetaOf, and a client reads either, with Map.
type Meta struct {
	Plain       map[string]any `json:"metadata"`
	Underscored map[string]any `json:"metadata_"`
}

// MetaOf spells metadata both ways.
func MetaOf(metadata map[string]any) Meta { return Meta{metadata, metadata} }

// Map returns the metadata, however it was spelled.
func (m Meta) Map() map[string]any {
	if len(m.Plain) > 0 {
		return m.Plain
	}
	return m.Underscored
}

// Page is a part of a list. Count is the length of the whole list.
type Page[T any] struct {
	Results  []T     `json:"results"`
	Count    int     `json:"count"`
	Next     *string `json:"next"`
	Previous *string `json:"previous"`
}

// ErrorResponse is the body of an error.
type ErrorResponse struct {
	Detail ErrorDetail `json:"detail"`
}

// ErrorDetail says what went wrong. A 422 lists the fields in Errors.
type ErrorDetail struct {
	Message   string       `json:"message"`
	ErrorCode string       `json:"error_code"`
	Errors    []FieldError `json:"errors,omitempty"`
}

// FieldError is one refused field. Loc is its path, in keys and indexes.
type FieldError struct {
	Loc []any  `json:"loc"`
	Msg string `json:"msg"`
}

// ProjectRequest creates a project. Get-or-create takes only the name.
type ProjectRequest struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Project holds evaluations.
type Project struct {
	Entity
	Name        string `json:"name"`
	Slug        string `json:"slug"`
	Description string `json:"description"`
}

// ProjectList is a page of projects.
type ProjectList struct {
	Projects Page[Project] `json:"projects"`
}

// EvaluationRequest creates an evaluation. Get-or-create takes only the first two fields.
type EvaluationRequest struct {
	ProjectSlug string         `json:"project_slug"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Tags        []string       `json:"tags,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
}

// EvaluationPatch changes the fields that it has. Description is raw, since null clears it.
type EvaluationPatch struct {
	Name        *string        `json:"name,omitzero"`
	Description jsontext.Value `json:"description,omitzero"`
	Tags        []string       `json:"tags,omitzero"`
	Metadata    map[string]any `json:"metadata,omitzero"`
}

// Evaluation holds runs.
type Evaluation struct {
	Entity
	Meta
	ProjectID   string   `json:"project_id,omitempty"`
	Name        string   `json:"name"`
	Slug        string   `json:"slug"`
	Description *string  `json:"description"`
	Tags        []string `json:"tags"`
}

// EvaluationList is a page of evaluations.
type EvaluationList struct {
	Evaluations Page[Evaluation] `json:"evaluations"`
}

// Sharing is in the answer to a creation, and lets a link open the right workspace.
type Sharing struct {
	OrganizationID string `json:"organization_id,omitempty"`
	WorkspaceID    string `json:"workspace_id,omitempty"`
}
