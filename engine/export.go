package engine

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/evalspec/evalspec/engine/internal/export"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Export writes runs as "jsonl", a line for each record, which Find reads back, or as "csv", a row for each score.
func Export(ctx context.Context, w io.Writer, format string, runs ...*Run) error {
	sources := make([]export.Source, len(runs))
	for i, r := range runs {
		var err error
		if sources[i], err = export.SourceOf(ctx, r.store, r.Run); err != nil {
			return err
		}
	}
	switch format {
	case "jsonl":
		return export.JSONL(w, sources...)
	case "csv":
		return export.CSV(w, sources...)
	}
	return usagef("unknown format %q; the formats are jsonl and csv", format)
}

func (e *Engine) importFile(ctx context.Context, path string) ([]*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usagef("%w; a run is an id, `latest`, or a file that `evalspec export` wrote", err)
	}
	defer file.Close()
	scratch, err := e.openScratch()
	if err != nil {
		return nil, err
	}
	var found []*result.Run
	for reader := export.NewReader(file); ; {
		header, err := reader.Next()
		if err == nil && header != nil {
			err = importRun(ctx, scratch, reader, header)
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, usagef("%s: %w", path, err)
		case header == nil:
			return e.open(ctx, scratch, found)
		}
		found = append(found, header.Run)
	}
}

func importRun(ctx context.Context, s store.Store, reader *export.Reader, header *export.Header) error {
	stored, claimed := header.Run, header.Run.Summary
	stored.Summary = nil // the figures come from the records that are really there
	if err := s.PutRun(ctx, stored); err != nil {
		return err
	}
	count, err := run.Import(ctx, s, stored.ID, reader.Records(stored))
	if err != nil {
		return err
	}
	if claimed != nil && stored.Status != result.Running && count != claimed.Records {
		return fmt.Errorf("it has %d of the %d records of run %s, so it was cut or edited; export the run again", count, claimed.Records, stored.ID)
	}
	if header.Plan == nil {
		return nil
	}
	return run.Freeze(ctx, s, stored.ID, *header.Plan)
}
