package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// Cosine embeds two texts in one call. The output is the cosine of their vectors, a float64 from -1 to 1.
func (m *Model) Cosine(ctx context.Context, terms call.Terms, text, reference string) (call.Answer, error) {
	if strings.TrimSpace(text) == "" {
		return call.Answer{}, errors.New("the text is empty, so it has no embedding")
	}
	if strings.TrimSpace(reference) == "" {
		return call.Answer{}, errors.New("the reference is empty, so it has no embedding")
	}
	body, err := value.Encode(map[string]any{"model": m.name, "input": []any{text, reference}})
	if err != nil {
		return call.Answer{}, err
	}
	return m.post(ctx, terms, m.embeddings, body, 0, m.readCosine)
}

func (m *Model) readCosine(body []byte) (call.Answer, error) {
	var reply struct {
		Data []struct {
			Embedding []float64 `json:"embedding"`
		} `json:"data"`
		Usage usage `json:"usage"`
	}
	if err := json.Unmarshal(body, &reply); err != nil || len(reply.Data) != 2 {
		return call.Answer{}, m.unreadable("two embeddings", body)
	}
	var answer call.Answer
	if input, _ := reply.Usage.counts(); input != nil {
		answer.Call.InputTokens, answer.Call.OutputTokens = input, new(int64(0))
	}
	similarity, err := cosine(reply.Data[0].Embedding, reply.Data[1].Embedding)
	if err != nil {
		return answer, call.Final(err)
	}
	answer.Output = similarity
	return answer, nil
}

func cosine(a, b []float64) (float64, error) {
	if len(a) != len(b) {
		return 0, fmt.Errorf("the embeddings have %d and %d dimensions", len(a), len(b))
	}
	var ab, aa, bb float64
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	lengths := math.Sqrt(aa * bb)
	if lengths == 0 || math.IsInf(lengths, 0) || math.IsNaN(lengths) {
		return 0, errors.New("an embedding is a zero vector, or is not finite, so there is no cosine")
	}
	return max(-1, min(1, ab/lengths)), nil
}
