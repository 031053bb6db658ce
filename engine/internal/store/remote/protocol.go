// Package remote carries the Store interface over HTTP: the client, and the endpoints that a server mounts.
//
// Each method is one POST. Its body is a frame of JSON arguments, then any bulky data in the store's
// own encoding. Long reads come a page at a time, so every call is short and can be repeated.
package remote

import (
	"net/http"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	// BasePath starts the path of every endpoint.
	BasePath = "/v1/store/"
	// Header is set to Version on every answer under BasePath. Unlike the Server header, it survives a proxy.
	Header  = "Evalspec-Store"
	Version = "1"
	// MaxRequestBytes caps a body. The store keeps whole what the evaluations API would refuse, so it is larger.
	MaxRequestBytes = 128 << 20
	// pageBytes is where a page of inputs or records ends.
	pageBytes = 1 << 20
)

// Statuses gives the HTTP status that stands for each of the store's errors.
func Statuses() map[error]int {
	return map[error]int{
		store.ErrNotFound: http.StatusNotFound,
		store.ErrLocked:   http.StatusConflict,
		store.ErrInvalid:  http.StatusUnprocessableEntity,
		store.ErrFull:     http.StatusInsufficientStorage,
	}
}

// arguments holds those of every call; each uses a few.
type arguments struct {
	// Owner is a run's id, or the owner of a note or a counter.
	Owner   string             `json:"owner,omitempty"`
	Key     string             `json:"key,omitempty"`
	Run     *result.Run        `json:"run,omitzero"`
	Runs    store.RunQuery     `json:"runs,omitzero"`
	Records store.RecordQuery  `json:"records,omitzero"`
	Deltas  map[string]float64 `json:"deltas,omitempty"`
	Guards  []store.Guard      `json:"guards,omitempty"`
}

// optional marks data as present, since an empty note is not an absent one.
func optional(data []byte) []byte {
	if data == nil {
		return nil
	}
	return append([]byte{1}, data...)
}

func fromOptional(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return data[1:]
}

// appendRecord leaves out what the other side has already, or did not ask for.
func appendRecord(dst []byte, encoder *codec.Encoder, record result.Record, withInput, withText bool) (_ []byte, err error) {
	var input []byte
	if !withInput {
		record.Input = nil
	} else if input, err = value.Encode(record.Input); err != nil {
		return nil, err
	}
	scores, text, err := encoder.Encode(&record)
	if !withText {
		text = nil
	}
	dst = codec.AppendNumber(codec.AppendNumber(dst, int64(record.Index)), record.Revision)
	return codec.AppendFrame(codec.AppendFrame(codec.AppendFrame(dst, input), scores), text), err
}

func readRecords(data []byte) (records []*result.Record, err error) {
	var decoder codec.Decoder
	for len(data) > 0 {
		var numbers [2]int64
		var frames [3][]byte
		for i := range numbers {
			if numbers[i], data, err = codec.CutNumber(data); err != nil {
				return nil, err
			}
		}
		for i := range frames {
			if frames[i], data, err = codec.CutFrame(data); err != nil {
				return nil, err
			}
		}
		record := &result.Record{Index: int(numbers[0]), Revision: numbers[1]}
		if len(frames[0]) > 0 {
			if record.Input, err = value.Decode(frames[0]); err != nil {
				return nil, codec.ErrCorrupt
			}
		}
		if err := decoder.Decode(record, string(frames[1]), string(frames[2])); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func appendInput(dst []byte, input result.Input) []byte {
	return codec.AppendInput(codec.AppendNumber(dst, int64(input.Index)), input)
}

func readInputs(data []byte) (inputs []result.Input, err error) {
	for len(data) > 0 {
		var index int64
		var input result.Input
		if index, data, err = codec.CutNumber(data); err == nil {
			input, data, err = codec.CutInput(data, int(index))
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}
