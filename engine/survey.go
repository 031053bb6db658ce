package engine

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// DataFile names records as a spec's `dataset` does. Only Path is required.
type DataFile struct{ Path, Sheet, ID, GroupBy string }

// Survey is what is known of a data file once it has been read.
type Survey struct {
	// Shape is that of a record. It may be known in spite of errors, and is nil otherwise.
	Shape *shape.Shape
	// LargestRecord is in bytes of JSON.
	Records, LargestRecord int
}

// SurveyFile reads and checks a data file as a run would. If there is no error, it gives visit every record, one at a time and in no order.
func SurveyFile(ctx context.Context, file DataFile, visit func(record any)) (Survey, spec.Diagnostics) {
	text := func(value string) spec.Text {
		if value == "" {
			return spec.Text{}
		}
		return spec.Text{Value: value, Node: spec.TextNode(filepath.Base(file.Path), value)}
	}
	d := &spec.Dataset{Node: text(file.Path).Node, Paths: []spec.Text{text(file.Path)}, Sheet: text(file.Sheet), ID: text(file.ID), GroupBy: text(file.GroupBy)}
	set, found := dataset.Open(ctx, d, spec.NewSources(nil))
	if set == nil {
		return Survey{}, found
	}
	survey := Survey{Shape: set.Shape()}
	if found.HasErrors() {
		return survey, found
	}
	for _, entry := range set.Entries() {
		survey.Records, survey.LargestRecord = survey.Records+1, max(survey.LargestRecord, entry.Size)
	}
	var mutex sync.Mutex
	err := set.Visit(ctx, func(_ int, record any) error {
		mutex.Lock()
		defer mutex.Unlock()
		visit(record)
		return nil
	})
	if err != nil {
		found.Add(spec.Span{File: file.Path}.Errorf("unreadable", "%v", err))
	}
	return survey, found
}

// Load is the size of a run, for a program that writes a spec.
type Load struct {
	Records, GenerationsPerRecord, LargestRecord int
	// ScoresPerEvaluator and ScoresPerGeneration are the most for one generation.
	ScoresPerEvaluator, ScoresPerGeneration int
}

// FitsLimits reports whether a spec of this size can do without `limits`.
func (l Load) FitsLimits() bool {
	most := limits.Defaults()
	return l.Records <= most[limits.RecordsPerRun] && l.GenerationsPerRecord <= most[limits.NumGenerations] &&
		l.Records*l.GenerationsPerRecord <= most[limits.GenerationsPerRun] && l.LargestRecord <= most[limits.FieldBytes] &&
		l.ScoresPerEvaluator <= most[limits.NumScores] && l.ScoresPerGeneration <= most[limits.ScoresPerGeneration]
}
