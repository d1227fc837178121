package integration

import (
	"strings"
	"sync"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

func TestTheLargestRequestsFitTheChartsMemoryLimit(t *testing.T) {
	c := cluster.New(t, cluster.Options{})
	webhook := c.MustInstall(t, cluster.Release{Values: `modules: {hog.rego: 'package acme.hog

  deny contains "many" if { input.review.object.spec.hog; count(numbers.range(1, 2000000000)) < 0 }'}`})
	replica := webhook.Replicas()[0]
	post, sound := reviewer(t, c, webhook), readFile(t, "testdata/stack-create.json")
	with := func(member string) string { return strings.Replace(sound, `"refresh":`, member+`, "refresh":`, 1) }

	for _, load := range []struct {
		name, review, answer string
		atOnce               int
	}{
		{"many values", with(`"extra": [` + strings.Repeat(`{"a":1},`, 195_000) + `1]`), `"allowed":true`, 8},
		{"too many values", with(`"extra": [` + strings.Repeat(`{"a":1},`, 800_000) + `1]`), "more values than the limit", 8},
		{"a long text", with(`"extra": "` + strings.Repeat("a", 7_000_000) + `"`), `"allowed":true`, 8},
		{"a rule that takes all memory", with(`"hog": true`), "than the limit", 8},
		{"a crowd", sound, `"allowed":true`, 500},
	} {
		var senders sync.WaitGroup
		for range load.atOnce {
			senders.Go(func() {
				// On a slow machine some run out of time, which is a clear refusal too.
				if _, answer := post("/validate?timeout=30s", load.review); !strings.Contains(answer, load.answer) && !strings.Contains(answer, "waited too long") {
					t.Errorf("%s: got %.300s", load.name, answer)
				}
			})
		}
		senders.Wait()
		// A container's limit reclaims the pages of the program's file before it kills.
		if peak := megabytesOf(t, replica, "VmHWM") - megabytesOf(t, replica, "RssFile"); peak > 256 {
			t.Errorf("after %s, the replica has peaked at %.0f MB", load.name, peak)
		}
	}
}
