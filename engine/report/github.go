package report

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// mostAnnotations is how many of each severity GitHub shows for a step. It drops the others without a word.
const mostAnnotations = 10

// withOverflow makes the last annotation that is shown say how many follow.
func withOverflow(all []finding) (told []finding) {
	total, seen := map[spec.Severity]int{}, map[spec.Severity]int{}
	for _, f := range all {
		total[f.severity]++
	}
	for _, f := range all {
		if seen[f.severity]++; seen[f.severity] == mostAnnotations && total[f.severity] > mostAnnotations {
			title := whole(total[f.severity]-mostAnnotations+1) + " more"
			told = append(told, finding{severity: f.severity, title: title, message: title + " are in this step's log, past GitHub's limit on annotations"})
		}
		told = append(told, f)
	}
	return told
}

// writeGitHub writes workflow commands, which GitHub Actions shows as annotations.
func writeGitHub(out *bytes.Buffer, r *Report) error {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, f := range withOverflow(findings(r)) {
		command := string(f.severity)
		if f.severity == note {
			command = "notice"
		}
		fmt.Fprintf(out, "::%s ", command)
		if f.File != "" {
			fmt.Fprintf(out, "file=%s,", property.Replace(Escape(filepath.ToSlash(filepath.Clean(f.File)))))
		}
		if f.Line > 0 {
			fmt.Fprintf(out, "line=%d,", f.Line)
		}
		// GitHub takes columns only within one line.
		if f.EndLine > f.Line {
			fmt.Fprintf(out, "endLine=%d,", f.EndLine)
		} else if f.Column > 0 {
			fmt.Fprintf(out, "col=%d,endColumn=%d,", f.Column, max(f.EndColumn, f.Column))
		}
		fmt.Fprintf(out, "title=%s::%s\n", property.Replace(f.title), data.Replace(f.message))
	}
	return nil
}
