package spec

import "strings"

// mendTabs handles a tab in the indentation of the line at offset, and in the lines that follow it directly.
func (d *draft) mendTabs(offset int) bool {
	text := d.file.text
	start, _ := d.file.line(offset)
	indent := indentation(text[start:])
	if _, tried := d.indents[start]; tried || !strings.Contains(indent, "\t") || offset > start+len(indent) {
		return false
	}
	if d.indents == nil {
		d.indents = map[int]int{}
	}
	if isEmptyLine(text[start:]) { // a tab before nothing, or before a comment, is no mistake
		d.indents[start] = 0
		for line := range strings.Lines(text[start:]) {
			if line[0] == '\t' && isEmptyLine(line) {
				d.indents[start] = 0
			}
			start += len(line)
		}
		return true
	}
	hint := "indent with spaces"
	if indent[0] == ' ' && strings.HasSuffix(strings.TrimRight(text[:start], "+-\n"), "|") {
		hint += "; if the text itself starts with a tab, give its indentation after the bar, as in `|2`"
	}
	d.add(d.file.span(start, start+len(indent)).Errorf("yaml-tab", "YAML does not allow a tab in indentation").Hintf("%s", hint))
	end := start
	for line := range strings.Lines(text[start:]) {
		if !isEmptyLine(line) && !strings.Contains(indentation(line), "\t") {
			break
		}
		end += len(line)
	}
	tab := d.tabWidth(start, end)
	for line := range strings.Lines(text[start:end]) {
		d.indents[start] = indentWidth(line, tab)
		start += len(line)
	}
	return true
}

// tabWidth guesses what a tab stood for in the lines from start to end, so that they fit the lines around them.
func (d *draft) tabWidth(start, end int) int {
	text := d.file.text
	aboveStart := start
	for aboveStart > 0 {
		if aboveStart, _ = d.file.line(aboveStart - 1); !isEmptyLine(text[aboveStart:]) {
			break
		}
	}
	above := text[aboveStart:blockValueEnd(text, aboveStart)]
	aboveIndent, aboveKey, below := len(indentation(above)), afterDashes(above, 0), len(indentation(text[end:]))
	opensBlock := strings.LastIndexAny(above, ":|>") == len(strings.TrimRight(above, "+-"))-1
	isItem := strings.HasPrefix(strings.TrimLeft(text[start:], " \t"), "- ")
	const widestTab = 16
	for tab := 1; tab <= widestTab; tab++ {
		switch width := indentWidth(text[start:], tab); {
		case opensBlock && width > aboveKey && (below <= aboveKey || width >= below || strings.HasSuffix(text[:end], ":\n")),
			!opensBlock && isItem && width == aboveIndent,
			!opensBlock && !isItem && width == aboveKey && (aboveKey <= 2 || !strings.HasSuffix(firstLine(text[start:]), ":")):
			return tab
		}
	}
	return 2
}

func indentation(line string) string { return line[:leading(line, " \t")] }

func indentWidth(line string, tab int) int {
	indent := indentation(line)
	return len(indent) + (tab-1)*strings.Count(indent, "\t")
}

func isEmptyLine(line string) bool {
	rest := strings.TrimLeft(line, " \t")
	return rest == "" || rest[0] == '\n' || rest[0] == '#'
}
