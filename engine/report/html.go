package report

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/spec"
)

// Pages builds the views that the HTML report and the web page share. It is for the packages of this module:
// the views' types are internal, and may change in any release.
type Pages struct {
	// Served gives the views their links into the web page.
	Served bool
	// SortBy names the metric that orders a heat map. Without it, all of them do.
	SortBy string
}

// writeHTML writes one file that needs nothing else, with what broke first.
func writeHTML(out *bytes.Buffer, r *Report) error {
	var (
		view  page.Report
		pages Pages
	)
	for _, run := range r.Runs {
		shown := pages.Run(run)
		view.Runs = append(view.Runs, shown)
		view.Contents = append(view.Contents, entry(shown.Verdict, shown.Title, "#run-"+shown.ID))
	}
	slices.SortStableFunc(view.Runs, func(a, b *page.Run) int { return b.Verdict.Mark.Rank() - a.Verdict.Mark.Rank() })
	for i, c := range r.comparisons() {
		shown := pages.Comparison(c)
		view.Comparisons = append(view.Comparisons, shown)
		view.Contents = append(view.Contents, entry(shown.Verdict, shown.Title, "#comparison-"+strconv.Itoa(i)))
	}
	if r.isValidation() || len(r.Diagnostics) > 0 {
		addValidation(&view, r)
	}

	var title string
	switch len(view.Contents) {
	case 0:
		title = view.Validation.Word
	case 1:
		title = view.Contents[0].Text
	default:
		all := sections(r)[0]
		view.Verdict, title = new(all.pageVerdict()), all.subject
		view.Verdict.Why = slices.Insert(view.Verdict.Why, 0, strings.TrimPrefix(all.subject, "overall: "))
		for _, t := range all.tables {
			view.Tables = append(view.Tables, t.page())
		}
	}
	return page.Render(out, page.Shared(), page.Frame{Title: title}, "report", view)
}

func entry(verdict page.Verdict, title, anchor string) page.Link {
	return page.Link{Text: title + ": " + verdict.Word, URL: anchor, Mark: verdict.Mark}
}

func addValidation(view *page.Report, r *Report) {
	s := validation(r)
	if s.mark == good && !r.isValidation() {
		s.mark = neutral // green is for the runs' own verdicts
	}
	if s.subject != "" {
		s.why = []string{s.subject}
	}
	view.Validation = new(s.pageVerdict())
	for _, d := range r.Diagnostics {
		shown := page.Diagnostic{Mark: page.Doubtful, Severity: string(d.Severity), Place: place(d.Span), Code: d.Code, Message: d.Message, Lines: diagnosticLines(d)}
		if d.Severity == spec.Error {
			shown.Mark = page.Bad
		}
		view.Diagnostics = append(view.Diagnostics, shown)
	}
}

func (m mark) page() page.Mark {
	return [...]page.Mark{"", page.Good, page.Neutral, page.Bad, page.Doubtful}[m]
}

func (s section) pageVerdict() page.Verdict {
	return page.Verdict{Mark: s.mark.page(), Word: s.verdict, Why: s.why}
}

func (t table) page() page.Table {
	t = t.trimmed()
	shown := page.Table{Title: t.title, Header: t.header}
	for _, r := range t.rows {
		cells := make([]page.Link, len(r.cells))
		for i, text := range r.cells {
			cells[i].Text = text
		}
		cells[0].Mark = r.mark.page()
		shown.Rows = append(shown.Rows, cells)
	}
	return shown
}

// capitalized suits a table whose headings are our own words to those around it.
func capitalized(t page.Table) page.Table {
	t.Title = ""
	for i, heading := range t.Header {
		if !strings.HasPrefix(heading, "p ") {
			t.Header[i] = strings.ToUpper(heading[:1]) + heading[1:]
		}
	}
	return t
}

// records is the address of a run's records under a filter, given as names and values, or nothing in a report.
func (p Pages) records(runID string, filter ...string) string {
	if !p.Served {
		return ""
	}
	query := url.Values{}
	for pair := range slices.Chunk(filter, 2) {
		query.Set(pair[0], pair[1])
	}
	return page.WithQuery(page.RunURL(runID)+"/records", query)
}
