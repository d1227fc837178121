package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A Process is a server that runs in a [Group].
type Process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

// Spawn starts a server, with its output going to a log in the group's folder.
func (g *Group) Spawn(command *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(g.Dir, filepath.Base(command.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	g.adopt(command)
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// PID is the process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop sends SIGTERM, waits for the process to end, and returns its exit code.
func (p *Process) Stop() int { return p.end(syscall.SIGTERM) }

// Kill sends SIGKILL and waits for the process to end.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

func (p *Process) end(signal os.Signal) int {
	_ = p.command.Process.Signal(signal) // Fails only if the process has ended already.
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

// LogFile is where the process writes.
func (p *Process) LogFile() string { return p.log }

// Logs is all that the process has written.
func (p *Process) Logs() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Await is [Wait], except that it gives up when the process ends, and that its error quotes the log.
func (p *Process) Await(ctx context.Context, condition func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.exited:
			cancel(fmt.Errorf("it ended with %s", p.command.ProcessState))
		case <-ctx.Done():
		}
	}()
	if err := Wait(ctx, condition); err != nil {
		lines := strings.SplitAfter(p.Logs(), "\n")
		tail := strings.Join(lines[max(0, len(lines)-20):], "")
		return fmt.Errorf("waiting for %s: %w\nIts log ends:\n%s", filepath.Base(p.command.Path), err, tail)
	}
	return nil
}
