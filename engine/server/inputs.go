package server

import (
	"bytes"
	"cmp"
	"math"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func (c *call) checkInput(request *studio.InputRequest) error {
	id, err := uuid.Parse(request.ID)
	if err != nil {
		return invalid("id", "Must be a UUID")
	}
	request.ID = id.String()
	return c.compact("input", &request.Input)
}

func (c *call) addInputs(list *records[studio.InputRequest]) (studio.Created, error) {
	var requests []*studio.InputRequest
	_, err := list.upTo(limits.BatchRecords).each(c, func(request *studio.InputRequest) error {
		requests = append(requests, request)
		return c.checkInput(request)
	})
	if err != nil {
		return studio.Created{}, err
	}
	return studio.Created{CreatedCount: len(requests)}, c.updateRun(func(tx *store.Tx, run store.FiledRun) error {
		first, err := tx.InputCount(run.ID)
		if err != nil {
			return err
		}
		inputs := make([]result.Input, len(requests))
		for i, request := range requests {
			inputs[i] = result.Input{Index: first + i, ID: cmp.Or(request.DatasetRecordID, request.ID), JSON: request.Input, DatasetRecordID: request.DatasetRecordID}
			if stored, err := tx.PutInputKey(run.ID, request.ID, inputs[i]); !stored {
				return cmp.Or(err, conflict("EVALUATION_RUN_INPUT_RECORD_CONFLICT", "An input record has one of these ids already"))
			}
		}
		count := first + len(inputs)
		generations := int(min(float64(count)*float64(run.NumGenerations), math.MaxInt32))
		if err := cmp.Or(c.checkCount("records", count, limits.RecordsPerRun), c.checkCount("records", generations, limits.GenerationsPerRun)); err != nil {
			return err
		}
		run.Records, run.Summary = max(run.Records, count), nil
		return cmp.Or(tx.PutInputs(run.ID, inputs), tx.PutRun(run.Run))
	})
}

// inputID is the id that a client gave an input, or else one made from its place.
func (c *call) inputID(runID string, index int) (string, error) {
	key, err := c.catalog.InputKey(runID, index)
	if key == "" {
		key = partsOf(runID).of(place{part: inputPart, index: index})
	}
	return key, err
}

// findInput is the way back from inputID. It gives the input's Index and ID.
func (c *call) findInput(runID, text string) (_ result.Input, found bool, _ error) {
	id, _ := uuid.Parse(text)
	input, found, err := c.catalog.KeyedInput(runID, id.String())
	if found || err != nil {
		return input, found, err
	}
	if at, ours := partsOf(runID).find(inputPart, text); ours {
		for input, err := range c.catalog.Inputs(c.ctx, runID, only(at.index)) {
			return input, err == nil, err
		}
	}
	return input, false, nil
}

func only(index int) store.Range { return store.Range{From: index, To: index + 1} }

func (c *call) searchRecords(filter *studio.RecordFilter) (encoded, error) {
	run, sent, err := c.runAsSent()
	if err != nil {
		return nil, err
	}
	page, err := paged(c, c.limits[limits.PageSize], func(window catalog.Window) ([]encoded, int, error) {
		entries, count, err := c.catalog.SearchRecords(c.ctx, run, *filter, window)
		if err != nil {
			return nil, 0, err
		}
		records, err := c.presentRecords(run, sent, entries)
		return records, count, err
	})
	if err != nil {
		return nil, err
	}
	// The records are put into an empty list, as an encoder would parse each of them again.
	list, err := encodeAnswer(studio.RecordList{Records: studio.Page[studio.Record]{Count: page.Count, Next: page.Next, Previous: page.Previous}})
	inside := bytes.IndexByte(list, '[') + 1
	pieces := encoded{list[:inside]}
	for i, record := range page.Results {
		if i > 0 {
			pieces = append(pieces, []byte(","))
		}
		pieces = append(pieces, record...)
	}
	return append(pieces, list[inside:]), err
}

func (c *call) getRecord(*empty) (encoded, error) {
	run, sent, err := c.runAsSent()
	if err != nil {
		return nil, err
	}
	input, found, err := c.findInput(run.ID, c.r.PathValue("record"))
	if !found {
		return nil, cmp.Or(err, notFound("evaluation record"))
	}
	entries, err := c.catalog.Entries(c.ctx, run.ID, only(input.Index))
	if err != nil {
		return nil, err
	}
	records, err := c.presentRecords(run, sent, entries)
	if len(records) == 0 {
		return nil, cmp.Or(err, notFound("evaluation record"))
	}
	return records[0], err
}

// findRetryable pairs the inputs that are asked about with the failed records that have the same ones, in order.
func (c *call) findRetryable(list *records[studio.RetryableRequest]) (answer studio.Batch[studio.Retryable], _ error) {
	run, err := c.run(c.catalog.View)
	if err != nil {
		return answer, err
	}
	failed := map[xxh3.Uint128][]int{}
	for record, err := range c.catalog.Records(c.ctx, run.ID, store.RecordQuery{}) {
		if err != nil {
			return answer, err
		}
		if record.HasErrors() {
			hash := hashOf(record.Input)
			failed[hash] = append(failed[hash], record.Index)
		}
	}
	position := -1
	_, err = list.each(c, func(request *studio.RetryableRequest) error {
		position++
		input, err := value.Decode(request.Input)
		if err != nil {
			return unreadable("input", err)
		}
		if hash := hashOf(input); len(failed[hash]) > 0 {
			id, err := c.inputID(run.ID, failed[hash][0])
			if err != nil {
				return err
			}
			answer.Records, failed[hash] = append(answer.Records, studio.Retryable{Index: position, SourceInputRecordID: id}), failed[hash][1:]
		}
		return nil
	})
	return answer, err
}

// hashOf ignores the order of keys and the spelling of strings.
func hashOf(input any) xxh3.Uint128 {
	encoded, _ := value.Encode(input) // what was decoded can be encoded
	return xxh3.Hash128(encoded)
}
