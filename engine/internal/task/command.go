package task

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// Command describes a program that reads a request as a line of JSON, and answers on stdout.
type Command struct {
	Argv []string
	// Dir is the working folder, from which a relative program path is found too.
	Dir string
	// Env is the whole environment. Nil is that of this process.
	Env []string
	// Persistent keeps workers alive, each answering a line with a line of JSON.
	Persistent bool
	// JSON reads the output of a one-shot command as JSON, and not as text.
	JSON bool
}

// Program runs a Command for many goroutines. It has as many workers as there have been calls at once.
type Program struct {
	caller   *call.Caller
	command  Command
	identity []byte

	closed context.Context
	close  context.CancelFunc
	calls  sync.WaitGroup
	mu     sync.Mutex
	idle   []*worker
}

// NewProgram starts nothing until the first call. Close it when done.
func NewProgram(caller *call.Caller, command Command) *Program {
	if command.Env == nil {
		command.Env = os.Environ()
	}
	caller.Secrets().AddCredentials(command.Env)
	// A forgotten flush must not hang, and Python on Windows must not speak a code page. Later entries win.
	command.Env = slices.Concat([]string{"PYTHONUNBUFFERED=1", "PYTHONIOENCODING=utf-8"}, command.Env)
	identity := slices.Concat([]string{"command", command.Dir, strconv.FormatBool(command.JSON || command.Persistent)}, command.Argv)
	p := &Program{caller: caller, command: command, identity: []byte(strings.Join(identity, "\x00"))}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

// Call sends input, which is users' JSON, and returns the program's answer.
func (p *Program) Call(ctx context.Context, terms call.Terms, input any) (call.Answer, error) {
	line, err := value.Encode(input)
	if err != nil {
		return call.Answer{}, fmt.Errorf("the command's input cannot be written as JSON: %w", err)
	}
	line = append(line, '\n')
	return p.caller.Do(ctx, call.Request{
		Terms: terms, Identity: [][]byte{p.identity, line},
		Attempt: func(ctx context.Context) (call.Answer, error) {
			output, err := p.attempt(ctx, line)
			return call.Answer{Output: output}, err
		},
	})
}

func (p *Program) attempt(ctx context.Context, line []byte) (any, error) {
	p.mu.Lock()
	if p.closed.Err() != nil {
		p.mu.Unlock()
		return nil, call.Final(errors.New("the command was called after the run had ended"))
	}
	p.calls.Add(1)
	p.mu.Unlock()
	defer p.calls.Done()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()
	if p.command.Persistent {
		return p.askWorker(ctx, line)
	}
	return p.runOnce(ctx, line)
}

// Close ends every process that the Program started, and returns when they are gone.
func (p *Program) Close() {
	p.mu.Lock()
	p.close()
	p.mu.Unlock()
	p.calls.Wait()
	var retiring sync.WaitGroup
	for worker := p.idleWorker(); worker != nil; worker = p.idleWorker() {
		retiring.Go(worker.retire)
	}
	retiring.Wait()
}

func (p *Program) runOnce(ctx context.Context, line []byte) (any, error) {
	process, err := start(p.command)
	if err != nil {
		return nil, err
	}
	defer process.end()
	defer context.AfterFunc(ctx, process.kill)()
	go func() {
		_, _ = process.stdin.Write(line) // a command need not read its input
		_ = process.stdin.Close()
	}()
	stdout, err := call.ReadAnswer(process.stdout, 0)
	if err == nil {
		<-process.exited
		err = process.exitError
	}
	var output any
	if err == nil {
		output, err = p.readOutput(stdout)
	}
	if err != nil {
		return nil, p.failure(ctx, process, err)
	}
	return output, nil
}

func (p *Program) readOutput(stdout []byte) (any, error) {
	text, err := utf8Text(stdout)
	if err != nil {
		return nil, err
	}
	if !p.command.JSON {
		if line, ok := bytes.CutSuffix(text, []byte("\n")); ok {
			text = bytes.TrimSuffix(line, []byte("\r"))
		}
		return string(text), nil
	}
	return p.readJSON(text)
}

func (p *Program) readJSON(text []byte) (any, error) {
	output, err := value.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("its output is not one JSON value (%w); %s. It printed: %s", err, strayAdvice, p.caller.Secrets().Excerpt(string(text)))
	}
	return output, nil
}

const strayAdvice = "stdout is for the answer alone, so print logs to stderr"

// failure ends a process, and explains an error with the last of its stderr.
func (p *Program) failure(ctx context.Context, process *process, err error) error {
	if ctx.Err() != nil {
		err = errors.New("it was killed before it answered")
	}
	process.end()
	if stderr := process.stderr.text(p.caller.Secrets()); stderr != "" {
		return fmt.Errorf("%s: %w; stderr: %s", p.command.Argv[0], err, stderr)
	}
	return fmt.Errorf("%s: %w", p.command.Argv[0], err)
}

// utf8Text drops a byte order mark, and refuses bytes that would be scored as other text than was meant.
func utf8Text(data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("its output is not UTF-8 text")
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}
