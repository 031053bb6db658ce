package dsl

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"sync/atomic"

	"github.com/evalspec/evalspec/dsl/internal/pattern"
)

// maxMatchWork bounds a text's length times a pattern's size, as one search cannot be stopped.
const maxMatchWork = 500_000_000

// patternFunc is a function of a text, args[0], and of the pattern that args[1] spells.
type patternFunc func(f *frame, p *pattern.Pattern, text string, args []any) (any, error)

func (run patternFunc) with(f *frame, p *pattern.Pattern, args []any) (any, error) {
	text := args[0].(string)
	if len(text)*p.Size() > maxMatchWork {
		return nil, errors.New("the text is too long for a pattern of this size")
	}
	f.steps += len(text) * p.Size() / (bytesPerStep * bytesPerStep)
	return run(f, p, text, args)
}

// withComputedPattern keeps the last pattern, as a param gives the same one for every record.
func withComputedPattern(run patternFunc) builtin {
	var last atomic.Pointer[pattern.Pattern]
	return func(f *frame, args []any) (any, error) {
		p := last.Load()
		if p == nil || p.String() != args[1] {
			var err error
			if p, err = compilePattern(args[1].(string)); err != nil {
				return nil, err
			}
			last.Store(p)
			f.steps += p.Size()
		}
		return run.with(f, p, args)
	}
}

// withPattern replaces cel-go's code for a function that takes a pattern, and compiles a constant one now.
func (c *compiler) withPattern(name string, signatures []*signature, args []*node) []*signature {
	run := map[string]patternFunc{"matches": matches, "regex.extract": extract, "regex.extractAll": extractAll, "regex.replace": replaceMatches}[name]
	if run == nil {
		return signatures
	}
	s := *signatures[0]
	s.run = withComputedPattern(run)
	if text, known := args[1].value.(string); known {
		p, err := compilePattern(text)
		if err == nil && strings.HasPrefix(name, "regex.extract") {
			err = checkGroups(p)
		}
		if err != nil {
			c.fail(c.spanOf(args[1].expr), codeRegex, patternHint(text), "%v", err)
		} else if strings.Contains(text, "\b") {
			c.fail(c.spanOf(args[1].expr), codeRegex, `write the pattern as a raw string, such as r"\bword\b"`,
				`in this string \b is a backspace, not a word boundary`)
		}
		s.run = func(f *frame, args []any) (any, error) { return run.with(f, p, args) }
	}
	return []*signature{&s}
}

func patternHint(text string) string {
	for _, unsupported := range []string{"(?=", "(?!", "(?<=", "(?<!", `\1`} {
		if strings.Contains(text, unsupported) {
			return "patterns are RE2, which has no lookaround and no backreferences"
		}
	}
	return ""
}

func compilePattern(text string) (*pattern.Pattern, error) {
	if len(text) > maxSourceLength {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxSourceLength)
	}
	p, err := pattern.Compile(text)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("invalid pattern: %s: `%s`", invalid.Code, shorten(invalid.Expr, 80))
	}
	return p, err
}

func checkGroups(p *pattern.Pattern) error {
	if p.Groups() > 1 {
		return errors.New("the pattern has more than one group to extract; write the others as `(?:...)`")
	}
	return nil
}

func matches(_ *frame, p *pattern.Pattern, text string, _ []any) (any, error) {
	return p.Match(text), nil
}

func group(text string, match []int, index int) string {
	if match[2*index] < 0 {
		return ""
	}
	return text[match[2*index]:match[2*index+1]]
}

func extract(_ *frame, p *pattern.Pattern, text string, _ []any) (any, error) {
	if err := checkGroups(p); err != nil {
		return nil, err
	}
	for match := range p.All(text) {
		if found := group(text, match, p.Groups()); found != "" || p.Groups() == 0 {
			return optional{found, true}, nil
		}
		break
	}
	return optional{}, nil
}

func extractAll(f *frame, p *pattern.Pattern, text string, _ []any) (any, error) {
	if err := checkGroups(p); err != nil {
		return nil, err
	}
	all := texts{}
	for match := range p.All(text) {
		f.steps += stepsFor(text) // a search may read to the end, however short its match
		if err := f.hold(itemBytes); err != nil {
			return nil, err
		}
		if found := group(text, match, p.Groups()); found != "" || p.Groups() == 0 {
			all = append(all, found)
		}
	}
	return all, nil
}

func replaceMatches(f *frame, p *pattern.Pattern, text string, args []any) (any, error) {
	replacement, remaining := args[2].(string), intArg(args, 3, -1)
	var result []byte
	end := 0
	for match := range p.All(text) {
		if remaining == 0 {
			break
		}
		var err error
		if result, err = expand(append(result, text[end:match[0]]...), replacement, text, match); err != nil {
			return nil, err
		}
		if len(result) > maxTextBytes {
			return nil, f.tooBig()
		}
		if err := f.spend(stepsFor(text) + len(replacement)); err != nil {
			return nil, err
		}
		end, remaining = match[1], remaining-1
	}
	return string(result) + text[end:], f.holdText(len(result) + len(text) - end)
}

// expand appends a replacement, in which \1 is a group and \\ a backslash.
func expand(result []byte, replacement, text string, match []int) ([]byte, error) {
	for len(result) <= maxTextBytes {
		before, after, escaped := strings.Cut(replacement, `\`)
		result = append(result, before...)
		switch {
		case !escaped:
			return result, nil
		case strings.HasPrefix(after, `\`):
			result = append(result, '\\')
		case after != "" && isDigit(rune(after[0])) && int(after[0]-'0') < len(match)/2:
			result = append(result, group(text, match, int(after[0]-'0'))...)
		default:
			return nil, errors.New(`in the replacement, \ must be followed by the number of a group or by another \`)
		}
		replacement = after[1:]
	}
	return result, nil
}
