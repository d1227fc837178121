package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulwark/pulwark/test/cluster"
)

// print writes the comparison as Markdown.
func (c *comparison) print(w io.Writer) {
	fmt.Fprintf(w, "\n%s. %d connections, %d rounds of %s. %d rules on each server; off everywhere: %s.\n",
		hardware(), c.connections, c.rounds, c.duration, len(c.set.rules), strings.Join(c.set.switchedOff, ", "))

	header(w, "Requests a second", "Size", "Pulwark", "Gatekeeper", "OPA", "Floor", "Pulwark ÷ Gatekeeper", "Pulwark ÷ OPA")
	var overGatekeeper, overOPA, p99Share []float64
	for i, cc := range c.cases {
		t := &cc.tallies
		overGatekeeper = append(overGatekeeper, t[pulwark].rate()/t[gatekeeper].rate())
		overOPA = append(overOPA, t[pulwark].rate()/t[opa].rate())
		p99Share = append(p99Share, ratio(t[pulwark].p99(), t[gatekeeper].p99()))
		row(w, cc.name, fmt.Sprintf("%.1f kB", float64(len(cc.body))/1000),
			whole(t[pulwark].rate()), whole(t[gatekeeper].rate()), whole(t[opa].rate()), whole(t[floor].rate()),
			times(overGatekeeper[i]), times(overOPA[i]))
	}

	header(w, append([]string{"p50 / p99 / CPU a request, in ms"}, serverNames[:]...)...)
	var spreads []float64
	for _, cc := range c.cases {
		cells := []string{cc.name}
		for _, t := range cc.tallies {
			cells = append(cells, milliseconds(t.p50())+" / "+milliseconds(t.p99())+" / "+milliseconds(t.cpuEach()))
			spreads = append(spreads, t.spread())
		}
		row(w, cells...)
	}

	header(w, "Resident memory, in MB", "Idle", "Idle, without the program's file", "Peak")
	for i, name := range serverNames {
		row(w, name, whole(c.idle[i].resident), whole(c.idle[i].anonymous), whole(c.loaded[i].peak))
	}

	header(w, "Pulwark's", "Measured", "Target")
	atLeast := func(what string, value, target float64) {
		row(w, what, times(value), judged(value >= target, fmt.Sprintf("at least %g×", target)))
	}
	atMost := func(what string, value, target float64) {
		row(w, what, times(value), judged(value <= target, fmt.Sprintf("at most %g×", target)))
	}
	atLeast("throughput ÷ Gatekeeper's, geometric mean", geometricMean(overGatekeeper), 12)
	atLeast("throughput ÷ Gatekeeper's, worst case", slices.Min(overGatekeeper), 8)
	atLeast("throughput ÷ OPA's, worst case", slices.Min(overOPA), 2)
	atMost("p99 ÷ Gatekeeper's, worst case", slices.Max(p99Share), 0.125)
	atMost("idle memory ÷ Gatekeeper's", c.idle[pulwark].resident/c.idle[gatekeeper].resident, 0.5)

	fmt.Fprintf(w, "\nA server's best and worst rounds of a case differed by %.0f%% of its median as a rule, and by %.0f%% at most.\n",
		100*median(spreads), 100*slices.Max(spreads))
}

func (c *comparison) json() string {
	type rates struct {
		Name       string  `json:"name"`
		Pulwark    float64 `json:"pulwark"`
		Gatekeeper float64 `json:"gatekeeper"`
		OPA        float64 `json:"opa"`
		Floor      float64 `json:"floor"`
	}
	var file struct {
		Cases []rates `json:"cases"`
	}
	for _, cc := range c.cases {
		rate := func(server int) float64 { return math.Round(10*cc.tallies[server].rate()) / 10 }
		file.Cases = append(file.Cases, rates{cc.name, rate(pulwark), rate(gatekeeper), rate(opa), rate(floor)})
	}
	text, _ := json.MarshalIndent(file, "", "  ") // Every rate is finite.
	return string(text) + "\n"
}

func writeFile(path, text string) error {
	path = cluster.Path(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func header(w io.Writer, cells ...string) {
	fmt.Fprintln(w)
	row(w, cells...)
	fmt.Fprintln(w, strings.Repeat("|---", len(cells))+"|")
}

func row(w io.Writer, cells ...string) { fmt.Fprintln(w, "|", strings.Join(cells, " | "), "|") }

func judged(met bool, target string) string {
	if met {
		return target + ": met"
	}
	return target + ": **missed**"
}

// whole rounds, and groups the digits.
func whole(value float64) string {
	digits := strconv.Itoa(int(math.Round(value)))
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// rounded keeps about three digits.
func rounded(value float64) string {
	switch {
	case value >= 100:
		return whole(value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	case value >= 1:
		return fmt.Sprintf("%.2f", value)
	default:
		return fmt.Sprintf("%.3f", value)
	}
}

func times(value float64) string { return rounded(value) + "×" }

func milliseconds(d time.Duration) string { return rounded(ratio(d, time.Millisecond)) }

func withUnit(d time.Duration) string {
	if d >= time.Second {
		return rounded(d.Seconds()) + " s"
	}
	return milliseconds(d) + " ms"
}
