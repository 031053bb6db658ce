package server

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/value"
)

// encoded is an answer that is JSON already, in pieces.
type encoded [][]byte

func writeJSON[T any](w http.ResponseWriter, status int, body T) error {
	pieces, ready := any(body).(encoded)
	if !ready {
		whole, err := encodeAnswer(body)
		if err != nil {
			return err
		}
		pieces = encoded{whole}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	for _, piece := range pieces {
		_, _ = w.Write(piece) // a client that has left cannot be told
	}
	return nil
}

// encodeAnswer skips the search for duplicate keys, which Go's types and checked inputs cannot have.
func encodeAnswer[T any](body T) ([]byte, error) {
	return value.Marshal(body, jsontext.AllowDuplicateNames(true))
}
