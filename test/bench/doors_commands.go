package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulwark/pulwark/test/cluster"
)

// timeCommand reports how long the pulwark command takes, from its start to its exit with code 0.
func (d *doors) timeCommand(what string, args ...string) error {
	took, err := d.timed(func() error { return d.Admin.Pulwark(args...).Err() })
	if err == nil {
		d.report(what, withUnit(took), "")
	}
	return err
}

func (d *doors) check(context.Context) error {
	var manifest strings.Builder
	for i := range d.objects {
		manifest.WriteString("---" + fmt.Sprintf(storedStack, i, teamOf(i)))
	}
	path := filepath.Join(d.Dir, "stacks.yaml")
	if err := os.WriteFile(path, []byte(manifest.String()), 0o600); err != nil {
		return err
	}
	return d.timeCommand(fmt.Sprintf("`check` of %s Stacks", whole(float64(d.objects))), "check", path)
}

func (d *doors) test(context.Context) error {
	dir, err := os.MkdirTemp(d.Dir, "rule-")
	if err != nil {
		return err
	}
	if err := d.Admin.Run(cluster.Command{Args: []string{cluster.Binary(), "new", "require-refresh"}, Dir: dir}).Err(); err != nil {
		return err
	}
	if err := d.timeCommand("`test` of one new rule", "test", dir); err != nil {
		return err
	}
	return d.timeCommand("`test` of the built-in rules", "test", "policies")
}
