package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// numbered returns count lines, each the layout filled with its number.
func numbered(count int, layout string) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(layout, i)
	}
	return lines
}

func jsonl(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

func TestIDsSurviveReorderingAndRespelling(t *testing.T) {
	before := idsOf(mustOpenFile(t, "d.jsonl", jsonl(`{"a":"é","b":[1,{"c":0.5,"d":null}]}`, `{"a":"x"}`, `{"a":"x"}`)))
	after := idsOf(mustOpenFile(t, "d.jsonl", jsonl(`{"a":"x"}`, `{"a":"new"}`, `{"a":"x"}`, ` { "b": [1.0, {"d": null, "c": 5e-1}], "a": "\u00e9" }`)))
	assert.Equal(t, before, []string{after[3], after[0], after[2]})
	assert.Equal(t, before[1]+"-2", before[2])
	// Stored runs are paired by id, so the hash is part of the format.
	assert.Equal(t, "4c265f11d8b3a42b", before[0])
}

func TestDifferentContentGivesDifferentIDs(t *testing.T) {
	for _, id := range idsOf(mustOpenFile(t, "d.jsonl", jsonl(
		`{"a":1,"b":2}`, `{"a":2,"b":1}`, `{"a":"1","b":2}`, `{"a":[1,2]}`, `{"a":[2,1]}`, `{"a":[[1],2]}`,
		`{"a":[]}`, `{"a":{}}`, `{"a":null}`, `{"a":"null"}`, `{"a":""}`, `{"":"a"}`, `{}`))) {
		assert.NotContains(t, id, "-")
	}
}

func TestExplicitIDs(t *testing.T) {
	content := jsonl(`{"id":7,"key":"a","deep":{"id":1}}`, `{"id" : "x\n","key":2.0}`)
	assert.Equal(t, []string{"7", "x\n"}, idsOf(mustOpenFile(t, "d.jsonl", content)))
	assert.Equal(t, []string{"a", "2"}, idsOf(mustOpen(t, "path: d.jsonl\nid: key")))
	_, found := open(t, "path: d.jsonl\nid: keys")
	requireError(t, found, "spec.yaml:2:5: no record has the field \"keys\" (did you mean `key`?)")

	for first, want := range map[string]string{
		`{"id":"1"}`:  `d.jsonl:2:1: the id "1" is also that of the record at d.jsonl:1`,
		`{}`:          `d.jsonl:1:1: the id field "id" is missing`,
		`{"id":null}`: `d.jsonl:1:1: the id field "id" is null`,
		`{"id":" "}`:  `d.jsonl:1:1: the id field "id" is empty`,
		`{"id":[1]}`:  `d.jsonl:1:1: the id field "id" is a list`,
	} {
		_, found := openFile(t, "d.jsonl", jsonl(first, `{"id":1}`))
		requireError(t, found, want)
	}
}

func TestGlobsAndListsAreReadInOrderAndOnce(t *testing.T) {
	write(t, files{"z.csv": "id\nz", "d/b.jsonl": `{"id":"b"}`, "d/a/[1].jsonl": `{"id":"a"}`, "d/._b.jsonl": "\x00"})
	set := mustOpen(t, "path: [z.csv, 'd/**/*.jsonl', 'd/a/[1].jsonl']")
	assert.Equal(t, []string{"z", "a", "b"}, idsOf(set))
	assert.Len(t, recordsOf(t, set), 3)
	assert.Equal(t, []string{"z.csv", filepath.FromSlash("d/a/[1].jsonl"), filepath.FromSlash("d/b.jsonl")}, set.Files())
	for path, want := range map[string]string{"'*.tsv'": "no file matches *.tsv", "y.csv": "y.csv does not exist", "d": "d is a folder"} {
		_, found := open(t, "path: "+path)
		requireError(t, found, want)
	}
}

func TestShapeNamesTheFirstRecordThatLacksAField(t *testing.T) {
	lines := numbered(5000, `{"n":%d,"a":"x","m":1}`)
	lines[3000], lines[4000], lines[4500] = `{"n":0.5,"m":"x"}`, `{"n":null,"m":1,"late":{"p":1}}`, `{"n":1,"m":1,"late":{"q":1}}`
	got := mustOpenFile(t, "d.jsonl", "\n"+jsonl(lines...)).Shape()
	assert.Equal(t, &shape.Shape{Kind: shape.Object, Fields: map[string]shape.Field{
		"n": {Shape: &shape.Shape{Kind: shape.Double, Nullable: true}},
		"m": {Shape: shape.Of(shape.Dyn)},
		"a": {Shape: shape.Of(shape.String), LackedBy: "record 3001 (d.jsonl:3002)"},
		"late": {LackedBy: "record 1 (d.jsonl:2)", Shape: &shape.Shape{Kind: shape.Object, Fields: map[string]shape.Field{
			"p": {Shape: shape.Of(shape.Int), LackedBy: "record 4501 (d.jsonl:4502)"},
			"q": {Shape: shape.Of(shape.Int), LackedBy: "record 4001 (d.jsonl:4002)"},
		}}},
	}}, got)
}

func TestASchemaChecksEveryRecord(t *testing.T) {
	lines := numbered(2000, `{"n":%d}`)
	lines[1500] = `{"n":"x"}`
	write(t, files{"d.jsonl": jsonl(lines...), "s.json": `{"properties": {"n": {"type": "number"}}}`})
	set, found := open(t, "path: d.jsonl\nschema: s.json")
	requireError(t, found, "d.jsonl:1501:1: record 1501 does not match the schema: $.n: expected number, but got string")
	assert.Equal(t, shape.Field{Shape: shape.Of(shape.Double)}, set.Shape().Fields["n"])

	set, found = open(t, "path: d.jsonl\nschema: {type: text}")
	assert.Nil(t, set)
	requireError(t, found, "spec.yaml:2:9: invalid JSON Schema: $.type:")
}

func TestGroupsJoinRowsWhereverTheyAre(t *testing.T) {
	set := mustOpenFile(t, "d.jsonl", jsonl(`{"t":"a","id":1}`, `{"t":"b","id":1}`, `{"t":"c","id":1}`, `{"t":"b","id":2}`, `{"t":"a","id":2}`), "group_by: t")
	want := []string{
		`{"rows":[{"id":1,"t":"a"},{"id":2,"t":"a"}],"t":"a"}`,
		`{"rows":[{"id":1,"t":"b"},{"id":2,"t":"b"}],"t":"b"}`,
		`{"rows":[{"id":1,"t":"c"}],"t":"c"}`,
	}
	assert.Equal(t, []string{"a", "b", "c"}, idsOf(set))
	assert.Equal(t, want, recordsOf(t, set))
	assert.Equal(t, want[1:], recordsOf(t, set.Keep([]int{2, 1})))
	assert.Equal(t, shape.Int, set.Shape().Fields["rows"].Shape.Elem.Fields["id"].Shape.Kind)

	_, found := open(t, "path: d.jsonl\ngroup_by: t\nid: id")
	requireError(t, found, "a record's id is its group's value")
	_, found = openFile(t, "d.jsonl", jsonl(`{"t":1}`, `{}`), "group_by: t")
	requireError(t, found, "d.jsonl:2:1: the `group_by` field \"t\" is missing")
}

func TestInterleavedGroupsWaitOnDisk(t *testing.T) {
	spill := t.TempDir()
	rows := numbered(60, `{"pad":"`+strings.Repeat("x", spoolMemory/40)+`","t":%d}`)
	set := mustOpenFile(t, "d.jsonl", jsonl(slices.Concat(rows, rows)...), "group_by: t")
	t.Setenv("TMPDIR", spill)
	for i, record := range recordsOf(t, set) {
		require.True(t, record == fmt.Sprintf(`{"rows":[%s,%[1]s],"t":%d}`, rows[i], i), "group %d", i)
	}
	left, err := os.ReadDir(spill)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestASampleSurvivesReorderingAndKeepsTheFilesOrder(t *testing.T) {
	lines := numbered(200, `{"id":"%03d"}`)
	set := mustOpenFile(t, "d.jsonl", jsonl(lines...))
	sample := idsOf(set.Sample(20, 1))
	assert.Len(t, recordsOf(t, set.Sample(20, 1)), 20)
	assert.True(t, slices.IsSorted(sample))
	assert.Subset(t, idsOf(set.Sample(50, 1)), sample)
	assert.NotEqual(t, sample, idsOf(set.Sample(20, 2)))
	assert.Equal(t, 200, set.Sample(500, 1).Len())
	assert.Empty(t, recordsOf(t, set.Keep(nil)))
	slices.Reverse(lines)
	assert.ElementsMatch(t, sample, idsOf(mustOpenFile(t, "d.jsonl", jsonl(lines...)).Sample(20, 1)))
}

// readUntilError returns the records that come before the first error.
func readUntilError(ctx context.Context, set *Set) (records []string, err error) {
	for input, err := range set.Inputs(ctx) {
		if err != nil {
			return records, err
		}
		records = append(records, string(input.JSON))
	}
	return records, nil
}

func TestAChangedFileNeverGivesAWrongRecord(t *testing.T) {
	const a, b = `{"a":1}`, `{"a":2}`
	for content, want := range map[string][]string{
		jsonl(a, `{"a":3}`): {a},
		jsonl(a, "       "): {a},
		jsonl(a, b, b):      nil,
		jsonl(b, a):         nil,
	} {
		set := mustOpenFile(t, "d.jsonl", jsonl(a, b))
		require.NoError(t, os.WriteFile("d.jsonl", []byte(content), 0o644))
		got, err := readUntilError(t.Context(), set)
		assert.Equal(t, want, got)
		assert.ErrorContains(t, err, "d.jsonl has changed")
		assert.ErrorContains(t, set.Visit(t.Context(), func(int, any) error { return nil }), "d.jsonl has changed")
	}
}

func TestReadingStopsAtAnErrorOrACancel(t *testing.T) {
	set := mustOpenFile(t, "d.jsonl", jsonl(numbered(5000, `{"n":%d}`)...))
	assert.EqualError(t, set.Visit(t.Context(), func(index int, _ any) error {
		if index >= 1000 {
			return fmt.Errorf("at %d", index)
		}
		return nil
	}), "at 1000")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := readUntilError(ctx, set)
	assert.ErrorIs(t, err, context.Canceled)
	set, found := Open(ctx, datasetOf(t, "path: d.jsonl"), nil)
	assert.Nil(t, set)
	requireError(t, found, "context canceled")
}

func TestRecordsFromAServerKeepTheirRemoteIDs(t *testing.T) {
	served := []result.Input{{JSON: []byte(`{"id":"a"}`), DatasetRecordID: "r1"}}
	var failure error
	openServed := func() (*Set, spec.Diagnostics) {
		return OfRecords(t.Context(), "cases", func(yield func(result.Input, error) bool) {
			for _, input := range served {
				if !yield(input, failure) {
					return
				}
			}
		}, datasetOf(t, "studio: {slug: cases}"), nil)
	}
	set, found := openServed()
	require.Empty(t, found)
	assert.Len(t, recordsOf(t, set), 1)
	for input, err := range set.Inputs(t.Context()) {
		require.NoError(t, err)
		assert.Equal(t, result.Input{ID: "a", JSON: served[0].JSON, DatasetRecordID: "r1"}, input)
	}
	served = append(served, served[0])
	_, err := readUntilError(t.Context(), set)
	assert.ErrorContains(t, err, "cases has changed")
	failure = errors.New("status 503")
	_, found = openServed()
	requireError(t, found, "cannot read cases: status 503")
}

func TestRecordsAreNotHeld(t *testing.T) {
	const count, size = 1000, 50_000
	write(t, files{"d.jsonl": jsonl(numbered(count, `{"n":%d,"text":"`+strings.Repeat("x", size)+`"}`)...)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.Equal(t, count, mustOpen(t, "path: d.jsonl").Len())
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(count*size/2))
}

func BenchmarkOpen(b *testing.B) {
	text := strings.Repeat("some words ", 45)
	for name, content := range (files{
		"d.jsonl": jsonl(numbered(10_000, `{"n":%d,"question":"`+text+`","answer":"`+text+`","tags":["a","b"]}`)...),
		"d.csv":   "n,question,answer\n" + jsonl(numbered(10_000, `%d,"`+text+`",`+text)...),
	}) {
		b.Run(name, func(b *testing.B) {
			write(b, files{name: content})
			b.SetBytes(int64(len(content)))
			b.ReportAllocs()
			for b.Loop() {
				mustOpen(b, "path: "+name)
			}
		})
	}
}
