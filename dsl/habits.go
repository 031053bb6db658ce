package dsl

import "strings"

// Each function here answers a spelling from Python or JavaScript with CEL's, or with "".

func foreignOperator(word string) (sameLength, hint string) {
	switch word {
	case "and", "AND":
		return "&& ", "write `&&`"
	case "or", "OR":
		return "||", "write `||`"
	case "not", "NOT":
		return "   ", "write `!`, as in `!(a in b)`"
	case "is":
		return "==", "write `==` or `!=`"
	case "===":
		return "== ", "write `==`"
	case "!==":
		return "!= ", "write `!=`"
	case "=":
		return "=", "write `==` to compare"
	}
	return "", ""
}

func syntaxHint(word string) string {
	switch word {
	case "if", "else":
		return "write `condition ? a : b`"
	case "for", "=>":
		return "write a loop as `list.map(x, ...)`, `list.all(x, ...)` or `list.exists(x, ...)`"
	case "&", "|":
		return "write `" + word + word + "`"
	case "$":
		return "this is an expression already, so leave out `${{` and `}}`"
	case ":":
		return "take a part with `text.substring(from, to)` or `list.slice(from, to)`"
	case "#":
		return "a comment starts with `//`"
	case "“", "”", "‘", "’":
		return "use straight quotes"
	}
	return ""
}

func variableHint(name string) string {
	switch name {
	case "True", "False", "TRUE", "FALSE":
		return "write `" + strings.ToLower(name) + "`"
	case "None", "nil", "undefined", "NULL":
		return "write `null`"
	}
	return ""
}

func functionHint(name string) string {
	for _, habit := range [][2]string{
		{"len length count", "size(x)"},
		{"includes", "text.contains(part)` or `item in list"},
		{"str String toString", "string(x)"},
		{"float Number parseFloat", "double(x)"},
		{"parseInt", "int(x)"},
		{"toLowerCase casefold", "lower(text)"},
		{"toUpperCase", "upper(text)"},
		{"strip", "text.trim()"},
		{"any some", "list.exists(x, condition)"},
		{"every", "list.all(x, condition)"},
		{"sorted", "list.sort()"},
		{"keys", "object.map(key, key)"},
		{"values", "object.transformList(key, value, value)"},
		{"get", "object[?key].orValue(fallback)"},
		{"min Math.min math.min", "math.least(a, b)"},
		{"max Math.max math.max", "math.greatest(a, b)"},
		{"abs Math.abs", "math.abs(x)"},
		{"round Math.round", "math.round(x)"},
		{"range", "lists.range(n)"},
		{"json.loads JSON.parse", "parseJSON(text)"},
		{"json.dumps JSON.stringify", "toJSON(x)"},
		{"match test re.match re.search", "text.matches(pattern)"},
		{"re.findall", "regex.extractAll(text, pattern)"},
	} {
		if strings.Contains(" "+habit[0]+" ", " "+name+" ") {
			return "write `" + habit[1] + "`"
		}
	}
	return ""
}
