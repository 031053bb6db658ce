package server

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/studio"
)

// listOf is a JSON list of about size bytes.
func listOf(item string, size int) string {
	return "[" + strings.Repeat(item+",", size/(len(item)+1)-1) + item + "]"
}

func TestTinyValuesAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	const size = 4_000_000
	run := start(t, Options{}).newRun(declare(1, 0)).withInputs(1)
	for _, c := range []struct{ path, body, want string }{
		{run.path + "/output-records", `{"records":` + listOf("{}", size) + `}`, "1333333 exceeds the maximum of 500"},
		{run.path + "/input-records", `{"records":` + listOf("{}", size) + `}`, "1333333 exceeds the maximum of 500"},
		{run.path + "/output-records", `{"records":[{"generations":` + listOf("null", size) + `}]}`, "records.0: JSON has more than"},
		{run.path + "/generation-scores", `{"generations":[{"scores":` + listOf("{}", size) + `}]}`, "generations.0: JSON has more than"},
		{runsPath, `{"metadata":{"a":` + listOf(`{"":0}`, size) + `}}`, "JSON has more than"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := run.send("POST", c.path, []byte(c.body))
		runtime.ReadMemStats(&after)
		assert.Contains(t, run.refused(answer, http.StatusUnprocessableEntity, studio.CodeValidation).Message, c.want)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(5*size), c.want)
	}
}

func TestTextThatLooksLikeTinyValuesIsTaken(t *testing.T) {
	run := start(t, Options{}).newRun(declare(1, 0)).withInputs(3)
	text := strings.Repeat(`{{{{\"{`, 100_000)
	run.mustPut(repeat(3, func(i int) studio.OutputRequest {
		output := run.output(i, 1.0)
		output.Generations[0].Output = text
		return output
	})...)
	assert.Equal(t, text, run.search("", studio.RecordFilter{}).Results[2].Output.Generations[0].Output)
	left, err := filepath.Glob(filepath.Join(run.dir, "request-*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAStalledUploadHoldsUpNoOther(t *testing.T) {
	run := start(t, Options{}).newRun(declare(1, 0))
	padding := bytes.Repeat([]byte(" "), 2*heldBytes)
	body, stalled := io.Pipe()
	var first errgroup.Group
	first.Go(func() error {
		response, err := http.Post(run.url+studio.BasePath+run.path+"/input-records", "application/json", body)
		if err == nil {
			assert.Equal(t, http.StatusCreated, response.StatusCode)
			err = response.Body.Close()
		}
		return err
	})
	_, err := stalled.Write(append(encode(t, inputBatch(0, 1)), padding...))
	require.NoError(t, err)
	must[studio.Created](run.site, "POST", run.path+"/input-records", append(encode(t, inputBatch(1, 2)), padding...))
	stalled.Close()
	require.NoError(t, first.Wait())
	assert.Equal(t, 2, run.search("", studio.RecordFilter{}).Count)
}

func TestABatchThatGoesWrongAfterGoodRecordsStoresNone(t *testing.T) {
	s := start(t, Options{})
	path := "/datasets/" + must[studio.Dataset](s, "POST", "/datasets", studio.DatasetRequest{Name: "d"}).ID + "/records"
	for _, end := range []string{`]`, `]} x`, `],"records":[]}`, `,{"payload":1}]}`} {
		s.refused(s.send("POST", path+"/bulk", []byte(`{"records":[{"payload":{}}`+end)), http.StatusUnprocessableEntity, studio.CodeValidation)
	}
	assert.Zero(t, must[studio.DatasetRecordList](s, "GET", path, nil).Records.Count)
}

func TestABatchOfDatasetRecordsKeepsItsIDsAndIsAnsweredWithTheRecords(t *testing.T) {
	s := start(t, Options{})
	path := "/datasets/" + must[studio.Dataset](s, "POST", "/datasets", studio.DatasetRequest{Name: "d"}).ID + "/records"
	batch := batchOf(studio.DatasetRecordRequest{Payload: []byte(`{"n":1}`)}, studio.DatasetRecordRequest{ID: inputKey(7), Payload: []byte(`{"n":2}`)})
	added := must[studio.Batch[studio.DatasetRecord]](s, "POST", path+"/bulk", batch).Records
	require.Len(t, added, 2)
	assert.Equal(t, inputKey(7), added[1].ID)
	s.refused(s.send("POST", path+"/bulk", batch), http.StatusConflict, "DATASET_RECORD_ID_CONFLICT")
	last := must[studio.DatasetRecordList](s, "GET", path+"?page=2&page_size=1", nil).Records
	assert.Equal(t, 2, last.Count)
	assert.Equal(t, added[1:], last.Results)
}

func FuzzItemsAreThoseOfTheWholeBody(f *testing.F) {
	for _, seed := range []string{`null`, `{"a":[1],"records":[{},"\"{",null]}`, `{"records":null} `, `{"records":{}}`, `{"records":[1,]}`, `{"records":[]}]`, ` `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var whole studio.Batch[jsontext.Value]
		got := []jsontext.Value{}
		err := eachText(body, "records", func(text jsontext.Value) { got = append(got, text.Clone()) })
		if wantErr := json.Unmarshal(body, &whole); len(body) > 0 {
			require.Equal(t, wantErr == nil, err == nil, "%v, %v", wantErr, err)
		}
		if err == nil {
			require.LessOrEqual(t, decodedSize(body), decodedBound(body))
			require.Equal(t, append([]jsontext.Value{}, whole.Records...), got)
		}
	})
}

// BenchmarkDenseBodies sends six bodies of 24 MB at once to a server in a process of its own.
func BenchmarkDenseBodies(b *testing.B) {
	for name, outputs := range map[string]string{"refused": "", "stored": listOf(`{"token":"a","logprob":-0.25}`, 960_000), "densest": listOf(`{"":0}`, 960_000)} {
		b.Run(name, func(b *testing.B) {
			s, process := spawn(b, b.TempDir())
			body, want := []byte(`{"records":`+listOf("{}", 24_000_000)+`}`), http.StatusUnprocessableEntity
			if outputs != "" {
				body, want = fmt.Appendf(nil, `{"records":[%s]}`, strings.Join(repeat(25, func(i int) string {
					return fmt.Sprintf(`{"input_record_id":%q,"generations":[{"output":%s}]}`, inputKey(i), outputs)
				}), ",")), http.StatusCreated
			}
			for b.Loop() {
				var group errgroup.Group
				for range 6 {
					run := s.newRun(declare(1, 0)).withInputs(25)
					group.Go(func() error {
						answer, err := run.try("POST", studio.BasePath+run.path+"/output-records", body)
						assert.Equal(b, want, answer.status)
						return err
					})
				}
				require.NoError(b, group.Wait())
			}
			reportPeakMemory(b, process)
		})
	}
}
