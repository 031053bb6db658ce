// Package limits is the one table of the evaluations API's limits.
// The plan, the uploader, the server and the docs all read it.
package limits

import (
	"math"
	"unicode/utf8"
)

// Name identifies a limit, as a spec's `limits` and the server's flags spell it.
type Name string

// The limits.
const (
	RequestBytes        Name = "request_bytes"
	FieldBytes          Name = "field_bytes"
	RecordBytes         Name = "record_bytes"
	RecordsPerRun       Name = "records_per_run"
	GenerationsPerRun   Name = "generations_per_run"
	EvaluatorsPerRun    Name = "evaluators_per_run"
	NumGenerations      Name = "num_generations"
	NumScores           Name = "num_scores"
	ScoresPerGeneration Name = "scores_per_generation"
	BatchRecords        Name = "batch_records"
	BatchRunScores      Name = "batch_run_scores"
	RationaleChars      Name = "rationale_chars"
	ErrorChars          Name = "error_chars"
	NameChars           Name = "name_chars"
	SteerChars          Name = "steer_chars"
	ExportRows          Name = "export_rows"
	FilteredScores      Name = "filtered_scores"
	PageSize            Name = "page_size"
)

// Limit is one row of the table.
type Limit struct {
	Name      Name
	Default   int
	AppliesTo string
}

// Table lists every limit with the hosted service's default.
var Table = []Limit{
	{RequestBytes, 25_000_000, "bytes in one HTTP body"},
	{FieldBytes, 1_000_000, "bytes in one input, output, score value or metadata object"},
	{RecordBytes, 5_000_000, "bytes in one output record, with all its generations and scores"},
	{RecordsPerRun, 10_000, "records in a run"},
	{GenerationsPerRun, 100_000, "generations in a run"},
	{EvaluatorsPerRun, 250, "evaluators plus run evaluators"},
	{NumGenerations, 100, "generations of one record"},
	{NumScores, 100, "scores from one evaluator for one generation"},
	{ScoresPerGeneration, 500, "scores of one generation"},
	{BatchRecords, 500, "records in one upload"},
	{BatchRunScores, 100, "run scores in one upload"},
	{RationaleChars, 5_000, "characters of a rationale that are uploaded"},
	{ErrorChars, 2_000, "characters of an error that are uploaded"},
	{NameChars, 100, "characters in the name of a project, evaluation, run, evaluator or system"},
	{SteerChars, 4_000, "characters in optimize.steer"},
	{ExportRows, 1_500_000, "rows in a server's export"},
	{FilteredScores, 500_000, "scores under a statistic that is computed on a filter"},
	{PageSize, 100, "results in one page"},
}

// Unlimited is the value of every limit under `limits: none`.
const Unlimited = math.MaxInt

// Set gives each limit a value.
type Set map[Name]int

// Defaults returns the hosted service's limits.
func Defaults() Set {
	set := make(Set, len(Table))
	for _, limit := range Table {
		set[limit.Name] = limit.Default
	}
	return set
}

// None returns a set that refuses nothing.
func None() Set {
	set := Defaults()
	for name := range set {
		set[name] = Unlimited
	}
	return set
}

// Chars measures text as the API does, in code points.
func Chars(text string) int { return utf8.RuneCountInString(text) }

// Cut returns the first chars code points of text.
func Cut(text string, chars int) string {
	for offset := range text {
		if chars == 0 {
			return text[:offset]
		}
		chars--
	}
	return text
}
