package promptfoo

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/evalspec/evalspec/spec"
)

const fileScheme = "file://"

func isFile(reference string) bool { return strings.HasPrefix(reference, fileScheme) }

func extension(reference string) string {
	name, _, _ := strings.Cut(filepath.Ext(reference), ":") // a function's name may follow
	return name
}

func isData(reference string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, extension(reference))
}

func (c *converter) path(reference string) string {
	path := filepath.FromSlash(strings.TrimPrefix(reference, fileScheme))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

// glob returns the references that a pattern stands for, or the pattern itself if it matches nothing.
func (c *converter) glob(reference string) []string {
	if !strings.ContainsAny(reference, "*?[{") {
		return []string{reference}
	}
	matches, _ := doublestar.FilepathGlob(c.path(reference), doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // a bad pattern matches nothing
	if len(matches) == 0 {
		return []string{reference}
	}
	slices.Sort(matches)
	for i, match := range matches {
		if relative, err := filepath.Rel(c.dir, match); err == nil {
			match = relative
		}
		matches[i] = fileScheme + match
	}
	return matches
}

func (c *converter) readText(reference string) (*spec.Node, error) {
	return checked(c.sources.Text(named(c.path(reference))))
}

func (c *converter) readData(reference string) (*spec.Node, error) {
	return checked(c.sources.YAML(named(c.path(reference))))
}

// named refers to a path from the working folder.
func named(path string) spec.Text {
	return spec.Text{Value: path, Node: spec.TextNode(filepath.Base(path), path)}
}

func checked(node *spec.Node, found spec.Diagnostics) (*spec.Node, error) {
	for _, d := range found {
		if d.Severity != spec.Error {
			continue
		}
		if d.Hint = ""; d.Line == 0 {
			return nil, errors.New(d.Message)
		}
		return nil, errors.New(d.String())
	}
	if node == nil {
		return nil, errors.New("the file is empty")
	}
	return node, nil
}

// follow returns what a YAML or JSON file holds, if node names one, and else node. It gives nil for a file that cannot be read.
func (c *converter) follow(node *spec.Node) *spec.Node {
	reference := textOf(node)
	if !isFile(reference) || !isData(reference) {
		return node
	}
	loaded, err := c.readData(reference)
	if err != nil {
		c.gap(node.Span(), "this file is not converted: %v", err)
	}
	return loaded
}
