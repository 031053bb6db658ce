package studio

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// What each level keeps under result.ReservedKey.
type (
	ownRecord struct {
		ID    string `json:"id"`
		Index int    `json:"index"`
	}
	ownGeneration struct {
		Call    *result.Call `json:"call,omitzero"`
		Skipped []ownSkip    `json:"skipped,omitempty"`
	}
	ownSkip struct {
		Evaluator  int      `json:"evaluator"`
		Item       int      `json:"item,omitzero"`
		Dimensions []string `json:"dimensions,omitempty"`
	}
	ownScore struct {
		Item int          `json:"item,omitzero"`
		Call *result.Call `json:"call,omitzero"`
	}
)

// Encoder writes a run's records for its copy on one server. The same record always gives the same bytes.
type Encoder struct {
	evaluators []result.Evaluator
	limits     limits.Set
	// ids has the server's id of each evaluator and run evaluator, by name.
	ids  map[string]string
	seed uuid.UUID
}

// NewEncoder returns the encoder for the remote run that Declare(run) created.
func NewEncoder(run *result.Run, remote *Run, l limits.Set) (*Encoder, error) {
	e := &Encoder{evaluators: run.Evaluators, limits: l, ids: map[string]string{}, seed: uuid.NewSHA1(uuid.Nil, []byte(remote.ID))}
	for _, evaluator := range slices.Concat(remote.Evaluators, remote.RunEvaluators) {
		e.ids[evaluator.Name] = evaluator.ID
	}
	for _, evaluator := range slices.Concat(run.Evaluators, run.RunEvaluators, addedEvaluators(run, l)) {
		if e.ids[evaluator.Name] == "" && evaluator.Name != ErrorRate {
			return nil, fmt.Errorf("the server's copy of the run has no evaluator %q", evaluator.Name)
		}
	}
	return e, nil
}

// inputID is a UUID that belongs to one record of one remote run. The ids sort as the records do.
func (e *Encoder) inputID(index int) string {
	id := e.seed
	id[6] = id[6]&0x0f | 0x40 // the version of the SDK's own ids
	binary.BigEndian.PutUint32(id[12:], uint32(index))
	return id.String()
}

// Input returns an InputRequest as JSON.
func (e *Encoder) Input(input result.Input) ([]byte, error) {
	return value.Marshal(InputRequest{ID: e.inputID(input.Index), Input: input.JSON, DatasetRecordID: input.DatasetRecordID})
}

// Output returns an OutputRequest as JSON.
func (e *Encoder) Output(record *result.Record) ([]byte, error) {
	return value.Marshal(e.output(record))
}

func (e *Encoder) output(record *result.Record) OutputRequest {
	own := ownRecord{record.ID, record.Index}
	request := OutputRequest{InputRecordID: e.inputID(record.Index), Metadata: withOwn(record.Metadata, own)}
	succeeded := slices.ContainsFunc(record.Generations, func(g result.Generation) bool { return g.Error == "" })
	if !succeeded && e.tooLarge(request.Metadata) {
		request.Metadata = withOwn(nil, own)
	}
	for i := range record.Generations {
		request.Generations = append(request.Generations, e.generation(&record.Generations[i]))
	}
	return request
}

// tooLarge tells of the metadata of something that failed, perhaps for that very size, whether it must stay behind.
func (e *Encoder) tooLarge(metadata map[string]any) bool {
	return sizeOf(metadata) > e.limits[limits.FieldBytes]
}

func (e *Encoder) generation(g *result.Generation) GenerationRequest {
	request := GenerationRequest{Output: g.Output, Status: StatusSuccess, Metadata: g.Metadata}
	own := ownGeneration{Call: g.Call}
	if g.Error != "" {
		request.Output, request.Status, request.Error = nil, StatusError, limits.Cut(g.Error, e.limits[limits.ErrorChars])
		own.Call = withoutText(g.Call)
		if e.tooLarge(withOwn(g.Metadata, own)) {
			request.Metadata = nil
		}
	}
	for i := range g.Scores {
		if s := &g.Scores[i]; s.Skipped {
			own.Skipped = append(own.Skipped, ownSkip{s.Evaluator, s.Item, s.Dimensions})
		} else {
			request.Scores = append(request.Scores, e.score(&e.evaluators[s.Evaluator], s))
		}
	}
	if own.Call != nil || own.Skipped != nil {
		request.Metadata = withOwn(request.Metadata, own)
	}
	return request
}

// withoutText keeps a call's figures, and drops the parts that are the output's like.
func withoutText(call *result.Call) *result.Call {
	if call == nil {
		return nil
	}
	figures := *call
	figures.Reasoning, figures.ToolCalls = "", nil
	return &figures
}

func (e *Encoder) score(evaluator *result.Evaluator, s *result.Score) ScoreRequest {
	request := ScoreRequest{
		EvaluatorID: e.ids[evaluator.Name], Value: s.Value, Status: StatusSuccess,
		Rationale: limits.Cut(s.Rationale, e.limits[limits.RationaleChars]), Metadata: e.scoreMetadata(evaluator, s),
	}
	if s.Error != "" {
		request.Value, request.Status, request.Error = nil, StatusError, limits.Cut(s.Error, e.limits[limits.ErrorChars])
		// The dimensions stay if they can, since errors are counted by them.
		for _, less := range []result.Score{{Item: s.Item, Dimensions: s.Dimensions, Call: withoutText(s.Call)}, {Item: s.Item}} {
			if e.tooLarge(request.Metadata) {
				request.Metadata = e.scoreMetadata(evaluator, &less)
			}
		}
	}
	return request
}

func (e *Encoder) scoreMetadata(evaluator *result.Evaluator, s *result.Score) map[string]any {
	own := ownScore{s.Item, s.Call}
	if own == (ownScore{}) && len(s.Dimensions) == 0 {
		return s.Metadata
	}
	metadata := make(map[string]any, len(s.Metadata)+len(s.Dimensions)+1)
	maps.Copy(metadata, s.Metadata)
	for i, label := range s.Dimensions {
		metadata[evaluator.Dimensions[i]] = label
	}
	if s.Call != nil {
		call := *s.Call
		call.Reasoning = limits.Cut(call.Reasoning, e.limits[limits.RationaleChars])
		own.Call = &call
	}
	if own != (ownScore{}) {
		metadata[result.ReservedKey] = own
	}
	return metadata
}
