package main_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/cli"
	"github.com/evalspec/evalspec/spec/value"
)

// runArgsVariable holds arguments for every run, resume and rescore, so that one corpus can be replayed on each backend.
const runArgsVariable = "EVALSPEC_TEST_RUN_ARGS"

// TestMain puts this binary on the PATH as `evalspec`.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"evalspec": func() {
		if len(os.Args) > 1 && slices.Contains([]string{"run", "resume", "rescore"}, os.Args[1]) {
			os.Args = append(os.Args, strings.Fields(os.Getenv(runArgsVariable))...)
		}
		os.Exit(cli.Process())
	}})
}

// project is a user's folder, in which evalspec runs as a process with a bare environment.
type project struct {
	t   *testing.T
	dir string
	// env has NAME=value entries besides PATH and HOME.
	env []string
}

func newProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir()}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	require.NoError(p.t, os.WriteFile(p.path(name), []byte(text), 0o666))
}

func (p *project) read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(p.path(name))
	require.NoError(p.t, err)
	return string(text)
}

// everyFile returns all that is in the folder, the store included, as one text.
func (p *project) everyFile() string {
	p.t.Helper()
	var all strings.Builder
	require.NoError(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all.WriteString(p.read(name))
		}
		return err
	}))
	return all.String()
}

// process is a running evalspec. It is killed when the test ends, or if it hangs.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

const longestCommand = 3 * time.Minute

// command prepares evalspec, so that a test can change its streams before starting it.
func (p *project) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), longestCommand)
	p.t.Cleanup(cancel)
	running := &process{Cmd: exec.CommandContext(ctx, "evalspec", args...), t: p.t}
	running.Dir, running.Stdout, running.Stderr = p.dir, &running.stdout, &running.stderr
	running.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "GORACE=atexit_sleep_ms=0"}, p.env...)
	return running
}

func (p *project) start(args ...string) *process {
	p.t.Helper()
	running := p.command(args...)
	require.NoError(p.t, running.Start())
	return running
}

// run waits for evalspec, and requires an exit code of it.
func (p *project) run(code int, args ...string) outcome {
	p.t.Helper()
	return p.start(args...).wait().exits(code)
}

// outcome is how a command ended. The code is -1 if it was killed.
type outcome struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

func (running *process) wait() outcome {
	_ = running.Wait() // the exit code tells
	return outcome{running.t, running.ProcessState.ExitCode(), running.stdout.String(), running.stderr.String()}
}

func (o outcome) exits(code int) outcome {
	o.t.Helper()
	require.Equal(o.t, code, o.code, "exit code\nstdout:\n%.4000s\nstderr:\n%.4000s", o.stdout, o.stderr)
	return o
}

// lines decodes stdout as JSON Lines.
func (o outcome) lines() []any {
	o.t.Helper()
	values, err := decodeLines(o.stdout)
	require.NoError(o.t, err, o.stdout)
	return values
}

// field returns a part of the first line of stdout, by a path such as "evaluators.accuracy.scored".
func (o outcome) field(path string) any {
	o.t.Helper()
	lines := o.lines()
	require.NotEmpty(o.t, lines)
	v, found := pick(lines[0], path)
	require.True(o.t, found, "no %s in %.4000s", path, o.stdout)
	return v
}

func decodeLines(text string) (values []any, err error) {
	for line := range strings.Lines(text) {
		v, err := value.Decode([]byte(line))
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// pick follows a path of keys and positions. A step of "length" gives a list's length.
func pick(v any, path string) (any, bool) {
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch container := v.(type) {
		case map[string]any:
			v, found = container[step]
		case []any:
			if i, err := strconv.Atoi(step); step == "length" {
				v, found = int64(len(container)), true
			} else if found = err == nil && i < len(container); found {
				v = container[i]
			}
		}
		if !found {
			return nil, false
		}
	}
	return v, true
}

// jsonLines writes n records.
func jsonLines(n int, record func(i int) map[string]any) string {
	var text []byte
	for i := range n {
		line, err := value.Marshal(record(i))
		if err != nil {
			panic(err)
		}
		text = append(append(text, line...), '\n')
	}
	return string(text)
}
