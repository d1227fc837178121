package main

import (
	"debug/elf"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/pulwark/pulwark/test/cluster"
)

const (
	testVersion = "1.2.3-test"
	binaryName  = "pulwark_" + testVersion + "_linux_amd64"
	chartName   = "pulwark-" + testVersion + ".tgz"
)

var built struct {
	once sync.Once
	dir  string
	err  error
}

func TestMain(m *testing.M) {
	code := m.Run()
	_ = os.RemoveAll(built.dir)
	os.Exit(code)
}

// released is the path of a file of a release for one platform, which is built once.
func released(t *testing.T, file string) string {
	t.Helper()
	built.once.Do(func() {
		var tools string
		if tools, built.err = cluster.Tools(t.Context(), "helm"); built.err != nil {
			return
		}
		t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
		if built.dir, built.err = os.MkdirTemp("", "pulwark-dist-"); built.err == nil {
			built.err = run(t.Context(), []string{
				"build", "-source", cluster.Path(""), "-out", built.dir, "-version", "v" + testVersion, "-platforms", "linux/amd64",
			})
		}
	})
	cluster.Must(t, built.err)
	return filepath.Join(built.dir, file)
}

func execute(t *testing.T, dir string, args ...string) cluster.Result {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	return cluster.Result{What: command.String(), Stdout: string(output), Code: command.ProcessState.ExitCode(), Cause: err}
}

// mustDoTheMainJob runs a program in a folder that holds nothing but two manifests.
func mustDoTheMainJob(t *testing.T, program string) {
	t.Helper()
	away := t.TempDir()
	execute(t, cluster.Path("examples"), "cp", "stack.yaml", "leaky-stack.yaml", away).OK(t)
	execute(t, away, program, "check", "stack.yaml").OK(t)
	execute(t, away, program, "check", "leaky-stack.yaml").Exits(t, 1).Says(t, "plaintext-secret")
}

func TestTheReleasedBinaryIsStaticAndWorksAwayFromTheCheckout(t *testing.T) {
	needsLinuxAMD64(t)
	program := released(t, binaryName)
	file, err := elf.Open(program)
	cluster.Must(t, err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error("the binary needs a dynamic linker")
	}
	execute(t, t.TempDir(), program, "version").OK(t).Says(t, testVersion)
	mustDoTheMainJob(t, program)
}

func TestGoInstallFromACloneWorksWithTheCloneGone(t *testing.T) {
	clone, bin := filepath.Join(t.TempDir(), "clone"), t.TempDir()
	t.Setenv("GOBIN", bin)
	execute(t, "", "git", "clone", "--quiet", "file://"+cluster.Path(""), clone).OK(t)
	execute(t, clone, "go", "install", "./cmd/pulwark").OK(t)
	cluster.Must(t, os.RemoveAll(clone))
	mustDoTheMainJob(t, filepath.Join(bin, "pulwark"))
}

func TestTheChecksumsCoverEveryFile(t *testing.T) {
	needsLinuxAMD64(t)
	execute(t, released(t, ""), "sha256sum", "--check", checksums).OK(t).
		Says(t, binaryName+": OK", binaryName+imageSuffix+": OK", chartName+": OK")
}

// fakeImages writes the archives of a release whose programs are a few bytes.
func fakeImages(t *testing.T, architectures ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, arch := range architectures {
		binary := filepath.Join(dir, "pulwark_"+arch)
		cluster.Must(t, os.WriteFile(binary, []byte(arch), 0o600))
		cluster.Must(t, writeImage(binary, platform{"linux", arch}, testVersion))
	}
	return dir
}

func TestPushPublishesOneTagForAllPlatforms(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/acme/pulwark"
	cluster.Must(t, run(t.Context(), []string{"push", "-from", fakeImages(t, "amd64", "arm64"), "-to", repository}))

	tag, err := name.NewTag(repository + ":" + testVersion)
	cluster.Must(t, err)
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		cluster.Must(t, err)
		cluster.Must(t, validate.Image(image))
		program, err := os.ReadFile(filepath.Join(unpack(t, image), "pulwark"))
		if err != nil || string(program) != arch {
			t.Errorf("the image for %s holds %q, %v", arch, program, err)
		}
	}
}

func TestAMistakeIsNamedBeforeAnyWork(t *testing.T) {
	build := []string{"build", "-source", cluster.Path(""), "-out", t.TempDir()}
	for explanation, args := range map[string][]string{
		"say build or push":          nil,
		`version "latest" is not`:    append(build, "-version", "latest"),
		`platform "linux" is not`:    append(build, "-platforms", "linux"),
		"name a repository":          {"push"},
		"is not REGISTRY/REPOSITORY": {"push", "-from", t.TempDir(), "-to", "pulwark"},
		"run make dist first":        {"push", "-from", t.TempDir(), "-to", "127.0.0.1:1/pulwark"},
	} {
		if err := run(t.Context(), args); err == nil || !strings.Contains(err.Error(), explanation) {
			t.Errorf("%v: got %v, want %q", args, err, explanation)
		}
	}
}
