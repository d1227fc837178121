package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const recordedPreviews = "../../internal/preview/testdata/"

// BenchmarkCheck times the command from start to exit. The files take turns, so that a machine
// whose speed drifts treats them alike.
func BenchmarkCheck(b *testing.B) {
	files := []*timedFile{
		{name: "one Stack", path: "../../examples/stack.yaml", summary: "1 checked: 0 denials", runs: 5},
		{name: "a small preview", path: recordedPreviews + "replace-autonamed.json", summary: ": 1 denial", runs: 5},
		{name: "10,000 steps", path: largePreview(b, 10_000), summary: "8001 checked: 2 denials", runs: 5},
		{name: "100,000 steps", path: largePreview(b, 100_000), summary: "80001 checked: 2 denials", runs: 1},
	}
	for b.Loop() {
		for _, file := range files {
			for range file.runs {
				file.check(b)
			}
		}
	}
	for _, file := range files {
		slices.Sort(file.times)
		n := len(file.times)
		b.Logf("%s: median %v of %d runs, from %v to %v; at most %d MB", file.name, file.times[n/2], n, file.times[0], file.times[n-1], file.peak/1e6)
	}
}

type timedFile struct {
	name, path, summary string
	runs                int // in a round

	times []time.Duration
	peak  int64 // resident bytes
}

func (f *timedFile) check(b *testing.B) {
	b.Helper()
	command, began := exec.CommandContext(b.Context(), "pulwark", "check", f.path), time.Now()
	if output, err := command.CombinedOutput(); !bytes.Contains(output, []byte(f.summary)) {
		b.Fatalf("%v: %s", err, output)
	}
	f.times = append(f.times, time.Since(began).Round(time.Millisecond))
	f.peak = max(f.peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
}

// largePreview writes a digest as Pulumi does, with equal shares of five recorded steps: a
// replaced ConfigMap and claim, an updated Deployment, and a created and a deleted ConfigMap.
func largePreview(b *testing.B, steps int) string {
	b.Helper()
	var models []string
	for _, from := range []struct {
		file  string
		steps []int
	}{{"replace-autonamed.json", []int{1, 2, 3}}, {"first-create.json", []int{5}}, {"chart-emptied.json", []int{1}}} {
		var digest struct{ Steps []json.RawMessage }
		text, err := os.ReadFile(recordedPreviews + from.file)
		if err == nil {
			err = json.Unmarshal(text, &digest)
		}
		for _, i := range from.steps {
			var step bytes.Buffer
			if err != nil || json.Indent(&step, digest.Steps[i], "        ", "    ") != nil {
				b.Fatal(from.file, err)
			}
			models = append(models, step.String())
		}
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "preview.json"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	separator := `{"changeSummary": {}, "steps": [`
	for i := range steps {
		var names []string
		for _, name := range []string{"settings", "cache", "web"} {
			names = append(names, name, fmt.Sprint(name, i))
		}
		fmt.Fprint(file, separator, strings.NewReplacer(names...).Replace(strings.ReplaceAll(models[i%len(models)], "ci-worker", "web")))
		separator = ",\n"
	}
	fmt.Fprint(file, "]}")
	return file.Name()
}
