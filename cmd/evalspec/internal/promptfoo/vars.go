package promptfoo

import (
	"errors"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

const (
	// maxValues keeps the records within the keys and items that a spec may have.
	maxValues = 400_000
	// maxRounds is how deep promptfoo follows vars that name other vars.
	maxRounds = 5
)

// expand adds a record for each combination of a test's vars: promptfoo tries every item of a list of strings, and every file of a glob.
func (c *converter) expand(t *test) {
	choices, total := make([][]any, len(t.vars)), 1
	for i, v := range t.vars {
		choices[i] = c.choices(t, v.value)
		total = min(total*len(choices[i]), maxValues+1)
	}
	for n := range total {
		record := *t
		record.vars = slices.Clone(t.vars)
		for i := len(choices) - 1; i >= 0; i-- {
			record.vars[i].value = c.load(t, t.vars[i].key, choices[i][n%len(choices[i])])
			n /= len(choices[i])
		}
		if !c.spend(t.at, nil) || !c.spend(t.at, record.metadata) || !c.resolve(&record) {
			return
		}
		c.tests = append(c.tests, &record)
	}
}

// spend counts a value against what a spec can hold, and reports whether there is still room.
func (c *converter) spend(at spec.Span, v any) bool {
	const bytesPerValue = spec.MaxFileBytes / maxValues
	if c.table == "" {
		c.size += bytesPerValue + len(cel(v))
	}
	if c.size > spec.MaxFileBytes && c.refusal == nil {
		c.refusal.Add(at.Errorf("too-large", "with this test, the records are more than a spec can hold").
			Hintf("import fewer tests, then move the records to a JSONL file and name it as `dataset`"))
	}
	return c.refusal == nil
}

func (c *converter) choices(t *test, v any) (choices []any) {
	if t.keepsLists {
		return []any{v}
	}
	if list, _ := v.([]any); len(list) > 0 {
		if _, isText := list[0].(string); isText {
			return list
		}
	}
	if text, _ := v.(string); isFile(text) {
		for _, reference := range c.glob(text) {
			choices = append(choices, reference)
		}
		return choices
	}
	return []any{v}
}

// specialFiles are those that promptfoo runs, extracts text from or encodes.
const specialFiles = ".js .cjs .mjs .ts .cts .mts .py .pdf .jpg .jpeg .png .gif .bmp .webp .svg .tif .tiff .ico .avif .heic .heif " +
	".mp4 .webm .ogg .mov .avi .wmv .mkv .m4v .wav .mp3 .aac .m4a .flac .wma .aiff .opus"

// load gives a var the value that a prompt would see.
func (c *converter) load(t *test, name string, v any) any {
	text, isText := v.(string)
	if !isText {
		if n, isFraction := v.(float64); isFraction && strings.Contains(cel(n), "e") {
			return cel(n) // a spec's templates write no exponent
		}
		return v
	}
	if isKeyVar(name, text) {
		c.gap(t.at, "the var `%s` looks like an API key and is left empty: a spec reads those from the environment", name)
		c.table = ""
		return ""
	}
	var file *spec.Node
	var err error
	switch kind := extension(text); {
	case strings.HasPrefix(text, "package:") || (isFile(text) && slices.Contains(strings.Fields(specialFiles), strings.ToLower(kind))):
		err = errors.New("only text files are read")
	case !isFile(text):
	case kind == ".yaml" || kind == ".yml":
		if file, err = c.readData(text); err == nil {
			text = string(file.JSON())
		}
	default:
		if file, err = c.readText(text); err == nil {
			text = strings.TrimSpace(file.Text)
		}
	}
	if err != nil {
		c.gap(t.at, "the var `%s` is kept as written: %v", name, err)
	}
	return strings.TrimSuffix(text, "\n")
}

// resolve fills in the vars that other vars name, and reports whether there is room for the result.
func (c *converter) resolve(t *test) bool {
	for i, v := range t.vars {
		text, isText := v.value.(string)
		for round := 0; isText && round < maxRounds && tagStart().MatchString(text); round++ {
			parsed, err := parse(text)
			if slices.ContainsFunc(parsed, func(p part) bool { return p.path != nil && !p.isEnv() && t.vars.index(p.path[0]) < 0 }) {
				break // promptfoo leaves such text alone
			}
			if err == nil {
				text, err = parsed.render(t.vars)
			}
			if err != nil {
				c.gap(t.at, "the var `%s` is kept as written: %v", v.key, err)
				break
			}
			t.vars[i].value = text
		}
		if !c.spend(t.at, t.vars[i].value) {
			return false
		}
	}
	return true
}
