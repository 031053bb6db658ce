package report

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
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

// fenced uses a fence longer than any run of backticks inside.
func fenced(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	text, fence := strings.Join(lines, "\n"), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + text + "\n" + fence + "\n"
}

// markdownLink links only to the web, since a server chose the address.
func markdownLink(address string) string {
	if !webAddress().MatchString(address) {
		return inline(address)
	}
	return "[open the run](<" + address + ">)"
}

var (
	webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https?://[\w.~:/?#@!$&'()*+,;=%\[\]-]+$`) })
	quotedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`\\w[\\w.@^:/ -]*`(?:$|[ :,])") })
	// markup matches Markdown and HTML, and marker the start of a list or a rule.
	markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\`*_~\\[\\]<>&|$#]") })
	marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d*)([-+.)])( |-|$)`) })
	// trigger matches what GitHub acts on despite a backslash: mentions, issue numbers, emoji names and bare addresses.
	trigger = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[@#]|:\b|:/|www\.`) })
)

// inline writes any text so that it reads as itself. A plain name in backticks stays code.
func inline(text string) string {
	plain := func(text string) string {
		return trigger().ReplaceAllStringFunc(markup().ReplaceAllString(text, `\$0`), func(match string) string {
			return match[:1] + "&#8203;" + match[1:] // a zero-width space
		})
	}
	text = Escape(strings.TrimSpace(text))
	var out strings.Builder
	done := 0
	for _, at := range quotedName().FindAllStringIndex(text, -1) {
		if at[0] == 0 || text[at[0]-1] == ' ' {
			end := at[0] + strings.LastIndexByte(text[at[0]:at[1]], '`') + 1
			out.WriteString(plain(text[done:at[0]]) + text[at[0]:end])
			done = end
		}
	}
	return marker().ReplaceAllString(out.String()+plain(text[done:]), `$1\$2$3`)
}
