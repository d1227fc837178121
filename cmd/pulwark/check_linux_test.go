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

func BenchmarkCheck(b *testing.B) {
	b.Run("one Stack", func(b *testing.B) { timeCheck(b, "../../examples/stack.yaml", "1 checked: 0 denials") })
	b.Run("small preview", func(b *testing.B) { timeCheck(b, recordedPreviews+"replace-autonamed.json", ": 1 denial") })
	for _, steps := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			timeCheck(b, largePreview(b, steps), fmt.Sprint(1+steps*4/5, " checked: 2 denials"))
		})
	}
}

const recordedPreviews = "../../internal/preview/testdata/"

// timeCheck measures the command from start to exit.
func timeCheck(b *testing.B, path, summary string) {
	b.Helper()
	var (
		times []time.Duration
		peak  int64
	)
	for b.Loop() {
		command, began := exec.CommandContext(b.Context(), "pulwark", "check", path), time.Now()
		if output, err := command.CombinedOutput(); !bytes.Contains(output, []byte(summary)) {
			b.Fatalf("%v: %s", err, output)
		}
		times = append(times, time.Since(began))
		peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1e3, "slowest-ms")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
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
