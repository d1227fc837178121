package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const installer = "test/tools/install"

var root = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, installer)) {
			return dir
		}
	}
	panic(errors.Join(errors.New("run this from inside the Pulwark checkout"), err))
})

// Path resolves a path from the top of the checkout. An absolute one stays as it is.
func Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root(), path)
}

// Binary is the pulwark program under test.
func Binary() string { return Path(cmp.Or(os.Getenv("PULWARK_BIN"), "bin/pulwark")) }

var installing sync.Mutex

// Tools installs those of the named tools that the cache lacks, and returns the folder that holds them.
func Tools(ctx context.Context, names ...string) (string, error) {
	installing.Lock()
	defer installing.Unlock()
	command := exec.CommandContext(ctx, Path(installer), names...)
	command.Stderr = os.Stderr
	dir, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("installing %s: %w", strings.Join(names, ", "), err)
	}
	return strings.TrimSpace(string(dir)), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
