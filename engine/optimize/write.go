package optimize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// document is a file of a spec, as it was saved: with its own line endings, byte order mark and encoding.
type document struct {
	// path is as the spec names it, and location is where it is.
	path, location string
	mark           string
	encoding       encoding.Encoding
	text, original string
}

// asRead ends lines as they are ended when a spec's files are read.
func asRead(text string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) }

// openDocument reads one of a plan's files, unless that is no longer what the plan was made of.
func openDocument(frozen plan.Frozen, path string) (*document, error) {
	d := &document{path: filepath.ToSlash(filepath.Clean(path)), location: path, encoding: encoding.Nop}
	if !filepath.IsAbs(path) {
		d.location = filepath.Join(frozen.Dir, path)
	}
	// Opening it for writing shows that it may be changed, which the rename that replaces it would not ask.
	file, err := os.OpenFile(d.location, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(file); err != nil {
		return nil, err
	}
	for mark, marked := range map[string]encoding.Encoding{
		"\xEF\xBB\xBF": encoding.Nop,
		"\xFF\xFE":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"\xFE\xFF":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		if bytes.HasPrefix(data.Bytes(), []byte(mark)) {
			d.mark, d.encoding = mark, marked
		}
	}
	if d.text, err = d.encoding.NewDecoder().String(data.String()[len(d.mark):]); err != nil {
		return nil, err
	}
	if d.original = d.text; asRead(d.text) != frozen.Sources[d.path] {
		return nil, fmt.Errorf("%s has changed since the search began", d.path)
	}
	return d, nil
}

// newline is the ending of the first line.
func (d *document) newline() string {
	at := strings.IndexAny(d.original, "\r\n")
	switch {
	case at < 0:
		return "\n"
	case strings.HasPrefix(d.original[at:], "\r\n"):
		return "\r\n"
	}
	return d.original[at : at+1]
}

// replace swaps the file in one step, behind any link to it, and keeps its permissions.
func (d *document) replace() error {
	encoded, err := d.encoding.NewEncoder().String(d.text)
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(d.location)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".evalspec-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(d.mark + encoded)
	if err := errors.Join(err, draft.Chmod(info.Mode().Perm()), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}

// edit returns the files that give a spec new values for some params, and leaves the disk as it is.
func edit(frozen plan.Frozen, params map[string]any) ([]*document, error) {
	main, err := openDocument(frozen, frozen.Path)
	if err != nil {
		return nil, err
	}
	documents := []*document{main}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if _, isSet := frozen.Flags.Set[name]; isSet || frozen.Flags.Params[name] != nil {
			return nil, fmt.Errorf("`%s` is set by a flag, so the search does not start from what the spec has", name)
		}
		root := parseSpec(frozen, main.text)
		param := root.Get("system").Get("params").Get(name)
		file := cmp.Or(param.Get("file"), param.Get("template"))
		if file == nil {
			if main.text, err = setParam(frozen, main, name, params[name]); err != nil {
				return nil, err
			}
			continue
		}
		if namings(root, file.Path()) > 1 {
			return nil, fmt.Errorf("the spec uses %s for more than `%s`; give the param a file of its own", file.Text, name)
		}
		prompt, err := openDocument(frozen, file.Path())
		if err != nil {
			return nil, err
		}
		text, _ := params[name].(string)
		prompt.text, documents = strings.ReplaceAll(text, "\n", prompt.newline()), append(documents, prompt)
	}
	return slices.DeleteFunc(documents, func(d *document) bool { return d.text == d.original }), nil
}

// parseSpec loads a plan's spec with another text for its main file. It is nil if that has errors.
func parseSpec(frozen plan.Frozen, text string) *spec.Node {
	sources := maps.Clone(frozen.Sources)
	sources[filepath.ToSlash(filepath.Clean(frozen.Path))] = text
	loaded, found := spec.Load(spec.SourcesOf(sources), frozen.Path)
	if found.HasErrors() {
		return nil
	}
	return loaded.Node
}

// namings counts the params, in the system and in the matrix, that are read from a file.
func namings(node *spec.Node, path string) (count int) {
	for _, item := range node.Items {
		count += namings(item, path)
	}
	for _, entry := range node.Entries {
		if key := entry.Key.Text; (key == "file" || key == "template") && entry.Value.Path() == path {
			count++
		}
		count += namings(entry.Value, path)
	}
	return count
}

// checkWritable tries some other value for each tuned param, so that a search is not paid for in vain.
func checkWritable(p *plan.Plan) error {
	others := map[string]any{}
	for _, t := range p.Optimize.Tune {
		others[t.Name] = fmt.Sprint(p.Params[t.Name], " again")
	}
	_, err := edit(p.Frozen, others)
	return err
}

// writeParams puts the params that changed into a spec's files, and returns the paths of those.
func writeParams(frozen plan.Frozen, baseline, winner map[string]any) (written []string, _ error) {
	changed := maps.Clone(winner)
	maps.DeleteFunc(changed, func(name string, v any) bool { return value.Equal(v, baseline[name]) })
	documents, err := edit(frozen, changed)
	if err != nil {
		return nil, err
	}
	for _, d := range documents {
		if err := d.replace(); err != nil {
			return nil, err
		}
		written = append(written, d.path)
	}
	return written, nil
}
