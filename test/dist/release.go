package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

const checksums = "checksums.txt"

var (
	// A version is both a chart's version and an image's tag, so it is semantic and has no +build part.
	versionPattern  = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	platformPattern = regexp.MustCompile(`^([a-z0-9]+)/([a-z0-9]+)$`)
)

type platform struct{ os, arch string }

type release struct {
	source, out, version string
	platforms            []platform
}

func newRelease(source, out, version, platforms string) (*release, error) {
	out, err := filepath.Abs(out)
	if err != nil {
		return nil, err
	}
	r := &release{source: source, out: out}
	text, err := os.ReadFile(filepath.Join(r.chart(), "Chart.yaml"))
	if err != nil {
		return nil, err
	}
	var chart struct{ AppVersion string }
	if err := yaml.Unmarshal(text, &chart); err != nil {
		return nil, fmt.Errorf("reading Chart.yaml: %w", err)
	}
	if r.version = strings.TrimPrefix(cmp.Or(version, chart.AppVersion), "v"); !versionPattern.MatchString(r.version) {
		return nil, fmt.Errorf("version %q is not like 1.2.3 or 1.2.3-rc.1", r.version)
	}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(platforms, ",", " ")) {
		parts := platformPattern.FindStringSubmatch(pair)
		if parts == nil {
			return nil, fmt.Errorf("platform %q is not like linux/amd64", pair)
		}
		r.platforms = append(r.platforms, platform{os: parts[1], arch: parts[2]})
	}
	return r, nil
}

func (r *release) chart() string { return filepath.Join(r.source, "charts", "pulwark") }

func (r *release) build(ctx context.Context) error {
	if err := r.clear(); err != nil {
		return err
	}
	helm := exec.CommandContext(ctx, "helm", "package", r.chart(), "--version", r.version, "--app-version", r.version, "--destination", r.out)
	if err := runAloud(helm); err != nil {
		return fmt.Errorf("packaging the chart: %w", err)
	}
	for _, target := range r.platforms {
		binary, err := r.compile(ctx, target)
		if err != nil {
			return fmt.Errorf("building for %s/%s: %w", target.os, target.arch, err)
		}
		if target.os == "linux" {
			if err := writeImage(binary, target, r.version); err != nil {
				return fmt.Errorf("writing the image for %s: %w", target.arch, err)
			}
		}
	}
	return r.writeChecksums()
}

// artifacts are the release's files, in order. Whatever else the folder holds is left alone.
func (r *release) artifacts() ([]string, error) {
	entries, err := os.ReadDir(r.out)
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "pulwark_") || strings.HasPrefix(name, "pulwark-") {
			names = append(names, name)
		}
	}
	return names, err
}

func (r *release) clear() error {
	if err := os.MkdirAll(r.out, 0o750); err != nil {
		return err
	}
	names, err := r.artifacts()
	if err != nil {
		return err
	}
	for _, name := range append(names, checksums) {
		if err := os.Remove(filepath.Join(r.out, name)); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}

func (r *release) compile(ctx context.Context, target platform) (string, error) {
	name := strings.Join([]string{"pulwark", r.version, target.os, target.arch}, "_")
	if target.os == "windows" {
		name += ".exe"
	}
	fmt.Println("Building", name)
	binary := filepath.Join(r.out, name)
	build := exec.CommandContext(ctx, "go", "build", "-C", r.source, "-trimpath",
		"-ldflags", "-s -w -X main.version="+r.version, "-o", binary, "./cmd/pulwark")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+target.os, "GOARCH="+target.arch)
	return binary, runAloud(build)
}

// writeChecksums writes what sha256sum --check reads.
func (r *release) writeChecksums() error {
	names, err := r.artifacts()
	if err != nil {
		return err
	}
	var lines []byte
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(r.out, name))
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%x  %s\n", sha256.Sum256(content), name)
	}
	fmt.Printf("The release is in %s:\n%s", r.out, lines)
	return os.WriteFile(filepath.Join(r.out, checksums), lines, 0o644)
}

func runAloud(command *exec.Cmd) error {
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
