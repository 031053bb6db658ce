package page

import "time"

// Link is text, with a mark and an address if it has them.
type Link struct {
	Text, URL string
	Mark      Mark
}

// Fact is a named piece of text.
type Fact struct{ Name, Text string }

// Table is a plain table, whose first column names its rows.
type Table struct {
	Title  string
	Header []string
	Rows   [][]Link
}

// Verdict leads a view.
type Verdict struct {
	Mark Mark
	Word string
	// Why has sentences, with names in backquotes.
	Why []string
}

// Report is the file that one command writes.
type Report struct {
	// Verdict and Contents are set where there is more than one verdict.
	Verdict     *Verdict
	Contents    []Link
	Tables      []Table
	Runs        []*Run
	Comparisons []*Comparison
	Validation  *Verdict
	Diagnostics []Diagnostic
}

// Diagnostic is a finding in a spec.
type Diagnostic struct {
	Mark                           Mark
	Severity, Place, Code, Message string
	// Lines are the excerpt and the hint, aligned for a fixed-width font.
	Lines []string
}

// Headline is a run as a list shows it.
type Headline struct {
	ID, ShortID, Title, URL string
	Verdict                 Verdict
	Started                 time.Time
	Finished, Records       int
	// Live is set until the run has ended.
	Live bool
	// Figures has one for each evaluator, and RunScores one for each run evaluator.
	Figures, RunScores []Figure
}

// Figure is an evaluator's mean, or a run's score.
type Figure struct {
	Name, Text, Interval string
	Mark                 Mark
	Measure
}

// Run is the view of one run.
type Run struct {
	Headline
	Description, Spec string
	Tags              []string
	// Actions lead to other views of the run.
	Actions    []Link
	Totals     []Fact
	Goals      []Goal
	HeatMaps   []HeatMap
	Evaluators []Evaluator
	// ScoreTable has the run evaluators.
	ScoreTable Table
	Causes     []Cause
	Warnings   []string
	// Failures are some of the FailureCount that the run has.
	Failures     []Failure
	FailureCount int
	Settings     []Field
}

// Goal is a goal with what came of it.
type Goal struct {
	Name          Link
	Actual, Want  string
	Outcome, Note string
	Gauge         *Gauge
}

// Evaluator is one evaluator's figures over a run.
type Evaluator struct {
	Figure
	Description, Counts string
	// Shares are the scores that passed, missed and failed.
	Shares     []Bar
	Histogram  *Histogram
	Labels     []Bar
	MoreLabels int
	Confusion  *Confusion
	Statistics []Fact
}

// Confusion has a row for each expected label.
type Confusion struct {
	Labels []string
	Rows   [][]HeatCell
}

// HeatMap has a row for each label of a dimension, and a column for each metric.
type HeatMap struct {
	Dimension string
	Columns   []HeatColumn
	// Rows are the worst of Groups, in order. Those from Folded on are hidden at first.
	Rows           []HeatRow
	Groups, Folded int
}

// HeatColumn is a metric. Its link sorts the rows by it.
type HeatColumn struct {
	Link
	Goal   string
	Sorted bool
}

// HeatRow is one label.
type HeatRow struct {
	Label Link
	Cells []HeatCell
}

// HeatCell is a figure with a shade from 0, the best, to Shades.
type HeatCell struct {
	Link
	Note, Detail string
	Shade        int
}

// Shades is the darkest shade.
const Shades = 5

// Cause is a set of errors with alike messages.
type Cause struct {
	Count                   int
	Source, Record, Message string
	URL                     string
}

// Failure is a missed score or an error, with the record behind it.
type Failure struct {
	Record        string
	Input, Output *Value
	Score         Score
	Open          bool
}

// Score is one score with all that explains it.
type Score struct {
	Evaluator, Text, Goal string
	Mark                  Mark
	Dimensions            []Fact
	Error, Rationale      string
	// Fields has a value that is too long for Text, the expected label and the metadata.
	Fields     []Field
	Expression string
	Parts      []Fact
	Call       []Fact
}

// Comparison is the view of two runs.
type Comparison struct {
	Title               string
	Verdict             Verdict
	Baseline, Candidate string
	Paired              int
	PHeading            string
	Changes             []Change
	Notes               []string
	// Sides has the two runs, and Differences the params that they do not share. Only the web page has them.
	Sides       []Headline
	Differences []Difference
}

// Difference is something that has one value before and another after.
type Difference struct{ Name, Before, After string }

// Change is how one evaluator moved.
type Change struct {
	Name, Outcome                           string
	Mark                                    Mark
	Baseline, Candidate, Delta, Interval, P string
	Worse, Better, Paired                   int
	Gauge                                   *Gauge
	Moved                                   Table
	Flips                                   []Flip
}

// Movers counts the records that moved, of which Flips has some.
func (c Change) Movers() int { return c.Worse + c.Better }

// Flip is a record whose value changed. Only the web page has its texts.
type Flip struct {
	RecordID, URL       string
	Worse               bool
	Baseline, Candidate string
	Input, Was, Is      string
}
