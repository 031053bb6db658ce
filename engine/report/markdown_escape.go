package report

import (
	"regexp"
	"strings"
	"sync"
)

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
