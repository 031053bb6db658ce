package temporal

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/upload"
)

// Anything, as an entry in a list of Permits, allows all of that kind.
const Anything = "*"

// Permits are what a worker lets specs do, since anyone who can write to the store can write a spec.
// The zero value lets them call HTTP endpoints, the program's own tasks, the predefined providers with
// their usual keys, and Mistral's evaluations API.
type Permits struct {
	// Commands are the words that a command must start with, such as "python3 score.py".
	Commands []string
	// Env names the variables that specs may read, and so send anywhere, and that commands inherit.
	Env []string
	// Uploads are the other servers that may be sent the worker's upload key.
	Uploads []string
	// Dir stands for the folder in which a run was started. The default is the working folder.
	Dir string
	// Specs is the folder from which Create may read. Without it Create fails.
	Specs string
}

func allows(list []string, entry string) bool {
	return slices.Contains(list, Anything) || slices.Contains(list, entry)
}

// admit checks a plan, and moves its commands to the worker's folder. Nil Permits admit all as it is.
func (permits *Permits) admit(p *plan.Plan) error {
	if permits == nil {
		return nil
	}
	names := slices.Clone(p.EnvNames)
	for _, name := range slices.Sorted(maps.Keys(p.Providers)) {
		names = append(names, p.Providers[name].KeyEnv())
	}
	for _, name := range names {
		if name != "" && !allows(permits.Env, name) {
			return fmt.Errorf("the spec reads the variable %s; start the workers with --allow-env %[1]s", name)
		}
	}
	var commands []*plan.Command
	if !p.Rescores() {
		commands = append(commands, p.Task.Command)
	}
	for _, e := range p.Evaluators {
		commands = append(commands, e.Command)
	}
	for _, command := range commands {
		if command == nil {
			continue
		}
		if inside, err := filepath.Rel(p.Frozen.Dir, command.Dir); err == nil && filepath.IsAbs(command.Dir) && filepath.IsLocal(inside) {
			command.Dir = inside
		}
		if err := permits.admitCommand(command); err != nil {
			return err
		}
	}
	p.Frozen.Dir = permits.Dir
	return nil
}

func (permits *Permits) admitCommand(command *plan.Command) error {
	startsWith := func(allowed string) bool {
		words := strings.Fields(allowed)
		return len(words) > 0 && len(words) <= len(command.Argv) && slices.Equal(words, command.Argv[:len(words)])
	}
	switch line := strings.Join(command.Argv, " "); {
	case slices.Contains(permits.Commands, Anything):
	case !slices.ContainsFunc(permits.Commands, startsWith):
		return fmt.Errorf("the spec runs a command; start the workers with --allow-command %q", line)
	case !filepath.IsLocal(cmp.Or(command.Dir, ".")):
		return fmt.Errorf("the spec runs %q in %s, outside the worker's folder; start the run from a folder that holds the spec", line, command.Dir)
	}
	return nil
}

func (permits *Permits) admitUpload(config *upload.Config, getenv func(string) string) error {
	if permits == nil || config == nil || config.Key == "" || config.URL == upload.DefaultURL {
		return nil
	}
	for _, server := range permits.Uploads {
		if allowed, err := upload.Resolve(server, getenv); server == Anything || err == nil && allowed.URL == config.URL {
			return nil
		}
	}
	return fmt.Errorf("the run would send the worker's upload key to %s; start the workers with --allow-upload %[1]s", config.URL)
}

// basicVariables are what any program needs to start.
var basicVariables = [...]string{"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "PATHEXT", "USERPROFILE"}

// lend gives commands no more of the environment than specs may read.
func (permits *Permits) lend(machine run.Machine) run.Machine {
	if permits == nil {
		return machine
	}
	machine.Environ = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !allows(permits.Env, name) && !slices.Contains(basicVariables[:], strings.ToUpper(name))
	})
	return machine
}
