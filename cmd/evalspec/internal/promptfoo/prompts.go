package promptfoo

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// prompt is either text or a list of messages in OpenAI's shape.
type prompt struct {
	at       spec.Span
	label    string
	text     template
	messages []any
}

func (c *converter) prompts(config *spec.Node) (prompts []prompt) {
	node := config.Get("prompts")
	if isNull(node) {
		return []prompt{c.textPrompt(config.Span(), "", "{{prompt}}")}
	}
	if node.Kind == spec.Map {
		for _, entry := range node.Entries {
			prompts = append(prompts, c.promptsOf(entry.Key, textOf(entry.Value))...)
		}
	} else {
		for _, item := range itemsOf(node) {
			label := ""
			if item.Kind != spec.Scalar {
				c.only(item, "id", "raw", "label")
				label = textOf(item.Get("label"))
				if item = cmp.Or(item.Get("raw"), item.Get("id")); item == nil {
					continue
				}
			}
			prompts = append(prompts, c.promptsOf(item, label)...)
		}
	}
	if len(prompts) == 0 {
		c.gap(node.KeySpan(), "no prompt is converted, so the task has a placeholder")
		prompts = []prompt{{text: literal("Write the prompt here.")}}
	}
	return prompts
}

var (
	promptFile   = pattern(`^(file://.*|[^\n{]*\.([cm]?[jt]s|j2|jsonl?|md|py|txt|ya?ml|csv|sh|rb)(:\w+)?)$`)
	remotePrompt = pattern(`^(exec:|(portkey|langfuse|helicone)://)`)
	separator    = pattern(`(?m)^[ \t]*---[ \t]*$`)
)

func (c *converter) promptsOf(node *spec.Node, label string) (prompts []prompt) {
	source := textOf(node)
	switch {
	case source == "" || remotePrompt().MatchString(source):
		c.gap(node.Span(), "this prompt is not converted: it is neither text nor a file")
	case !promptFile().MatchString(source):
		return []prompt{c.textPrompt(node.Span(), label, source)}
	default:
		for _, reference := range c.glob(source) {
			name := strings.TrimSuffix(filepath.Base(reference), filepath.Ext(reference))
			found, err := c.promptsIn(reference, cmp.Or(label, name))
			if err != nil {
				c.gap(node.Span(), "this prompt is not converted: %v", err)
			}
			prompts = append(prompts, found...)
		}
	}
	return prompts
}

func (c *converter) promptsIn(reference, label string) (prompts []prompt, err error) {
	kind := extension(reference)
	if !slices.Contains([]string{".txt", ".md", ".j2", ".json", ".jsonl", ".yaml", ".yml"}, kind) {
		return nil, errors.New("only text, Markdown, JSON and YAML files are read")
	}
	file, err := c.readText(reference)
	if err != nil {
		return nil, err
	}
	at := spec.Span{File: c.path(reference), Line: 1, Column: 1}
	var pieces []string
	switch kind {
	case ".yaml", ".yml":
		data, err := c.readData(reference)
		if err != nil {
			return nil, err
		}
		if p, isChat := c.chatPrompt(at, label, data); isChat {
			return []prompt{p}, nil
		}
		return nil, errors.New("the file is not a list of messages with `role` and `content`")
	case ".txt":
		pieces = separator().Split(file.Text, -1)
	case ".jsonl":
		pieces = strings.SplitAfter(file.Text, "\n")
	default:
		return []prompt{c.textPrompt(at, label, file.Text)}, nil
	}
	for _, piece := range pieces {
		if text := strings.TrimSpace(piece); text != "" {
			prompts = append(prompts, c.textPrompt(at, label, text))
		}
		at.Line += strings.Count(piece, "\n")
	}
	return prompts, nil
}

// textPrompt also reads text that spells a list of messages, as promptfoo does.
func (c *converter) textPrompt(at spec.Span, label, source string) prompt {
	source = c.defaults.prefix + source + c.defaults.suffix
	if spellsData(source) {
		if data, err := checked(spec.ParseYAML(at.File, []byte(strings.TrimSpace(source)))); err == nil {
			if p, isChat := c.chatPrompt(at, label, data); isChat {
				return p
			}
		}
	}
	p := prompt{at: at, label: label, text: c.bind(at, source)}
	if c.rendersData(p.text) {
		c.gap(at, "this prompt is kept as text, though for some tests promptfoo would read it as JSON or as a list of messages")
	}
	return p
}

func spellsData(text string) bool {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		_, err := value.Decode([]byte(text))
		return err == nil
	}
	return strings.HasPrefix(text, "- role:")
}

func (c *converter) rendersData(t template) bool {
	return slices.ContainsFunc(c.tests, func(record *test) bool {
		text, _ := t.render(record.vars) // bind has listed what fails
		return spellsData(text)
	})
}

func (c *converter) chatPrompt(at spec.Span, label string, data *spec.Node) (prompt, bool) {
	isMessage := func(item *spec.Node) bool { return textOf(item.Get("role")) != "" && item.Get("content") != nil }
	if len(data.Items) == 0 || slices.ContainsFunc(data.Items, func(item *spec.Node) bool { return !isMessage(item) }) {
		return prompt{}, false
	}
	messages, _ := c.valueWith(data, func(_ *spec.Node, _, text string) any {
		if isFile(text) {
			file, err := c.readText(text)
			if err != nil || isData(text) {
				c.gap(at, "a file that this prompt names is not converted: only a text file that can be read is")
				return literal(text)
			}
			text = file.Text
		}
		return c.bind(at, text)
	}).([]any)
	return prompt{at: at, label: label, messages: messages}, true
}

// conversation gives the messages as a spec writes them.
func (p prompt) conversation() []any {
	if p.messages == nil {
		return []any{object{{key: "user", value: p.text}}}
	}
	messages := slices.Clone(p.messages)
	for i, item := range messages {
		message, _ := item.(object)
		role, _ := message.get("role").(template)
		content, isText := message.get("content").(template)
		if len(message) == 2 && isText && slices.Contains([]string{"system", "user", "assistant"}, role.source()) {
			messages[i] = object{{key: role.source(), value: content}}
		}
	}
	return messages
}
