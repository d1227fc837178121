package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// commandTimeout ends a command that hangs, so that its test fails with the output so far.
const commandTimeout = 5 * time.Minute

// A Command is a program to run to its end.
type Command struct {
	// Args start with the program's path.
	Args []string
	// Dir is the top of the checkout when empty.
	Dir   string
	Stdin string
	// Env is added to the user's environment.
	Env []string
}

// Run runs a command with the user's kubeconfig, and with pulwark and the cached tools on PATH.
func (u *User) Run(command Command) Result {
	c := u.cluster
	ctx, cancel := context.WithTimeout(c.life, commandTimeout)
	defer cancel()
	process := exec.CommandContext(ctx, command.Args[0], command.Args[1:]...)
	process.Dir = Path(command.Dir)
	process.Env = append(append(os.Environ(),
		"PATH="+c.file("bin")+":"+c.tools+":"+os.Getenv("PATH"),
		"KUBECONFIG="+u.Kubeconfig,
		"KUBECACHEDIR="+c.file("kubectl"),
		"KUBERC=off",
		"HELM_CACHE_HOME="+c.file("helm/cache"),
		"HELM_CONFIG_HOME="+c.file("helm/config"),
		"HELM_DATA_HOME="+c.file("helm/data"),
		"NO_COLOR=1",
	), command.Env...)
	var stdout, stderr strings.Builder
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(command.Stdin), &stdout, &stderr
	process.WaitDelay = time.Second
	c.adopt(process)
	err := process.Run()
	if process.ProcessState.ExitCode() < 0 {
		fmt.Fprintln(&stderr, errors.Join(err, ctx.Err()))
	}
	return Result{
		What:   strings.Join(command.Args, " "),
		Stdout: stdout.String(),
		Stderr: stderr.String(),
		Code:   process.ProcessState.ExitCode(),
		Cause:  err,
	}
}

// Kubectl runs kubectl in the user's namespace.
func (u *User) Kubectl(args ...string) Result { return u.KubectlWith("", args...) }

// KubectlWith runs kubectl with the given standard input.
func (u *User) KubectlWith(stdin string, args ...string) Result {
	command := []string{u.cluster.Tool("kubectl")}
	if u.Namespace != "" {
		command = append(command, "--namespace="+u.Namespace)
	}
	return u.Run(Command{Args: append(command, args...), Stdin: stdin})
}

// Helm runs helm.
func (u *User) Helm(args ...string) Result {
	return u.Run(Command{Args: append([]string{u.cluster.Tool("helm")}, args...)})
}

// Pulwark runs the program under test.
func (u *User) Pulwark(args ...string) Result { return u.PulwarkWith("", args...) }

// PulwarkWith runs the program under test with the given standard input.
func (u *User) PulwarkWith(stdin string, args ...string) Result {
	return u.Run(Command{Args: append([]string{Binary()}, args...), Stdin: stdin})
}

// Shell runs a line as a person would who pasted it into a terminal.
func (u *User) Shell(line string) Result { return u.Run(Command{Args: []string{"sh", "-c", line}}) }
