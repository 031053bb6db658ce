package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	// accidents are what differs between two runs of one command.
	accidents = regexp.MustCompile(`\b[0-9a-f]{8}\b|, took \S+`)
)

// pages returns the text of the manual, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			texts[path] = string(text)
		}
	}
	return texts
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for path, text := range all {
		for _, parts := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := path, parts[2]
			if parts[1] != "" {
				target = filepath.Join(filepath.Dir(path), parts[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			found := anchor == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(title []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
			})
			assert.True(t, found, "%s: %s has no heading #%s", path, target, anchor)
		}
	}
}

// A whole spec must validate. A piece of one must have only keys and values that the language has.
func TestTheSpecsInTheDocsAreRight(t *testing.T) {
	specKey := regexp.MustCompile(`^(evalspec|dataset|system|matrix|providers|task|let|evaluators|run_evaluators|budget|limits|upload|optimize):`)
	checked := 0
	for path, text := range pages(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
			if language, name, yaml := block[1], block[2], block[3]; language != "yaml" || name != "" || !specKey.MatchString(yaml) {
				continue
			} else if checked++; strings.HasPrefix(yaml, "evalspec:") && strings.Contains(yaml, "records:") {
				newProject(t, map[string]string{"eval.yaml": yaml}).run(0, "validate")
				continue
			}
			_, found := spec.Load(spec.SourcesOf(map[string]string{"piece.yaml": "evalspec: 1\n" + strings.TrimPrefix(block[3], "evalspec: 1\n")}), "piece.yaml")
			assert.Empty(t, slices.DeleteFunc(found, func(d spec.Diagnostic) bool { return d.Code == "missing-key" && d.Line == 1 }), path)
		}
	}
	assert.Greater(t, checked, 15)
}

// A block with a name is saved as that file, and a console block is run and must show the real output.
func TestTheTutorialShowsWhatHappens(t *testing.T) {
	const path = "../../docs/tutorial.md"
	p, page := newProject(t, nil), pages(t)[filepath.Clean(path)]
	played := fencedBlock.ReplaceAllStringFunc(page, func(block string) string {
		parts := fencedBlock.FindStringSubmatch(block)
		if parts[2] != "" {
			p.write(parts[2], parts[3])
		}
		if parts[1] != "console" {
			return block
		}
		command, _, _ := strings.Cut(parts[3], "\n")
		ran := p.start(strings.Fields(strings.TrimPrefix(command, "$ evalspec "))...).wait()
		return "```console\n" + command + "\n" + ran.stderr + ran.stdout + "```"
	})
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(played), 0o666))
		return
	}
	assert.Equal(t, accidents.ReplaceAllString(page, ""), accidents.ReplaceAllString(played, ""))
}

func TestTheDocsNameEveryCommand(t *testing.T) {
	page := pages(t)[filepath.Clean("../../docs/cli.md")]
	commands := regexp.MustCompile(`(?m)^  ([a-z]+) {2,}\S`).FindAllStringSubmatch(newProject(t, nil).run(0, "--help").stdout, -1)
	assert.Greater(t, len(commands), 15)
	for _, command := range commands {
		if name := command[1]; name != "help" {
			assert.Contains(t, page, "`"+name)
		}
	}
}
