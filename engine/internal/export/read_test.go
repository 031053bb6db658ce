package export

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

func TestALongFileComesBackInOrderUpToItsDamagedLine(t *testing.T) {
	const count = 50
	run, input := &result.Run{ID: "run"}, strings.Repeat("x", stretchBytes/8)
	var file bytes.Buffer
	require.NoError(t, JSONL(&file, Source{Run: run, Records: func(yield func(*result.Record, error) bool) {
		for i := range count {
			if !yield(&result.Record{ID: fmt.Sprint(i), Input: input}, nil) {
				return
			}
		}
	}}))
	file.WriteString(`{"run_id":`)

	reader := NewReader(&file)
	_, err := reader.Next()
	require.NoError(t, err)
	seen := 0
	for record, failure := range reader.Records(run) {
		if err = failure; err == nil {
			require.Equal(t, fmt.Sprint(seen), record.ID)
			seen++
		}
	}
	require.Equal(t, count, seen)
	require.ErrorContains(t, err, "line 51: ")
}
