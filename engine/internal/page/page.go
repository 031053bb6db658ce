// Package page draws HTML for the web page and for the report that is one file. A document holds its own
// style and script, loads nothing, and carries a policy under which no other style or script can run.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

//go:embed assets
var assets embed.FS

// Frame is what surrounds a view.
type Frame struct {
	Title string
	// Served adds the links of the web page; Section is the one of them that holds the view.
	Served  bool
	Section string
	// Trail leads from the section to the view.
	Trail []Link
	// Live makes the view ask for itself again every few seconds.
	Live bool
}

// Templates are the shared ones, and those that a caller adds.
type Templates struct {
	set    *template.Template
	style  template.CSS
	script template.JS
	// Policy is the Content-Security-Policy of every document.
	Policy string
}

// Shared has the templates of a report.
var Shared = sync.OnceValue(func() *Templates { return Parse(nil) })

// Parse reads the shared templates, and the templates/*.html of more if that is not nil. All are embedded, so it panics at a mistake.
func Parse(more fs.FS) *Templates {
	set := template.Must(template.New("").Funcs(template.FuncMap{
		"spans":   spans,
		"whole":   func(n int) string { return humanize.Comma(int64(n)) },
		"percent": func(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) + "%" },
		"instant": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"clock":   Clock,
	}).ParseFS(assets, "assets/*.html"))
	if more != nil {
		template.Must(set.ParseFS(more, "templates/*.html"))
	}
	style, styleHash := inline("assets/style.css")
	script, scriptHash := inline("assets/script.js")
	return &Templates{set, template.CSS(style), template.JS(script), fmt.Sprintf(
		"default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'", styleHash, scriptHash)}
}

// inline returns an asset and its hash, with the line ends that a browser will hash.
func inline(name string) (text, hash string) {
	data, _ := assets.ReadFile(name) // it is embedded
	text = strings.ReplaceAll(string(data), "\r\n", "\n")
	sum := sha256.Sum256([]byte(text))
	return text, "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// Render writes the document that shows a view with the template of a name.
func Render[View any](out *bytes.Buffer, t *Templates, frame Frame, name string, view View) error {
	var raw bytes.Buffer
	err := t.set.ExecuteTemplate(&raw, "top", struct {
		Frame
		Policy string
		Style  template.CSS
	}{frame, t.Policy, t.style})
	if err == nil {
		err = t.set.ExecuteTemplate(&raw, name, view)
	}
	if err == nil {
		err = t.set.ExecuteTemplate(&raw, "bottom", t.script)
	}
	if err == nil {
		revealControls(out, raw.String())
	}
	return err
}

// revealControls spells out the characters that hide or reorder text. Attributes keep theirs, since a form sends them back.
// In escaped HTML, angle brackets are only those of tags.
func revealControls(out *bytes.Buffer, html string) {
	out.Grow(len(html))
	inTag := false
	for _, r := range html {
		switch {
		case r == '<' || r == '>':
			inTag = r == '<'
		case inTag || r == '\n' || r == '\t' || r == '\r':
		case unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			continue
		}
		out.WriteRune(r)
	}
}

type span struct {
	Text string
	Code bool
}

// spans splits a sentence at the backquotes around its names.
func spans(sentence string) []span {
	parts := strings.Split(sentence, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: sentence}}
	}
	all := make([]span, len(parts))
	for i, part := range parts {
		all[i] = span{part, i%2 == 1}
	}
	return all
}

// Clock spells a time for a reader whose zone is not known.
func Clock(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }
