package scorers

import (
	"fmt"
	"io"
	"strings"

	"github.com/evalspec/evalspec/dsl"
)

// Reference writes the functions' documentation as Markdown, with a section for each run of one group.
func Reference(w io.Writer, functions []dsl.Function) error {
	var page strings.Builder
	page.WriteString("# Functions\n\nExpressions can call these functions, besides CEL's own. A parameter marked `?` may be left out.\n" +
		"An argument of the wrong kind, such as null for a text, is an error and never a zero.\n")
	var groups [][]dsl.Function
	for i, f := range functions {
		if i == 0 || f.Group != functions[i-1].Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	page.WriteString("\n| Group | Functions |\n|---|---|\n")
	for _, group := range groups {
		links := make([]string, len(group))
		for i, f := range group {
			links[i] = fmt.Sprintf("[%s](#%s)", f.Name, strings.ToLower(f.Name))
		}
		fmt.Fprintf(&page, "| %s | %s |\n", title(group[0].Group), strings.Join(links, ", "))
	}
	for _, group := range groups {
		fmt.Fprintf(&page, "\n## %s\n", title(group[0].Group))
		for _, f := range group {
			fmt.Fprintf(&page, "\n### %s\n\n%s", f.Name, Describe(f))
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// Describe documents one function in Markdown, with no heading.
func Describe(f dsl.Function) string {
	var entry strings.Builder
	fmt.Fprintf(&entry, "`%s`\n\n%s\n", f.Signature, f.Doc)
	if f.Empty != "" {
		fmt.Fprintf(&entry, "\n**Empty input.** %s\n", f.Empty)
	}
	if len(f.Examples) > 0 {
		entry.WriteString("\n```cel\n")
		for _, e := range f.Examples {
			fmt.Fprintf(&entry, "%s  // %s\n", e.Expression, e.Want)
		}
		entry.WriteString("```\n")
	}
	return entry.String()
}

func title(group string) string {
	if group == "" {
		return "Other"
	}
	return strings.ToUpper(group[:1]) + group[1:]
}
