package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time  string      `xml:"time,attr,omitempty"`
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// add appends a test case. Its first line is the message, and its details are escaped already.
func (s *junitSuite) add(m mark, name string, lines []string, details ...string) {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = Escape(line)
	}
	c := junitCase{Class: s.Name, Name: Escape(name)}
	text := strings.Join(append(escaped, details...), "\n")
	message, _, _ := strings.Cut(text, "\n")
	switch m {
	case bad:
		c.Failure = &junitProblem{message, text}
		s.Failures++
	case doubtful:
		c.Error = &junitProblem{message, text}
		s.Errors++
	default:
		c.Output = text
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}

// writeJUnit makes a test of each goal, not of each score: a goal of 80% allows misses, and the report must be red only when the run is.
func writeJUnit(out *bytes.Buffer, r *Report) error {
	var all junitSuites
	if r.isValidation() || len(r.Diagnostics) > 0 {
		all.Suites = append(all.Suites, validationSuite(r))
	}
	for _, run := range r.Runs {
		all.Suites = append(all.Suites, runSuite(run))
	}
	for _, c := range r.comparisons() {
		all.Suites = append(all.Suites, comparisonSuite(c))
	}
	for _, s := range all.Suites {
		all.junitCounts = junitCounts{all.Tests + s.Tests, all.Failures + s.Failures, all.Errors + s.Errors}
	}
	encoded, err := xml.MarshalIndent(all, "", "  ")
	fmt.Fprintf(out, "%s%s\n", xml.Header, encoded)
	return err
}

func validationSuite(r *Report) junitSuite {
	s := junitSuite{Name: "validate"}
	for _, d := range r.Diagnostics {
		m := neutral
		if d.Severity == spec.Error {
			m = bad
		}
		s.add(m, place(d.Span)+" "+d.Code, []string{string(d.Severity) + ": " + d.Message}, diagnosticLines(d)...)
	}
	if !r.Diagnostics.HasErrors() {
		s.add(good, "valid", r.Specs)
	}
	return s
}

func runSuite(run Run) junitSuite {
	s := junitSuite{Name: Escape(Title(run.Run)), Time: fmt.Sprintf("%.3f", float64(run.Elapsed)/1000)}
	failures := func(evaluator string) (lines []string) {
		for _, f := range run.Failures {
			if f.Evaluator == evaluator {
				l := failureListing(run.Run, f)
				lines = append(append(lines, "", Escape(l.title)), l.lines...)
			}
		}
		return lines
	}
	if run.Summary.Verdict == result.VerdictIncomplete {
		s.add(doubtful, "the run is complete", append(whyIncomplete(run.Run), Totals(run.Run)...), failures("")...)
	} else {
		s.add(good, "the run is complete", Totals(run.Run))
	}
	if run.UploadError != "" {
		s.add(doubtful, "the run is uploaded", []string{uploadSentence(run.Run)})
	}
	addGoal := func(goal result.GoalResult, more []string, details []string) {
		m, _ := goalOutcome(goal)
		name := goal.Name()
		if slices.ContainsFunc(s.Cases, func(c junitCase) bool { return c.Name == Escape(name) }) {
			name += " " + goal.Goal.String() // CI systems drop a test whose name they have seen
		}
		s.add(m, name, append([]string{GoalSentence(run.Run, goal)}, more...), details...)
	}
	for i := range run.Evaluators {
		e := &run.Evaluators[i]
		figures, goals := []string{evaluatorSentence(run.Run, e)}, goalsOf(run.Run, e.Name, false)
		if len(goals) == 0 {
			s.add(evaluatorMark(run.Run, e.Name), e.Name, figures, failures(e.Name)...)
		}
		for _, goal := range goals {
			addGoal(goal, figures, failures(e.Name))
		}
	}
	for _, e := range run.RunEvaluators {
		for _, goal := range goalsOf(run.Run, e.Name, true) {
			addGoal(goal, nil, nil)
		}
	}
	return s
}

func comparisonSuite(c *result.Comparison) junitSuite {
	s := junitSuite{Name: Escape(comparisonTitle(c))}
	m := good
	if c.Verdict == result.ChangeIncomplete {
		m = doubtful
	}
	s.add(m, "the comparison is complete", slices.Concat(c.Reasons, comparisonNotes(c)))
	for _, name := range c.Order {
		e := c.Evaluators[name]
		m, _ := changeOutcome(e.Verdict)
		s.add(m, name, append([]string{ChangeSentence(name, e)}, changeNotes(name, e)...))
	}
	return s
}
