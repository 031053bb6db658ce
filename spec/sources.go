package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// MaxFileBytes is the size of the largest spec, included file, prompt or schema that is read.
const MaxFileBytes = 16 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB", MaxFileBytes>>20)

// Sources reads the files that make up a spec, each once, and keeps their text. It is safe for concurrent use.
type Sources struct {
	read  func(path string) (string, error)
	mu    sync.Mutex
	texts map[string]string
	// included has the paths that an `include` has named.
	included []string
}

// NewSources returns Sources that call read, or read the disk if it is nil.
func NewSources(read func(path string) ([]byte, error)) *Sources {
	if read == nil {
		read = readFile
	}
	return &Sources{texts: map[string]string{}, read: func(path string) (string, error) {
		data, err := read(path)
		if len(data) > MaxFileBytes {
			return "", errTooLarge
		}
		return cleanText(data), err
	}}
}

// SourcesOf returns Sources that hold only these files, by path, as Texts gave them.
func SourcesOf(texts map[string]string) *Sources {
	portable := make(map[string]string, len(texts))
	for path, text := range texts {
		portable[portablePath(path)] = text
	}
	return NewSources(func(path string) ([]byte, error) {
		text, ok := portable[portablePath(path)]
		if !ok {
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	})
}

// SourcesOver returns Sources for an editor, which read its buffers, by clean path, in place of the files.
// They read no pipe or device, which could block or be the editor's own stream.
func SourcesOver(buffers map[string]string) *Sources {
	return NewSources(func(path string) ([]byte, error) {
		if text, isOpen := buffers[filepath.Clean(path)]; isOpen {
			return []byte(text), nil
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, errors.New("it is not a regular file")
		}
		return readFile(path)
	})
}

// Included returns the paths of the files that were read, or sought, for an `include`.
func (s *Sources) Included() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.included)
}

func (s *Sources) noteIncluded(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.included = append(s.included, path)
}

// Texts returns all that was read, by path, so that a spec can be loaded again without its files.
func (s *Sources) Texts() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.texts)
}

// Text returns the text file that ref names, as one scalar whose Within points into that file.
func (s *Sources) Text(ref Text) (*Node, Diagnostics) {
	f, problems := s.open(ref.Node.Path(), ref.Node)
	if f == nil {
		return nil, problems
	}
	if problems := f.checkEncoding(); problems != nil {
		return nil, problems
	}
	return TextNode(f.path, f.text), nil
}

// YAML returns the YAML or JSON file that ref names. The node is nil if nothing could be parsed.
func (s *Sources) YAML(ref Text) (*Node, Diagnostics) {
	f, problems := s.open(ref.Node.Path(), ref.Node)
	if f == nil {
		return nil, problems
	}
	return parse(f)
}

// open reads a file. A failure is reported at the node that names it, if there is one.
func (s *Sources) open(path string, namedBy *Node) (*file, Diagnostics) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, known := s.texts[portablePath(path)]
	if !known {
		var err error
		if text, err = s.read(path); err != nil {
			return nil, Diagnostics{unreadable(path, namedBy, err)}
		}
		s.texts[portablePath(path)] = text
	}
	return newFile(path, text), nil
}

func portablePath(path string) string { return filepath.ToSlash(filepath.Clean(path)) }

func unreadable(path string, namedBy *Node, err error) Diagnostic {
	place, missingHint := Span{File: path}, "check the path"
	if namedBy != nil {
		place, missingHint = namedBy.Span(), "a path is relative to the file that holds it"
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	switch {
	case errors.Is(err, errTooLarge):
		return place.Errorf("file-too-large", "cannot read %s: %v", path, err).
			Hintf("keep records in a data file, such as JSONL, and name it under `dataset`")
	case errors.Is(err, fs.ErrNotExist):
		return place.Errorf("file-not-found", "there is no file %s", path).Hintf("%s", missingHint)
	}
	return place.Errorf("unreadable-file", "cannot read %s: %v", path, err).Hintf("name a file that you may read")
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxFileBytes {
		return nil, errTooLarge
	}
	return io.ReadAll(io.LimitReader(f, MaxFileBytes+1)) // a pipe has no size
}
