package server

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/evalspec/evalspec/engine/internal/export"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
)

// warningHeader says that an export was cut short.
const warningHeader = "Evalspec-Warning"

func (c *call) export() error {
	c.done()
	run, err := c.run(c.catalog.View)
	if err != nil {
		return err
	}
	write, contentType, format := export.JSONL, "application/jsonl", cmp.Or(c.r.URL.Query().Get("format"), "jsonl")
	if format == "csv" {
		write, contentType = export.CSV, "text/csv; charset=utf-8"
	} else if format != "jsonl" {
		return invalid("format", "Must be jsonl or csv")
	}
	source, err := export.SourceOf(c.ctx, c.catalog.SQLite, run.Run)
	if err != nil {
		return err
	}
	// The cut falls between records, so that none looks as if it had fewer scores.
	rows, kept, stop := 0, 0, 0
	for record, err := range c.catalog.Records(c.ctx, run.ID, store.RecordQuery{ScoresOnly: true, Borrowed: true}) {
		if err != nil {
			return err
		}
		if rows += export.Rows(record); rows <= c.limits[limits.ExportRows] {
			kept, stop = rows, record.Index+1
		}
	}
	if kept < rows {
		c.w.Header().Set(warningHeader, fmt.Sprintf("truncated to %d of %d rows (%s)", kept, rows, limits.ExportRows))
	}
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Disposition", `attachment; filename="run.`+format+`"`)
	if err := write(c.w, source.Before(stop)); err != nil {
		if c.ctx.Err() == nil {
			c.logFailure(c.r, err)
		}
		panic(http.ErrAbortHandler) // a broken connection, so that half a file does not look whole
	}
	return nil
}
