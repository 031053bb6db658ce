package dsl

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// URL renders the template with each value escaped, so that it stays one path segment or one query
// value. Values of `env` and `params` that lead the URL, up to its path, are left as they are.
func (t *Template) URL(ctx context.Context, vars Vars) (string, error) {
	leading := true
	return t.render(ctx, vars, func(i int, before, text string) (string, error) {
		_, afterScheme, hasScheme := strings.Cut(before, "://")
		if !hasScheme {
			afterScheme = before
		}
		inHost := !strings.ContainsAny(afterScheme, "/?#")
		leading = leading && t.exprs[i].isSetting() && (inHost || t.texts[i] == "")
		switch {
		case leading:
			return text, nil
		case inHost:
			return "", errors.New("only `env` and `params` can choose a URL's host; a record's value must come after a `/` or `?`")
		case strings.ContainsAny(before, "?#"):
			return url.QueryEscape(text), nil
		case text == "." || text == "..": // servers resolve these even when escaped
			return "", errors.New("`" + text + "` would change the URL's path")
		}
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), nil
	})
}

func (e *Expr) isSetting() bool {
	return !slices.ContainsFunc(e.reads, func(read Read) bool { return read.Variable != "env" && read.Variable != "params" })
}
