package cluster

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A Group is a process group and a scratch folder, neither of which outlives this program.
//
// Its leader is a shell that kills the group when its standard input closes, which the kernel sees to
// however this program ends. A second shell, outside the group, removes the folder when the leader is gone.
type Group struct {
	Dir string

	lifeline        io.Closer
	leader, sweeper *exec.Cmd
}

// NewGroup makes an empty group.
func NewGroup() (*Group, error) {
	dir, err := os.MkdirTemp("", "pulwark-")
	if err != nil {
		return nil, err
	}
	g := &Group{
		Dir:     dir,
		leader:  exec.Command("sh", "-c", "read -r _; kill -s KILL 0"),
		sweeper: exec.Command("sh", "-c", `read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }`, dir),
	}
	g.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	g.sweeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.lifeline, err = g.leader.StdinPipe(); err != nil {
		return nil, err
	}
	if g.sweeper.Stdin, err = g.leader.StdoutPipe(); err != nil {
		return nil, err
	}
	return g, errors.Join(g.leader.Start(), g.sweeper.Start())
}

// Stop kills every process of the group and removes its folder.
func (g *Group) Stop() {
	_ = g.lifeline.Close()
	_ = g.sweeper.Wait()
	_ = g.leader.Wait()
}

func (g *Group) adopt(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
}
