package policy

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
	"github.com/pulwark/pulwark/internal/policyfile"
)

// Files is the policy files as they last loaded. It polls: a mounted ConfigMap changes by the swap
// of a link above its files, which a watch on them would miss.
type Files struct {
	paths                []string
	maxExceptionDuration time.Duration
	sources              atomic.Pointer[[]engine.Source]

	seen, tried string // stamps
	broken      bool
}

// LoadFiles loads the files for the first time. With nothing to fall back on, a mistake is an error.
func LoadFiles(paths []string, maxExceptionDuration time.Duration) (*Files, *engine.Engine, error) {
	f := &Files{paths: paths, maxExceptionDuration: maxExceptionDuration}
	f.seen = f.stamp()
	f.tried = f.seen
	sources, rules, err := f.load()
	f.sources.Store(&sources)
	return f, rules, err
}

// Sources returns what last loaded.
func (f *Files) Sources() []engine.Source { return *f.sources.Load() }

// Broken reports whether the files on disk do not load.
func (f *Files) Broken() bool { return f.broken }

// Reload loads the files if they have changed and then stayed the same from one call to the
// next, so that a set that is being written is not taken by halves.
func (f *Files) Reload() (changed bool, err error) {
	stamp := f.stamp()
	if settled := stamp == f.seen; !settled || stamp == f.tried {
		f.seen = stamp
		return false, nil
	}
	sources, _, err := f.load()
	if f.stamp() != stamp {
		return false, nil
	}
	if f.tried, f.broken = stamp, err != nil; f.broken {
		return false, err
	}
	f.sources.Store(&sources)
	return true, nil
}

func (f *Files) load() ([]engine.Source, *engine.Engine, error) {
	set, err := policyfile.LoadWithin(f.paths, f.maxExceptionDuration)
	if err != nil {
		return nil, nil, err
	}
	rules, err := engine.Load(set.Sources)
	return set.Sources, rules, err
}

func (f *Files) stamp() string {
	var stamp strings.Builder
	for file, err := range manifest.Walk(f.paths, ".rego", ".yaml", ".yml", ".json", ".gz", ".tgz") {
		if info, missing := os.Stat(file.Path); err == nil && missing == nil {
			fmt.Fprintln(&stamp, file.Path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}
