package cluster

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const projectHead = "name: app\nruntime: yaml\n"

// A Project is a Pulumi YAML project with one stack, dev, on a file backend, run by the real CLI.
type Project struct {
	Dir string
	// Env is added to the environment of each run.
	Env []string

	user *User
}

// Pulumi makes a project that deploys as the user. The program is Pulumi.yaml less its name and runtime.
// No pod ever runs, so workloads need the annotation pulumi.com/skipAwait, as do claims not yet bound.
func (u *User) Pulumi(t testing.TB, program string) *Project {
	t.Helper()
	p, err := u.NewProject(t.Context(), program)
	Must(t, err)
	return p
}

// NewProject is [User.Pulumi] outside a test.
func (u *User) NewProject(ctx context.Context, program string) (*Project, error) {
	if _, err := Tools(ctx, "pulumi", "pulumi-yaml", "provider"); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(u.cluster.Dir, "project-")
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir, user: u, Env: []string{
		"PULUMI_HOME=" + filepath.Join(dir, ".home"),
		"PULUMI_BACKEND_URL=file://" + dir,
		"PULUMI_CONFIG_PASSPHRASE=",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
	}}
	if err := os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(projectHead+program), 0o600); err != nil {
		return nil, err
	}
	return p, p.Run("stack", "init", "dev").Err()
}

// SetProgram replaces the program.
func (p *Project) SetProgram(t testing.TB, program string) {
	t.Helper()
	p.WriteFile(t, "Pulumi.yaml", projectHead+program)
}

// WriteFile writes a file of the project, such as part of a chart.
func (p *Project) WriteFile(t testing.TB, name, content string) {
	t.Helper()
	path := filepath.Join(p.Dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(content), 0o600))
}

// Run runs pulumi.
func (p *Project) Run(args ...string) Result {
	args = slices.Concat([]string{p.user.cluster.Tool("pulumi"), "--non-interactive"}, args)
	return p.user.Run(Command{Args: args, Dir: p.Dir, Env: p.Env})
}

// Up runs an update without a preview.
func (p *Project) Up(args ...string) Result {
	return p.Run(append([]string{"up", "--yes", "--skip-preview"}, args...)...)
}

// Shell runs a line, such as a pipeline, in the project's folder and environment.
func (p *Project) Shell(line string) Result {
	return p.user.Run(Command{Args: []string{"sh", "-c", line}, Dir: p.Dir, Env: p.Env})
}
