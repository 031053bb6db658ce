package report

import (
	"bytes"
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifText struct {
	Text string `json:"text"`
}

// ruleOf has the three texts that GitHub requires. The short one is an alert's title.
func ruleOf(f finding) sarifRule {
	about, help := "A spec or its data has a fault", "`evalspec validate` shows the place and the fix."
	if f.title != f.rule {
		about, help = "An evaluation needs attention", "`evalspec show` and `evalspec compare` have the details."
	}
	title := strings.ReplaceAll(f.rule, "-", " ")
	return sarifRule{f.rule, sarifText{"evalspec: " + title}, sarifText{about + ": " + title + "."}, sarifText{help}}
}

type sarifNotification struct {
	Level   spec.Severity `json:"level"`
	Message sarifText     `json:"message"`
}

type sarifResult struct {
	RuleID string `json:"ruleId"`
	sarifNotification
	Locations []sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn,omitzero"`
	EndLine     int `json:"endLine,omitzero"`
	EndColumn   int `json:"endColumn,omitzero"`
}

// writeSARIF writes SARIF 2.1.0. Summaries are notifications, since every result becomes an alert.
func writeSARIF(out *bytes.Buffer, r *Report) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints"}
	driver, invocation := &run.Tool.Driver, &run.Invocations[0]
	driver.Name, invocation.Successful = "evalspec", true
	// In a message, brackets make a link and braces a placeholder.
	plain := strings.NewReplacer("[", `\[`, "]", `\]`, `\[`, `\\\[`, `\]`, `\\\]`, "{", "{{", "}", "}}")
	for _, f := range findings(r) {
		said := sarifNotification{Level: f.severity}
		said.Message.Text = plain.Replace(f.message)
		if f.title != f.rule {
			said.Message.Text = plain.Replace(f.title + "\n" + f.message)
		}
		if f.severity == note {
			invocation.Notifications = append(invocation.Notifications, said)
			continue
		}
		if f.rule == "incomplete" {
			invocation.Successful = false
		}
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.rule }) {
			driver.Rules = append(driver.Rules, ruleOf(f))
		}
		run.Results = append(run.Results, sarifResult{f.rule, said, sarifLocations(f.Span)})
	}
	return writeLine(out, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifLocations(at spec.Span) []sarifLocation {
	// GitHub refuses the whole file if one result has no location.
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(cmp.Or(at.File, "no-spec")))}
	if filepath.IsAbs(at.File) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	var location sarifLocation
	location.Physical.Artifact.URI = uri.String()
	// GitHub needs a line, also for a finding about the whole file.
	location.Physical.Region = sarifRegion{max(at.Line, 1), at.Column, at.EndLine, at.EndColumn}
	return []sarifLocation{location}
}
