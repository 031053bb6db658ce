package report

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
)

// writeGitHub writes workflow commands, which GitHub Actions shows as annotations.
func writeGitHub(out *bytes.Buffer, r *Report) error {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, f := range findings(r) {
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
