package promptfoo

import (
	"strings"

	"github.com/evalspec/evalspec/spec"
)

var (
	secretName   = pattern(`(?i)(key|token|secret|passw(or)?d|credentials?|cookie|signature|authorization|authentication|jwt)$|(^|[-_])(auth|sig)($|[-_])`)
	looksLikeKey = pattern(`\b(sk|pk|gsk|xai|hf|ghp)[-_][\w-]{16,}|\beyJ[\w-]{16,}|^(Bearer|Basic) [\w.~+/=-]{8,}$`)
	keyName      = pattern(`(?i)api[-_]?key$`)
	scheme       = pattern(`^(?i:Bearer|Basic|Token) `)
	userInfo     = pattern(`^(\w+://)[^/?#]*@`)
	webAddress   = pattern(`^(https?://[\w[{]|\{\{\s*env\.)`)
)

// binder makes a template of a setting's text.
type binder func(at spec.Span, source string) template

// isSecret reports whether a setting has a credential written out, by its name or by its look.
func isSecret(name, text string) bool {
	t, _ := parse(scheme().ReplaceAllString(text, ""))
	hasLiteral := false
	for _, p := range t {
		hasLiteral = hasLiteral || p.literal != ""
	}
	return hasLiteral && (secretName().MatchString(name) || looksLikeKey().MatchString(text))
}

// isKeyVar is stricter than isSecret, since a test may well be about passwords or tokens.
func isKeyVar(name, text string) bool {
	return text != "" && (keyName().MatchString(name) || (!strings.ContainsAny(text, " \n") && looksLikeKey().MatchString(text)))
}

// dropVars takes the vars that fill a credential out of the records, and reports whether there were any.
func (c *converter) dropVars(at spec.Span, name, text string) (dropped bool) {
	t, _ := parse(text) // isSecret sees to the rest
	for _, p := range t {
		if p.path == nil || p.isEnv() || !secretName().MatchString(name) {
			continue
		}
		c.gap(at, "the var `%s` fills a credential, so it is left out of the records", p.path[0])
		for _, record := range c.tests {
			record.vars.remove(p.path[0])
		}
		c.table, dropped = "", true
	}
	return dropped
}

// withholds lists a credential in a place where a spec cannot read the environment.
func (c *converter) withholds(at *spec.Node, name, text string) bool {
	if isSecret(name, text) {
		c.gap(at.KeySpan(), "`%s` looks like a credential and is left empty: a spec sends those only in a URL or a header", name)
	}
	return isSecret(name, text)
}

// fromEnvironment gives Nunjucks that reads a credential from a variable.
func (c *converter) fromEnvironment(at spec.Span, name string) string {
	variable := strings.ToUpper(identifier("http_" + name))
	c.note(at, "the credential in `%s` is not copied into the spec: set %s to it", name, variable)
	return "{{env." + variable + "}}"
}

var headerName = pattern(`^[\w-]+$`)

func (c *converter) headers(node *spec.Node, bind binder) (headers object) {
	if node != nil && node.Kind != spec.Map {
		c.only(node)
	}
	seen := names{}
	for _, entry := range entriesOf(node) {
		name, text, at := entry.Key.Text, textOf(entry.Value), entry.Key.Span()
		if folded := strings.ToLower(name); !headerName().MatchString(name) || text == "" || strings.ContainsAny(text, "\r\n") || seen.unique(folded, " ") != folded {
			c.gap(at, "this header is not converted: it is repeated, or is not a name with one line of text")
			continue
		}
		if c.dropVars(at, name, text) || isSecret(name, text) {
			text = scheme().FindString(text) + c.fromEnvironment(at, name)
		}
		headers.set(name, bind(at, text))
	}
	return headers
}

// url moves the credentials of an address to the environment.
func (c *converter) url(at spec.Span, address string, bind binder) template {
	if userInfo().MatchString(address) {
		c.gap(at, "the user and password in this URL are not converted; send them in an Authorization header")
		address = userInfo().ReplaceAllString(address, "$1")
	}
	base, query, hasQuery := strings.Cut(address, "?")
	if looksLikeKey().MatchString(base) || !webAddress().MatchString(base) {
		return bind(at, c.fromEnvironment(at, "url"))
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, text, _ := strings.Cut(pair, "="); isSecret(name, text) {
			pairs[i] = name + "=" + c.fromEnvironment(at, name)
		}
	}
	return bind(at, base+either(hasQuery, "?", "")+strings.Join(pairs, "&"))
}
