package page

import (
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

// Mark is how something came out. Each has a shape as well as a colour. The empty one draws nothing.
type Mark string

// The marks.
const (
	Good     Mark = "good"
	Neutral  Mark = "neutral"
	Bad      Mark = "bad"
	Doubtful Mark = "doubtful"
	Busy     Mark = "busy"
)

// Meaning is a mark in words, for where no text stands beside it.
func (m Mark) Meaning() string {
	return map[Mark]string{Good: "passed", Neutral: "no goal", Bad: "missed", Doubtful: "error or undecided", Busy: "not finished"}[m]
}

// Rank orders marks by how much they need attention.
func (m Mark) Rank() int {
	switch m {
	case Doubtful:
		return 3
	case Bad:
		return 2
	case Good:
		return 1
	}
	return 0
}

// ScoreMark is how a score came out.
func ScoreMark(e *result.Evaluator, s *result.Score) Mark {
	switch met, judged := stats.Passes(e, s); {
	case s.Error != "":
		return Doubtful
	case !judged:
		return Neutral
	case met:
		return Good
	}
	return Bad
}
