package studio

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
)

func remoteOf(api *enginetest.API) *Remote {
	return &Remote{NewClient(api.URL, "", time.Minute), Retry{Attempts: 3, FirstWait: time.Millisecond, LongestWait: time.Millisecond, Patience: time.Minute}}
}

func numbered(i int) []byte { return fmt.Appendf(nil, `{"big":9007199254740993,"n":%d}`, i) }

func TestPushedRecordsReadBackOnceDespiteLostAnswers(t *testing.T) {
	api := enginetest.NewAPI(t, func(c enginetest.APICall) enginetest.Fault {
		if c.Kind == "push" && c.Nth <= 2 || c.Kind == "dataset-records" && c.Nth == 9 {
			return enginetest.Fault{Store: c.Nth == 2, Drop: true}
		}
		return enginetest.Fault{}
	})
	remote := remoteOf(api)
	created, err := remote.CreateDataset(t.Context(), DatasetRequest{Name: "Gold set"})
	require.NoError(t, err)
	pushed, err := remote.Push(t.Context(), created, func(yield func(result.Input, error) bool) {
		for i := 0; i < 1050 && yield(result.Input{JSON: numbered(i)}, nil); i++ {
		}
	}, limits.Defaults())
	require.NoError(t, err)
	assert.Equal(t, 1050, pushed)

	found, err := remote.Dataset(t.Context(), "gold-set")
	require.NoError(t, err)
	count := 0
	for input, err := range remote.DatasetInputs(t.Context(), found) {
		require.NoError(t, err)
		require.Equal(t, string(numbered(count)), string(input.JSON))
		require.Equal(t, count, input.Index)
		require.NotEmpty(t, input.DatasetRecordID)
		count++
	}
	assert.Equal(t, 1050, count)
	var listed []*Dataset
	for dataset, err := range remote.Datasets(t.Context()) {
		require.NoError(t, err)
		listed = append(listed, dataset)
	}
	assert.Equal(t, []*Dataset{created}, listed)
}

func TestAMissingDatasetFailsAtOnce(t *testing.T) {
	api := enginetest.NewAPI(t, nil)
	_, err := remoteOf(api).Dataset(t.Context(), "gold")
	require.ErrorContains(t, err, `find dataset "gold": API request failed with status 404`)
	assert.Len(t, api.Calls(), 1)
}

func TestADatasetThatGrowsWhileItIsReadIsAnError(t *testing.T) {
	api := enginetest.NewAPI(t, nil)
	api.AddToDataset("gold", make([]map[string]any, 150)...)
	remote := remoteOf(api)
	dataset, err := remote.Dataset(t.Context(), "gold")
	require.NoError(t, err)
	for _, err = range remote.DatasetInputs(t.Context(), dataset) {
		api.AddToDataset("gold", nil)
	}
	require.ErrorIs(t, err, ErrChanged)
}

func TestPagesThatShiftUnderTheSameCountAreAnError(t *testing.T) {
	for name, second := range map[string][]Entity{"repeated": {{ID: "a"}}, "missing": nil} {
		var err error
		for _, err = range all(t.Context(), Retry{}, func(page int) (*Page[Entity], error) {
			if page == 1 {
				return &Page[Entity]{Results: []Entity{{ID: "a"}}, Count: 2, Next: new("more")}, nil
			}
			return &Page[Entity]{Results: second, Count: 2}, nil
		}) {
		}
		require.ErrorIs(t, err, ErrChanged, name)
	}
}
