package report

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

const (
	// commentBytes keeps below GitHub's 65,536 characters however they are counted, with room for what a workflow adds.
	commentBytes = 64_000
	// shownRows bounds a table or a list, so that one run cannot crowd out the others.
	shownRows = 60
	cutNotice = "_Cut to fit a comment. `evalspec show` has the rest._\n"
)

// What gives way last when a comment is too long.
const (
	keepHeading = iota
	keepWhy
	keepFigures
	keepDetails
)

// block is a piece of Markdown that is shown whole or not at all.
type block struct {
	keep int
	text string
}

// writeMarkdown writes a pull request comment, with what broke first.
func writeMarkdown(out *bytes.Buffer, r *Report) error {
	all := sections(r)
	if r.isValidation() || len(r.Diagnostics) > 0 {
		s := validation(r)
		for _, d := range r.Diagnostics {
			s.listings = append(s.listings, listing{unmarked, place(d.Span) + ": " + string(d.Severity) + ": " + d.Message, diagnosticLines(d)})
		}
		if s.mark == good && !r.isValidation() {
			s.mark, s.verdict = unmarked, "spec"
		}
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b section) int { return cmp.Compare(rank(b), rank(a)) })
	var blocks []block
	for _, s := range all {
		blocks = append(blocks, markdownBlocks(s)...)
	}

	room, cut := commentBytes-len(cutNotice), false
	for keep := range keepDetails + 1 {
		for i, b := range blocks {
			switch {
			case b.keep != keep:
			case len(b.text) < room:
				room -= len(b.text) + 1
			default:
				blocks[i].text, cut = "", true
				if keep == keepHeading {
					room = 0 // nothing may appear under another section's heading
				}
			}
		}
	}
	for _, b := range blocks {
		if b.text != "" {
			out.WriteString(b.text + "\n")
		}
	}
	if cut {
		out.WriteString(cutNotice)
	}
	return nil
}

func (m mark) emoji() string { return [...]string{"", "✅", "➖", "❌", "⚠️"}[m] }

func markdownBlocks(s section) []block {
	heading := strings.TrimSpace(s.mark.emoji() + " " + strings.ToUpper(s.verdict[:1]) + s.verdict[1:])
	if s.subject != "" {
		heading += " · " + inline(s.subject)
	}
	blocks := []block{{keepHeading, "### " + heading + "\n"}, {keepWhy, bullets(s.why)}}
	for i, t := range s.tables {
		if len(t.rows) > 0 {
			blocks = append(blocks, block{keepFigures + min(i, 1), markdownTable(t.trimmed())})
		}
	}
	blocks = append(blocks, block{keepDetails, bullets(s.notes)})
	for _, l := range s.listings {
		text := strings.TrimSpace(l.mark.emoji()+" **"+inline(l.title)+"**") + "\n"
		blocks = append(blocks, block{keepDetails, text + fenced(l.lines)})
	}
	var footer []string
	for _, line := range s.footer {
		footer = append(footer, inline(line))
	}
	if s.link != "" {
		footer = append(footer, markdownLink(s.link))
	}
	for _, command := range s.commands {
		footer = append(footer, inline("`"+command+"`"))
	}
	if len(footer) > 0 {
		blocks = append(blocks, block{keepFigures, "<sub>" + strings.Join(footer, " · ") + "</sub>\n"})
	}
	return blocks
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items[:min(len(items), shownRows)] {
		list.WriteString("- " + inline(clip(item, 4*textChars)) + "\n")
	}
	if len(items) > shownRows {
		list.WriteString("- and " + whole(len(items)-shownRows) + " more\n")
	}
	return list.String()
}

func markdownTable(t table) string {
	var out strings.Builder
	if t.title != "" {
		out.WriteString("**" + inline(t.title) + "**\n\n")
	}
	line := func(m mark, cells []string) {
		for i, cell := range cells {
			out.WriteString("| ")
			if i == 0 && m != unmarked {
				out.WriteString(m.emoji() + " ")
			}
			out.WriteString(inline(cell) + " ")
		}
		out.WriteString("|\n")
	}
	line(unmarked, t.header)
	out.WriteString(strings.Repeat("|---", len(t.header)) + "|\n")
	// Rows that went wrong take the room first.
	spare, left := shownRows, 0
	for _, r := range t.rows {
		if r.mark >= bad {
			spare--
		}
	}
	shown := 0
	for _, r := range t.rows {
		if shown == shownRows || r.mark < bad && spare <= 0 {
			left++
			continue
		}
		if shown++; r.mark < bad {
			spare--
		}
		line(r.mark, r.cells)
	}
	if left > 0 {
		line(unmarked, []string{"and " + whole(left) + " more"})
	}
	return out.String()
}
