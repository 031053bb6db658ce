package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/spec"
)

func (a *app) validateCommand() *cobra.Command {
	var out output
	command := &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Check specs, or all under a folder, with every record",
		Long:  "Check specs, or all under a folder, with every record.\nIt starts no process, opens no connection and needs no key.",
		RunE: func(command *cobra.Command, args []string) error {
			if err := out.claimFiles(); err != nil {
				return err
			}
			paths, err := findSpecs(args)
			if err != nil {
				return a.refuse(&out, strings.Join(args, " "), err)
			}
			var all spec.Diagnostics
			for _, path := range paths {
				_, found := a.engine.Check(command.Context(), path, engine.Flags{})
				all.Add(found...)
			}
			if err := command.Context().Err(); err != nil {
				return err
			}
			if all.HasErrors() {
				a.raise(exitInvalid)
			}
			return a.write(&out, report.Report{Specs: paths, Diagnostics: all})
		},
	}
	out.addFlags(command)
	return command
}

// findSpecs takes each file as it is, and searches each folder for YAML with an `evalspec:` key.
func findSpecs(args []string) ([]string, error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	var paths []string
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg) // the compiler says what is wrong with it
			continue
		}
		found, err := specsUnder(arg)
		if err != nil {
			return nil, usagef("%w", err)
		}
		if len(found) == 0 {
			return nil, usagef("there is no spec under %s: a spec is a .yaml file with the key `evalspec: 1`, and `evalspec init` writes one", arg)
		}
		paths = append(paths, found...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		repeated := seen[filepath.Clean(path)]
		seen[filepath.Clean(path)] = true
		return repeated
	}), nil
}

// foreignFolders hold other people's files.
var foreignFolders = []string{".git", engine.DefaultStore, "node_modules", "vendor", "venv", ".venv"}

func specsUnder(root string) (paths []string, err error) {
	// The separator makes WalkDir enter a root that is a link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(foreignFolders, entry.Name()) && filepath.Clean(path) != filepath.Clean(root):
			return filepath.SkipDir
		case entry.IsDir() || (extension != ".yaml" && extension != ".yml"):
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		start, err := io.ReadAll(io.LimitReader(file, spec.MaxFileBytes))
		if spec.IsSpec(start) {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}
