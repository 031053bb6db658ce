// Package schemas embeds the JSON Schemas of the spec and of each JSON output.
package schemas

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.schema.json
var files embed.FS

// Spec returns the JSON Schema of the spec language.
func Spec() []byte { return Output("spec") }

// Output returns the schema in <name>.schema.json, or nil if there is none.
func Output(name string) []byte {
	schema, _ := files.ReadFile(name + ".schema.json") // an embedded file can only be absent
	return schema
}

// Names lists the schemas, as Output takes them.
func Names() []string {
	names, _ := fs.Glob(files, "*.schema.json") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".schema.json")
	}
	return names
}
