package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/scorers"
	"github.com/evalspec/evalspec/spec"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema [COMMAND]",
		Short:   "Print the JSON Schema of a spec, or of a command's JSON output",
		Example: "  evalspec schema > evalspec.schema.json\n  evalspec schema run",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			schema := schemas.Spec()
			if len(args) == 1 {
				if schema = schemas.Output(args[0]); schema == nil {
					return usagef("there is no schema for %q; the schemas are %s", args[0], strings.Join(schemas.Names(), ", "))
				}
			}
			_, err := a.Stdout.Write(schema)
			return err
		},
	}
}

// functionJSON is described by schemas/functions.schema.json.
type functionJSON struct {
	Name      string        `json:"name"`
	Group     string        `json:"group"`
	Signature string        `json:"signature"`
	Doc       string        `json:"doc"`
	Empty     string        `json:"empty"`
	Examples  []exampleJSON `json:"examples"`
}

type exampleJSON struct {
	Expression string `json:"expression"`
	Want       string `json:"want"`
}

func (a *app) functionsCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "functions [NAME...]",
		Short: "Print the reference of the functions that expressions can call",
		RunE: func(_ *cobra.Command, args []string) error {
			functions, err := functionsNamed(args)
			if err != nil {
				return err
			}
			if format == "text" {
				_, err := fmt.Fprint(a.Stdout, functionsText(functions))
				return err
			}
			var listed struct {
				Functions []functionJSON `json:"functions"`
			}
			for _, f := range functions {
				entry := functionJSON{Name: f.Name, Group: f.Group, Signature: f.Signature, Doc: f.Doc, Empty: f.Empty}
				for _, example := range f.Examples {
					entry.Examples = append(entry.Examples, exampleJSON(example))
				}
				listed.Functions = append(listed.Functions, entry)
			}
			return printJSON(a.Stdout, listed)
		},
	}
	addFormat(command, &format, "text", "json")
	return command
}

// functionsNamed returns the functions with the given names or groups, or all of them.
func functionsNamed(names []string) ([]dsl.Function, error) {
	all := scorers.Library()
	var known []string
	for _, f := range all {
		known = append(known, f.Name, f.Group)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, usagef("there is no function %q; %s", name, cmp.Or(spec.Suggest(name, known), "`evalspec functions` lists them"))
		}
	}
	return slices.DeleteFunc(all, func(f dsl.Function) bool {
		return len(names) > 0 && !slices.Contains(names, f.Name) && !slices.Contains(names, f.Group)
	}), nil
}

func functionsText(functions []dsl.Function) string {
	const width = 96
	indented := func(text string) string {
		return "    " + strings.ReplaceAll(wordwrap.WrapString(text, width), "\n", "\n    ") + "\n"
	}
	var blocks []string
	for i, f := range functions {
		if i == 0 || f.Group != functions[i-1].Group {
			blocks = append(blocks, strings.ToUpper(f.Group)+"\n")
		}
		block := f.Signature + "\n" + indented(f.Doc) + indented("Empty input: "+f.Empty)
		for _, example := range f.Examples {
			block += fmt.Sprintf("      %s  →  %s\n", example.Expression, example.Want)
		}
		blocks = append(blocks, block)
	}
	return strings.Join(blocks, "\n")
}
