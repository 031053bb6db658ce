package task

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/evalspec/evalspec/engine/internal/call"
)

// worker is a persistent process. It has one request at a time, and is never used again after a fault.
type worker struct {
	*process
	lines *bufio.Reader
}

func (p *Program) idleWorker() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return last
}

func (p *Program) takeWorker(ctx context.Context) (*worker, error) {
	for idle := p.idleWorker(); idle != nil; idle = p.idleWorker() {
		if late := idle.unasked(); len(late) > 0 {
			// Its last answer may have been a stray line, so no retry must hide this.
			err := fmt.Errorf("it printed a line with no request; %s. It printed: %s", strayAdvice, p.caller.Secrets().Excerpt(string(late)))
			return nil, call.Final(p.failure(ctx, idle.process, err))
		}
		if !idle.hasExited() {
			idle.stderr.reset()
			return idle, nil
		}
		idle.end()
	}
	process, err := start(p.command)
	if err != nil {
		return nil, err
	}
	prepareWorker(process)
	return &worker{process: process, lines: bufio.NewReader(process.stdout)}, nil
}

func (p *Program) askWorker(ctx context.Context, request []byte) (any, error) {
	worker, err := p.takeWorker(ctx)
	if err != nil {
		return nil, err
	}
	disarm := context.AfterFunc(ctx, worker.kill)
	output, err := p.exchange(worker, request)
	if wasInTime := disarm(); err != nil || !wasInTime {
		return nil, p.failure(ctx, worker.process, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, worker)
	return output, nil
}

func (p *Program) exchange(w *worker, request []byte) (any, error) {
	_, _ = w.stdin.Write(request) // if the worker is gone, the read tells how it ended
	line, err := w.readLine()
	if errors.Is(err, io.EOF) {
		return nil, w.endedEarly()
	}
	if err == nil {
		line, err = utf8Text(line)
	}
	if err != nil {
		return nil, err
	}
	output, err := p.readJSON(line)
	if err != nil {
		return nil, err
	}
	// The line may be a stray print that happens to be JSON, with the real answer still to come.
	awaitReading(w.process)
	if more := w.unasked(); len(more) > 0 {
		return nil, fmt.Errorf("it printed more than one line for one request; %s. It printed: %s", strayAdvice, p.caller.Secrets().Excerpt(string(line)+string(more)))
	}
	if w.hasExited() && w.exitError != nil {
		return nil, w.exitError
	}
	return output, nil
}

// readLine returns the next line that is not blank. The last may lack its newline.
func (w *worker) readLine() ([]byte, error) {
	var line []byte
	for {
		part, err := w.lines.ReadSlice('\n')
		if line = append(line, part...); len(line) > call.MaxAnswerBytes {
			return nil, call.Final(call.ErrTooLarge)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case len(bytes.TrimSpace(line)) > 0:
			return line, nil
		case err != nil:
			return nil, err
		default:
			line = line[:0]
		}
	}
}

// unasked returns the start of what the worker has printed beyond its answers, without waiting for any.
func (w *worker) unasked() []byte {
	for w.lines.Buffered() > 0 || unread(w.stdout) > 0 {
		if _, err := w.lines.Peek(1); err != nil {
			break
		}
		text, _ := w.lines.Peek(w.lines.Buffered())
		if len(bytes.TrimSpace(text)) > 0 {
			return text
		}
		_, _ = w.lines.Discard(len(text)) // it is buffered
	}
	return nil
}

func (w *worker) endedEarly() error {
	waitBriefly(w.exited)
	if w.hasExited() && w.exitError != nil {
		return fmt.Errorf("the worker ended before it answered: %w", w.exitError)
	}
	return errors.New("the worker ended before it answered; it must print one line of JSON for each line that it reads")
}

// retire interrupts an idle worker, so that its exit handlers run, and then kills it.
func (w *worker) retire() {
	if w.child.Signal(os.Interrupt) == nil {
		waitBriefly(w.exited)
	}
	w.kill()
}
