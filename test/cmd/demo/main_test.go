package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

func TestTheDemoShowsEveryExampleDoingWhatItSays(t *testing.T) {
	var shown strings.Builder
	if err := run(t.Context(), cluster.Options{}, &shown); err != nil {
		t.Fatalf("%s\n%v", &shown, err)
	}
	examples, err := filepath.Glob(cluster.Path("examples/*.yaml"))
	cluster.Must(t, err)
	for _, example := range examples {
		if !strings.Contains(shown.String(), "examples/"+filepath.Base(example)) {
			t.Errorf("the demo leaves out %s", example)
		}
	}
}
